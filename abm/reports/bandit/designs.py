"""Designs side by side: what each costs, when it decides, and how often it is wrong."""

from collections.abc import Iterator, Sequence

import numpy as np

from abm.results import plots
from abm.results.blocks import Block, Picture, Table, section
from abm.results.cell import Cell
from abm.results.overview import entry
from abm.results.stats import Estimate
from abm.results.style import GREY, new_figure
from abm.results.text import cell_names


def _share(value: Estimate) -> str:
    if np.isnan(value.low):
        return f"{value.mean:.0%}"
    return f"{value.mean:.1%} ({value.low:.1%} to {value.high:.1%})"


def _complement(value: Estimate) -> Estimate:
    return value._replace(mean=1 - value.mean, low=1 - value.high, high=1 - value.low)


def _ends_worse(cell: Cell) -> str:
    """The last pull of a test that is still splitting says nothing, and 0.2.0 stored no more."""
    if "best_shipped" in cell.metrics:
        return _share(_complement(cell.summary["best_shipped"]))
    is_splitting = "declared" in cell.metrics and cell.setup["planner"]["kind"] == "sequential_test"
    return "n/a" if is_splitting else _share(_complement(cell.summary["best_arm"]))


def _decision(cell: Cell) -> tuple[str, str, str]:
    """How often a winner is declared, after how many rounds, and how often it is false."""
    if "declared" not in cell.metrics:
        return "", "", ""
    rounds = np.nan_to_num(cell.final("decided_round"), nan=np.inf)
    median, late = np.quantile(rounds, [0.5, 0.9], method="inverted_cdf")
    when = [f"{x:,.0f}" if np.isfinite(x) else f"over {cell.rounds:,}" for x in (median, late)]
    summary = cell.summary
    return (
        _share(summary["declared"]),
        " / ".join(dict.fromkeys(when)),
        _share(summary["false_winner"]),
    )


@section("bandit.designs")
def designs(cells: Sequence[Cell]) -> Iterator[Block]:
    """The costs and the errors of each design, where some design declares a winner."""
    if not any("declared" in cell.metrics for cell in cells):
        return
    names = cell_names(cells)
    rows = [
        (
            name,
            entry(cell, "regret"),
            entry(cell, "worse_pulls"),
            _ends_worse(cell),
            *_decision(cell),
        )
        for name, cell in zip(names, cells, strict=True)
    ]
    header = [
        "Design",
        "Reward lost",
        "Given a worse arm",
        "Ends on a worse arm",
        "Declares a winner",
        "Rounds to a decision",
        "False winner",
    ]
    caption = (
        f"Over {cells[0].rounds:,} rounds. Reward lost is the regret, and the next column counts "
        "the rounds without a best arm, each ± one standard error or with its interval. Shares "
        "are of all replications, with 95% intervals. Rounds to a decision are those by which "
        "half, and nine in ten, have declared. A test ends on the arm that it would ship, and any "
        "other planner on its last pull. A winner is false unless it beats the control, if there "
        "is one, or all other arms."
    )
    yield Table("The designs compared", caption, header, rows)
    if not any(cell.summary["regret"].mean for cell in cells):
        return
    panels = {"regret": "Reward lost", "worse_pulls": "Given a worse arm"}
    figure = new_figure(0.9 + 0.32 * len(cells))
    axes = figure.subplots(1, 2, sharey=True)
    for ax, (metric, label) in zip(axes, panels.items(), strict=True):
        plots.intervals(ax, names, [cell.summary[metric] for cell in cells]).set_xlabel(label)
        ax.locator_params(axis="x", nbins=4)
    yield Picture("designs", "What each design costs", "Means with 95% intervals.", figure)


@section("bandit.false_winners")
def false_winners(cells: Sequence[Cell]) -> Iterator[Block]:
    """False winners over the rounds, on a scale that shows them beside the level promised."""
    declaring = [cell for cell in cells if "false_winner" in cell.metrics]
    levels = {cell.setup["planner"].get("alpha") for cell in declaring} - {None}
    figure = new_figure(max(3.4, 0.3 * len(cells)))
    ax = plots.curves(figure.subplots(), cells, "false_winner")
    top = min(1, 1.1 * max(ax.dataLim.y1, *levels, 0.01))
    ax.set(ylim=(-0.02 * top, 1.02 * top), ylabel="Share with a false winner")
    for level in levels:
        ax.axhline(level, color=GREY, lw=0.8, zorder=1)
    caption = "Shares of all replications, with 95% bands." + " Grey marks alpha." * bool(levels)
    yield Picture("false_winner", "False winners", caption, figure)
