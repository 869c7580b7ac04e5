"""A bandit's arms, and what a planner gains over splitting evenly between them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import special

from abm.core.words import counted
from abm.results import plots
from abm.results.blocks import Block, Picture, Table, Text, section
from abm.results.cell import Cell
from abm.results.stats import TAIL, Estimate, binomial_interval
from abm.results.style import new_figure
from abm.results.text import cell_names, interval, number, plus_minus, wrapped

MOST_LISTED = 30
_DRAWS = 2_000_000  # posterior draws over all arms, for the chance of being best


def arm_names(cell: Cell) -> list[str]:
    """The arms' names in the user's table, or else their numbers."""
    count = cell.facts["problem"]["arms"]
    return list(cell.facts["arms"].get("names") or [f"arm {arm}" for arm in range(count)])


@section("bandit.savings")
def savings(cells: Sequence[Cell]) -> Iterator[Block]:
    """What each planner gains over an even split of a real test's traffic."""
    arms, rounds = cells[0].facts["arms"], cells[0].rounds
    if "observed" not in arms:
        return
    unit = arms["observed"]["unit"]
    unit = unit if isinstance(unit, str) else "reward"
    gap = max(arms["means"]) - float(np.mean(arms["means"]))
    even, saved, visitors = gap * rounds, [], counted(rounds, "visitor")
    for cell in cells:
        lost = cell.summary["regret"]
        saved.append(
            lost._replace(mean=even - lost.mean, low=even - lost.high, high=even - lost.low)
        )
    title, names = f"{unit[0].upper()}{unit[1:]} saved over an even split", cell_names(cells)
    yield Text(
        f"Against always showing the best arm, an even split loses {gap:.4g} {unit} a visitor, or "
        f"{number(even, even / 100)} over {visitors}. A planner saves that, less its own "
        "regret. These figures take the observed results as the truth: their intervals cover the "
        "simulation's noise only. The next table shows how uncertain the observed results are.",
        title,
    )
    figure = new_figure(0.9 + 0.32 * len(cells))
    ax = plots.intervals(figure.subplots(), names, saved)
    ax.set_xlabel(wrapped(f"{title}, in {visitors}", 70))
    yield Picture("savings", "", "Means with 95% intervals.", figure)
    rows = [
        (name, plus_minus(each), interval(each), f"{each.mean / even:z.1%}" if even else "n/a")
        for name, each in zip(names, saved, strict=True)
    ]
    yield Table("", "", ("Variant", "Saved ± s.e.", "95% interval", "Share of the loss"), rows)


def _uncertainty(means: Any, observed: dict[str, Any]) -> tuple[Any, Any, Any]:
    """Each arm's 95% interval, and draws of all arms' means given the table, as (draw, arm)."""
    counts, rng = np.array(observed["counts"]), np.random.default_rng(0)
    shape = min(100_000, max(100, _DRAWS // len(means))), len(means)
    if "sds" not in observed:
        wins = np.rint(means * counts)
        return *binomial_interval(wins, counts), rng.beta(1 + wins, 1 + counts - wins, shape)
    stderr = np.array(observed["sds"], float) / np.sqrt(counts)
    reach = special.stdtrit(counts - 1, 1 - TAIL) * stderr
    return (
        means - reach,
        means + reach,
        means + stderr * rng.standard_t(np.maximum(counts - 1, 1), shape),
    )


@section("bandit.arms")
def arms(cells: Sequence[Cell]) -> Iterator[Block]:
    """The arms of a real test, and how well its data pins them down."""
    facts, names = cells[0].facts["arms"], arm_names(cells[0])
    if "observed" not in facts:
        return
    means, counts = np.array(facts["means"]), facts["observed"]["counts"]
    low, high, draws = _uncertainty(means, facts["observed"])
    known = not np.isnan(draws).any()
    best = np.bincount(draws.argmax(axis=1), minlength=len(means)) / len(draws)
    listed = np.sort(np.argsort(-means, kind="stable")[:MOST_LISTED])
    rows = [
        (
            str(arm),
            names[arm],
            f"{counts[arm]:,.0f}",
            number(means[arm], (high[arm] - low[arm]) / 4),
            interval(Estimate(means[arm], np.nan, low[arm], high[arm], counts[arm])),  # type: ignore[arg-type]
            f"{best[arm]:.1%}" if known else "n/a",
        )
        for arm in listed
    ]
    caption = (
        "The simulation takes the observed means as the truth, but they are estimates. The best "
        "of several noisy estimates tends to be too high, so the savings tend to be overstated."
    )
    if known:
        least, most = np.quantile(draws.max(axis=1) - draws.mean(axis=1), [TAIL, 1 - TAIL])
        caption += (
            f" Given the data and flat priors, an even split's loss lies between {least:.3g} and "
            f"{most:.3g} a visitor with 95% probability; the last column uses the same priors."
        )
    else:
        caption += " An arm with a single observation has no interval."
    if len(listed) < len(names):
        caption += f" These are the best {len(listed)} of {len(names):,} arms."
    header = ("Arm", "Name", "Observations", "Observed mean", "95% interval", "Chance it is best")
    yield Table("The arms, and how uncertain they are", caption, header, rows, left=2)
