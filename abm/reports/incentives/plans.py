"""What incentive-aware planners worked out beforehand, and what rational consumers made of it."""

from collections.abc import Iterator

import numpy as np

from abm.facts.incentives import Beliefs, Hidden, PlanFacts, RationalFacts, Thresholds
from abm.results import Cell, Cells, plots, style
from abm.results.blocks import Blocks, Picture, Table, section
from abm.results.text import number, plus_minus, wrapped

MOST_THRESHOLDS = 12


def _thresholds(plan: Thresholds) -> Iterator[tuple[str, ...]]:
    count, block = len(plan["levels"]), plan["block"]
    for turn in [*range(min(count - 1, MOST_THRESHOLDS - 1)), count - 1][:count]:
        start, chance = (turn + 1) * block + 1, plan["chances"][turn]
        agents = f"{start:,}" + f" to {start + block - 1:,}" * (block > 1)
        tie = f", at it with chance {chance:.4g}" if chance < 1 - 1e-9 else ""
        value = number(round(plan["values"][turn], 5)) + tie
        yield agents, value, f"{plan['levels'][turn]:.2%}"


def _stages(plan: Hidden) -> Iterator[tuple[str, ...]]:
    for stage in plan["stages"][1:]:
        arm = "the inner planner's choice" if stage["arm"] is None else f"arm {stage['arm']}"
        when = f"{plan['warmup']:,}", f"{stage['start'] + 1:,}"
        yield arm, *when, f"{stage['rate']:.4g}", f"{stage['safe']:.4g}"


@section("incentives.plans")
def plans(cells: Cells) -> Blocks:
    """Thresholds, stages of hidden exploration, and the optimum of a linear programme."""
    thresholds, stages, optima = (list[tuple[str, ...]]() for _ in range(3))
    for name, cell, facts in cells.having(PlanFacts):
        if "thresholds" in facts:
            thresholds += [(name, *row) for row in _thresholds(facts["thresholds"])]
        if "hidden" in facts:
            stages += [(name, *row) for row in _stages(facts["hidden"])]
        if best := facts.get("programme"):
            lost = plus_minus(cell.summary["regret"])
            optima.append((name, f"{best['states']:,}", number(best["regret"]), lost))
    caption = (
        "These agents try the second arm if nobody has and the first was worth at most their "
        f"threshold. The last column is the chance that it has then been tried. Of more than "
        f"{MOST_THRESHOLDS} thresholds, the middle ones are left out."
    )
    yield Table("Thresholds", caption, ("Variant", "Agents", "Threshold", "Tried"), thresholds)
    caption = "Up to the safe bound, obeying is proved best for consumers with the same priors."
    header = "Variant", "Explores", "Warm-up", "From round", "ε", "Safe bound"
    yield Table("Hidden exploration", caption, header, stages, left=2)
    caption = "No incentive-compatible planner has less regret under this planner's priors."
    columns = "Variant", "States", "Least regret", "Simulated ± s.e."
    yield Table("The linear program", caption, columns, optima)


@section("incentives.calibration")
def calibration(cells: Cells) -> Blocks:
    """How often a calibrated planner can follow its inner planner."""
    # Cells that differ only in their consumers have one plan.
    distinct = {
        (cell.variant, plan["chances"].tobytes()): (cell, plan)
        for cell in cells
        if (plan := cell.read(PlanFacts).get("calibration"))
    }
    owners, found = zip(*distinct.values(), strict=True)
    heights = [0.7 + 0.17 * min(len(plan["chances"]), 16) for plan in found]
    figure = style.new_figure(0.7 + sum(heights))
    axes = figure.subplots(len(found), squeeze=False, height_ratios=heights)[:, 0]
    for ax, name, plan in zip(axes, Cells(owners).names().values(), found, strict=True):
        rounds, arms = np.array(plan["rounds"]), len(plan["chances"])
        edges = np.append(rounds, rounds[-1] + 1), np.arange(arms + 1) - 0.5
        mesh = ax.pcolormesh(*edges, plan["chances"], cmap="Blues", vmin=0, vmax=1, rasterized=True)
        ax.set(xscale="log", ylabel="Arm", ylim=(arms - 0.5, -0.5))
        ax.set_title(wrapped(name, 80, 1) * (len(found) > 1))
        ax.grid(False)
    axes[-1].set_xlabel("Round")
    figure.colorbar(mesh, ax=axes, label="Chance", ticks=[0, 0.5, 1])
    caption = (
        "When the inner planner proposes an arm that does not look best, this is the chance that "
        "it is recommended. The cheapest such proposals are followed first."
    )
    yield Picture("calibration", "How much exploration obedience allows", caption, figure)


def _basis(cell: Cell, beliefs: Beliefs) -> str:
    plan = cell.read(PlanFacts).get("calibration")
    fitted = plan.get("exact", cell.rounds) if plan else cell.rounds
    exact = beliefs.get("exact", 0)
    return {
        "proof": "exact: obeying is proved best"
        if fitted == cell.rounds
        else "the planner's own fit shows that obeying is best",
        "record": "exact: from the published outcomes",
        "exact": "exact",
        "sampled": f"exact to round {exact:,}, then Monte Carlo" if exact else "Monte Carlo",
        "ensemble": "one ensemble, whose error the intervals leave out",
    }[beliefs["basis"]]


def _row(name: str, cell: Cell, beliefs: Beliefs) -> dict[str, str]:
    followed, unsettled = cell.summary["followed"], beliefs.get("unsettled", beliefs.get("close"))
    span = f"{followed.low:.1%} to {followed.high:.1%}"
    return {
        "Variant": name,
        "Beliefs": _basis(cell, beliefs),
        "Followed": span if followed.is_range else f"{100 * followed.mean:.5g}%",
        "Rounds with refusals": "" if beliefs["basis"] == "record" else f"{beliefs['rounds']:,}",
        "First refusal": "".join(f"{round:,}" for round in beliefs["first"]),
        "Unsettled": f"{100 * unsettled:.2g}%" if unsettled else "",
    }


@section("incentives.refusals")
def refusals(cells: Cells) -> Blocks:
    """Whether rational consumers obey, and what they know."""
    rational = cells.having(RationalFacts)
    if any(cell.mean("followed") < 1 for _, cell, _ in rational):
        figure, _ = plots.curve_figure(cells, "followed")
        caption = "The share of all recommendations up to each round, with 95% bands."
        yield Picture("followed", "Recommendations followed", caption, figure)
    rows = [_row(name, cell, facts["beliefs"]) for name, cell, facts in rational]
    caption = (
        "The last column is the share of choices that the samples did not settle. Half of the "
        "replications make those in favour of obeying and exploring, and half against, so the "
        "results are a range. More consumer.worlds narrow it."
    )
    unsettled = any(facts["beliefs"].get("unsettled") for _, _, facts in rational)
    yield Table.of("Rational consumers", caption if unsettled else "", rows, left=2)
