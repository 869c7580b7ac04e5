"""What incentive-aware planners worked out beforehand, and what rational consumers made of it."""

from collections.abc import Iterator, Sequence

import numpy as np

from abm.facts.incentives import Hidden, PlanFacts, Thresholds
from abm.results.blocks import Block, Picture, Table, section
from abm.results.cell import Cell
from abm.results.style import new_figure
from abm.results.text import cell_names, having, number, plus_minus, wrapped

MOST_THRESHOLDS = 12


def _thresholds(plan: Thresholds) -> Iterator[dict[str, str]]:
    count, block = len(plan["levels"]), plan["block"]
    for turn in [*range(min(count - 1, MOST_THRESHOLDS - 1)), count - 1][:count]:
        start, chance = (turn + 1) * block + 1, plan["chances"][turn]
        agents = f"{start:,}" + f" to {start + block - 1:,}" * (block > 1)
        tie = f", at it with chance {chance:.4g}" if chance < 1 - 1e-9 else ""
        value = number(round(plan["values"][turn], 5)) + tie
        yield {"Agents": agents, "Threshold": value, "Tried": f"{plan['levels'][turn]:.2%}"}


def _stages(plan: Hidden) -> Iterator[dict[str, str]]:
    for stage in plan["stages"][1:]:
        arm = "the inner planner's choice" if stage["arm"] is None else f"arm {stage['arm']}"
        when = {"Warm-up": f"{plan['warmup']:,}", "From round": f"{stage['start'] + 1:,}"}
        yield {
            "Explores": arm,
            **when,
            "ε": f"{stage['rate']:.4g}",
            "Safe bound": f"{stage['safe']:.4g}",
        }


@section("incentives.plans")
def plans(cells: Sequence[Cell]) -> Iterator[Block]:
    """Thresholds, stages of hidden exploration, and the optimum of a linear programme."""
    thresholds, stages, optima = (list[dict[str, str]]() for _ in range(3))
    for name, cell, facts in having(cells, PlanFacts):
        if "thresholds" in facts:
            thresholds += [{"Variant": name, **row} for row in _thresholds(facts["thresholds"])]
        if "hidden" in facts:
            stages += [{"Variant": name, **row} for row in _stages(facts["hidden"])]
        if best := facts.get("programme"):
            row = {"States": f"{best['states']:,}", "Least regret": number(best["regret"])}
            optima.append(
                {"Variant": name, **row, "Simulated ± s.e.": plus_minus(cell.summary["regret"])}
            )
    caption = (
        "These agents try the second arm if nobody has and the first was worth at most their "
        f"threshold. The last column is the chance that it has then been tried. Of more than "
        f"{MOST_THRESHOLDS} thresholds, the middle ones are left out."
    )
    yield Table.of("Thresholds", caption, thresholds)
    caption = "Up to the safe bound, obeying is proved best for consumers with the same priors."
    yield Table.of("Hidden exploration", caption, stages, left=2)
    caption = "No incentive-compatible planner has less regret under this planner's priors."
    yield Table.of("The linear program", caption, optima)


@section("incentives.calibration")
def calibration(cells: Sequence[Cell]) -> Iterator[Block]:
    """How often a calibrated planner can follow its inner planner."""
    # Cells that differ only in their consumers have one plan.
    distinct = {
        (cell.variant, plan["chances"].tobytes()): (cell, plan)
        for cell in cells
        if (plan := cell.read(PlanFacts).get("calibration"))
    }
    owners, found = zip(*distinct.values(), strict=True)
    heights = [0.7 + 0.17 * min(len(plan["chances"]), 16) for plan in found]
    figure = new_figure(0.7 + sum(heights))
    axes = figure.subplots(len(found), squeeze=False, height_ratios=heights)[:, 0]
    for ax, name, plan in zip(axes, cell_names(owners), found, strict=True):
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
