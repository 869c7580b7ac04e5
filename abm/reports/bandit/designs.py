"""Designs side by side: what each costs, when it decides, and how often it is wrong."""

import numpy as np

from abm.results import Cell, Cells, plots, style
from abm.results.blocks import Blocks, Picture, Table, section
from abm.results.overview import entry
from abm.results.stats import Estimate
from abm.results.text import stated


def _share(value: Estimate) -> str:
    return stated(value, percent=True, label="")


def _ends_worse(cell: Cell) -> str:
    """The last pull of a test that is still splitting says nothing, and 0.2.0 stored no more."""
    if "best_shipped" in cell.metrics:
        return _share(cell.summary["best_shipped"].scaled(-1, 1))
    is_splitting = "declared" in cell.metrics and cell.setup["planner"]["kind"] == "sequential_test"
    return "n/a" if is_splitting else _share(cell.summary["best_arm"].scaled(-1, 1))


def _row(name: str, cell: Cell) -> dict[str, str]:
    row = {
        "Design": name,
        "Reward lost": entry(cell, "regret"),
        "Given a worse arm": entry(cell, "worse_pulls"),
        "Ends on a worse arm": _ends_worse(cell),
    }
    if "declared" in cell.metrics:
        rounds = np.nan_to_num(cell.final("decided_round"), nan=np.inf)
        ends = np.quantile(rounds, [0.5, 0.9], method="inverted_cdf")
        when = [f"{x:,.0f}" if np.isfinite(x) else f"over {cell.rounds:,}" for x in ends]
        row["Declares a winner"] = _share(cell.summary["declared"])
        row["Rounds to a decision"] = " / ".join(dict.fromkeys(when))
        row["False winner"] = _share(cell.summary["false_winner"])
    return row


@section("bandit.designs")
def designs(cells: Cells) -> Blocks:
    """The costs and the errors of each design, where some design declares a winner."""
    if not cells.recording("declared"):
        return
    caption = (
        f"Over {cells[0].rounds:,} rounds. Reward lost is the regret, and the next column counts "
        "the rounds without a best arm, each ± one standard error or with its interval. Shares "
        "are of all replications, with 95% intervals. Rounds to a decision are those by which "
        "half, and nine in ten, have declared. A test ends on the arm that it would ship, and any "
        "other planner on its last pull. A winner is false unless it beats the control, if there "
        "is one, or all other arms."
    )
    yield Table.of("The designs compared", caption, [_row(*each) for each in cells.named()])
    if not any(cell.mean("regret") for cell in cells):
        return
    costs = {"Reward lost": "regret", "Given a worse arm": "worse_pulls"}
    panels = {label: [cell.summary[metric] for cell in cells] for label, metric in costs.items()}
    figure = plots.interval_figure(cells.names().values(), panels)
    yield Picture("designs", "What each design costs", "Means with 95% intervals.", figure)


@section("bandit.false_winners")
def false_winners(cells: Cells) -> Blocks:
    """False winners over the rounds, on a scale that shows them beside the level promised."""
    levels = {c.setup["planner"].get("alpha") for c in cells.recording("false_winner")} - {None}
    figure, ax = plots.curve_figure(cells, "false_winner")
    top = min(1, 1.1 * max(ax.dataLim.y1, *levels, 0.01))
    ax.set(ylim=(-0.02 * top, 1.02 * top), ylabel="Share with a false winner")
    for level in levels:
        ax.axhline(level, color=style.GREY, lw=0.8, zorder=1)
    caption = "Shares of all replications, with 95% bands." + " Grey marks alpha." * bool(levels)
    yield Picture("false_winner", "False winners", caption, figure)
