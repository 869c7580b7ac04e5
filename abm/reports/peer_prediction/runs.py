"""Where raters end up, how soon, and by what paths."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from abm.core.folder import SUMMARY_COLUMNS
from abm.facts.peer_prediction import PeerPredictionFacts
from abm.results import Cell, Cells, convergence, plots, style
from abm.results.blocks import Blocks, Picture, Table, section
from abm.results.stats import Estimate
from abm.results.text import interval, number

_OUTCOMES = ["truthful", "permuted", "uninformative", "unsettled", "coarse"]


def _estimate(frame: Any) -> Estimate:
    return Estimate(*(np.asarray(frame[column]) for column in ("share", *SUMMARY_COLUMNS[2:])))


def _band(ax: Axes, frame: pd.DataFrame, index: int, label: str) -> None:
    ax.set(xlim=(0, frame["round"].max()), ylim=(-0.02, 1.02))
    plots.band(ax, frame["round"], _estimate(frame), index, label)


@section("peer_prediction.outcomes")
def outcomes(cells: Cells) -> Blocks:
    """The shares of truthful, permuted, uninformative and unsettled runs over the rounds."""
    figure, panels = plots.panels(cells.names().values(), 2.0, "Round", "Share of runs")
    for ax, cell in zip(panels, cells, strict=True):
        shares = convergence.outcome_shares(cell)
        for name, frame in shares.groupby("outcome", sort=False):
            _band(ax, frame, _OUTCOMES.index(name), name)
    caption = (
        "What the raters play in each round, with 95% intervals. Truthful: all report their "
        "signals. Permuted: all apply one and the same relabelling, so their reports are "
        "informative but not true. Uninformative: no rater's report depends on her signal. "
        + "Coarse: all play one strategy that merges some labels. "
        * ("coarse" in set(shares["outcome"]))
        + "Unsettled: the rest, in which the raters' strategies differ."
    )
    yield Picture("outcomes", "Do the raters end up telling the truth?", caption, figure)


def _judged(cell: Cell) -> list[int]:
    """Rounds after which enough are left to tell convergence from a lucky last few."""
    last = max(1, int((1 - convergence.STILL) * cell.rounds))
    return sorted({round(x) for x in np.linspace(1, last, 101)})


@section("peer_prediction.convergence")
def converged(cells: Cells) -> Blocks:
    """The paper's curve beside its truthful part, and the time that runs take to settle."""
    titles = ["On any one strategy, as the paper counts", "On the truthful strategy"]
    figure, panels = plots.panels(titles, 2.2, "Round", "Share of raters converged")
    for ax, ending in zip(panels, ("unanimous", "truthful"), strict=True):
        for index, (name, cell) in enumerate(cells.named()):
            _band(ax, convergence.converged_curve(cell, _judged(cell), ending), index, name)
        ax.set_xlim(0, max(_judged(cell)[-1] for cell in cells))
    caption = (
        "Feng, Yu and Chen (2022) count a rater as converged in a round if both raters end on one "
        "strategy and she has played it from that round on. Their count, shown first, merges "
        "truthful runs with permuted and uninformative ones. It looks back from the last round, "
        "and so rises just before it even for raters who never settle. The last quarter is thus "
        "not drawn. Bands are 95% intervals."
    )
    if any(cell.read(PeerPredictionFacts)["raters"] > 2 for cell in cells):
        caption += " Three or more raters count from the last change by any of them."
    yield Picture("converged", "Convergence", caption, figure)
    rows = [
        {
            "Variant": name,
            "Ending": row["ending"],
            "Share of runs": number(row["share"], row["stderr"]),
            "95% interval": interval(_estimate(row)),
            "Median round": number(row["median_round"]),
            "90% by round": number(row["q90_round"]),
        }
        for name, cell in cells.named()
        for row in convergence.settling(cell).to_dict("records")
        if row["share"] or row["ending"] == "truthful"
    ]
    caption = (
        "A run has settled if no rater changed strategy in its last quarter, and the rounds are "
        "those from which none did. Mismatched raters have settled on strategies that differ. "
        "Raters who mix, or explore at a constant rate, are always still changing."
    )
    yield Table.of("Time to converge", caption, rows, left=2)


@section("peer_prediction.paths")
def paths(cells: Cells) -> Blocks:
    """The first replications' paths in the plane of the truthful strategy's two totals."""
    if not (traced := dict(cells.named(lambda cell: cell.traces))):
        return
    figure, panels = plots.panels(list(traced), 2.2, "R₁ (rater 0)", "S₁ (rater 1)")
    for ax, cell in zip(panels, traced.values(), strict=True):
        totals = np.pad(cell.traces["truthful_totals"][:, :2], [(1, 0), (0, 0), (0, 0)])
        ax.axhline(0, color=style.GREY, lw=0.8)
        ax.axvline(0, color=style.GREY, lw=0.8)
        for index, (first, second) in enumerate(totals.T):
            colour = style.colour(index)
            ax.plot(first, second, "-o", color=colour, lw=1, markevery=[-1], markersize=4)
        ends = np.array([totals.min(), totals.max()])
        ax.update_datalim(np.column_stack([ends, ends]))
    caption = (
        "R1 and S1 are what truth-telling would have paid the first two raters so far, given the "
        "others' reports. Each line is one of the first few replications, from the origin to its "
        "dot. Under correlated agreement with two labels, a path into the upper right ends "
        "truthful, and one into the lower left ends with both raters flipping."
    )
    yield Picture("paths", "Paths in the (R1, S1) plane", caption, figure)
