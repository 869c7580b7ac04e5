"""A bandit's arms, and what a planner gains over splitting evenly between them."""

from typing import Any

import numpy as np

from abm.core.words import counted
from abm.facts.bandit import BanditFacts, Observed
from abm.reports.bandit.pooled import drawn_loss, even_loss, has_saving, no_gain
from abm.results import Cell, Cells, plots
from abm.results.blocks import Blocks, Picture, Table, Text, section
from abm.results.stats import TAIL, Estimate, binomial_interval, reach, widened
from abm.results.text import interval, number, plus_minus

MOST_LISTED = 30
_DRAWS = 2_000_000  # posterior draws over all arms, for the chance of being best


def arm_names(cell: Cell) -> list[str]:
    """The arms' names in the user's table, or else their numbers."""
    facts = cell.read(BanditFacts)
    return facts["arms"].get("names") or [f"arm {arm}" for arm in range(facts["problem"]["arms"])]


def unit_of(cell: Cell) -> str:
    """What a table's rewards are called."""
    unit = cell.read(BanditFacts)["arms"]["observed"]["unit"]
    return unit if isinstance(unit, str) and unit else "reward"


def saving(cell: Cell) -> Estimate:
    """An even split's regret less the planner's. Its interval allows for a table's noise."""
    values = cell.finals({"saved", "regret"} & cell.metrics.keys())
    if drawn := drawn_loss(cell, values):
        return widened(cell.summary["saved"], *drawn.reach(values["saved"]))
    return cell.summary["regret"].scaled(-1, even_loss(cell))


@section("bandit.savings")
def savings(cells: Cells) -> Blocks:
    """What each planner gains over an even split of a real test's traffic."""
    if not (saved := {name: saving(cell) for name, cell in cells.named(has_saving)}):
        return
    first = next(filter(has_saving, cells))
    arms, rounds, unit = first.read(BanditFacts)["arms"], first.rounds, unit_of(first)
    even, visitors = even_loss(first), counted(rounds, "visitor")
    title = f"{unit[0].upper()}{unit[1:]} saved over an even split"
    basis = (
        "Each replication draws its true means from their posterior, so the intervals cover the "
        "table's noise as well as the simulation's."
        if "posterior" in arms
        else "These figures take the observed results as the truth: their intervals cover the "
        "simulation's noise only."
    )
    yield Text(
        f"{no_gain(first)}Against always showing the best arm, an even split loses "
        f"{even / rounds:.4g} {unit} a visitor, or {number(even, even / 100)} over {visitors}. A "
        f"planner saves that, less its own regret. {basis}",
        title,
    )
    figure = plots.interval_figure(saved, {f"{title}, in {visitors}": saved.values()})
    yield Picture("savings", "", "Means with 95% intervals.", figure)
    rows = [
        (name, plus_minus(each), interval(each), f"{each.mean / even:z.1%}" if even else "n/a")
        for name, each in saved.items()
    ]
    yield Table("", "", ("Variant", "Saved ± s.e.", "95% interval", "Share of the loss"), rows)


def _uncertainty(means: Any, observed: Observed) -> tuple[Any, Any, Any]:
    """Each arm's 95% interval, and draws of all arms' means given the table, as (draw, arm)."""
    counts, rng = observed["counts"], np.random.default_rng(0)
    shape = min(100_000, max(100, _DRAWS // len(means))), len(means)
    if "sds" not in observed:
        wins = np.rint(means * counts)
        return *binomial_interval(wins, counts), rng.beta(1 + wins, 1 + counts - wins, shape)
    stderr = observed["sds"] / np.sqrt(counts)
    below, above = reach(observed.get("skews", 0.0) / np.sqrt(counts), counts - 1)
    draws = means + stderr * rng.standard_t(np.maximum(counts - 1, 1), shape)
    return means - below * stderr, means + above * stderr, draws


@section("bandit.arms")
def arms(cells: Cells) -> Blocks:
    """The arms of a real test, and how well its data pins them down."""
    facts, names = cells[0].read(BanditFacts)["arms"], arm_names(cells[0])
    if "observed" not in facts:
        return
    means, counts = np.array(facts["means"]), facts["observed"]["counts"]
    low, high, draws = _uncertainty(means, facts["observed"])
    known = not np.isnan(draws).any()
    best = np.bincount(draws.argmax(axis=1), minlength=len(means)) / len(draws)
    if posterior := facts.get("posterior"):
        best, known = posterior["best"], True
    listed, rows = np.sort(np.argsort(-means, kind="stable")[:MOST_LISTED]), []
    for arm in listed:
        error = (high[arm] - low[arm]) / 4
        row = {
            "Arm": str(arm),
            "Name": names[arm],
            "Observations": f"{counts[arm]:,.0f}",
            "Observed mean": number(means[arm], error),
            "95% interval": interval(Estimate(means[arm], error, low[arm], high[arm], counts[arm])),
            "Chance it is best": f"{best[arm]:.1%}" if known else "n/a",
        }
        if posterior:
            row["Posterior mean"] = number(posterior["means"][arm], error)
        rows.append(row)
    caption = (
        "The simulation takes the observed means as the truth, but they are estimates. The best "
        "of several noisy estimates tends to be too high, so the savings tend to be overstated."
    )
    if posterior:
        least, most = posterior["even_loss"]
        caption = (
            "The best of several noisy estimates tends to be too high, so the simulation draws the "
            "true means from a posterior that shrinks the observed ones together. By it, an even "
            f"split's loss lies between {least:.3g} and {most:.3g} a visitor with 95% probability."
        )
    elif known:
        least, most = np.quantile(draws.max(axis=1) - draws.mean(axis=1), [TAIL, 1 - TAIL])
        caption += (
            f" Given the data and flat priors, an even split's loss lies between {least:.3g} and "
            f"{most:.3g} a visitor with 95% probability; the last column uses the same priors."
        )
    else:
        caption += " An arm with a single observation has no interval."
    if len(listed) < len(names):
        caption += f" These are the best {len(listed)} of {len(names):,} arms."
    yield Table.of("The arms, and how uncertain they are", caption, rows, left=2)
