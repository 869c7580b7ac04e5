"""The report on sellers who may learn to collude."""

import math

import numpy as np
from matplotlib.axes import Axes

from abm.core.words import counted
from abm.facts.oligopoly import OligopolyFacts
from abm.results import Cell, Cells, plots, style
from abm.results.answers import compared
from abm.results.blocks import Blocks, Opening, Picture, Table, opening, section
from abm.results.sweep import over_plane
from abm.results.text import plus_minus, stated, varied

MOST_PANELS = 6


def _converged(cell: Cell) -> int:
    return int(cell.summary["converged_round"].count)


def _capped(cells: Cells) -> list[Cell]:
    """The cells in which some run could have converged, and did not."""
    return [c for c in cells if "equilibrium" in c.metrics and _converged(c) < c.replications]


def _plane(cells: Cells) -> list[str]:
    """The two swept keys, if the cells fill a plane."""
    keys = cells.varying_keys()
    whole = all(c.variant == cells[0].variant and c.swept.keys() >= set(keys) for c in cells)
    return keys if whole and len(keys) == 2 else []


@opening("oligopoly")
def begin(cells: Cells) -> Opening:
    """How far profits rise above the competitive level, and whether that is collusion."""
    sellers, prices = np.transpose([c.read(OligopolyFacts)["grids"].shape for c in cells]).tolist()
    answer = [compared(cells, "profit_gain")]
    if len(cells) == 1 and "punished" in cells[0].metrics and cells[0].summary["punished"].count:
        punished, pays = (stated(cells[0].summary[m], True) for m in ("punished", "cut_pays"))
        answer.append(f"Rivals answer {punished} of forced price cuts with a cut, and {pays} pay.")
    if capped := _capped(cells):
        missing = sum(cell.replications - _converged(cell) for cell in capped)
        able = sum(cell.replications for cell in cells.recording("equilibrium"))
        runs = f"{missing:,} of {counted(able, 'run')}"
        answer.append(f"{runs} reached the cap without converging, and have no gain.")
    return Opening(
        "Do pricing algorithms learn to collude?",
        f"{varied(sellers)} sellers each post one of {varied(prices)} prices in every round. The "
        "profit gain is 0 at the Nash prices and 1 at the monopoly prices.",
        " ".join(filter(None, answer)),
        figure="profit_gain-map-1" if _plane(cells) else "impulse-response",
    )


@section("oligopoly.convergence", overview=True)
def convergence(cells: Cells) -> Blocks:
    """The runs that reached the cap, if there are any."""
    if not (capped := _capped(cells)):
        return
    names, rows = cells.names(), []
    for cell in sorted(capped, key=_converged):
        price, done = cell.final("price"), cell.final("converged") > 0
        prices = (plus_minus(cell.estimate(np.where(x, price, np.nan))) for x in (done, ~done))
        rows.append([names[cell], f"{(~done).sum():,} of {cell.replications:,}", *prices])
    caption = (
        "These runs have no limit cycle, and are left out of every mean but the price's. Those "
        "that converge early may not be typical, so raise rounds until few are left."
    )
    header = ["Variant", "Not converged", "Price if converged", "Last price if not"]
    yield Table("Runs that did not converge", caption, header, rows)
    if keys := _plane(cells):
        figure, ax = plots.chart(height=4)
        over_plane(ax, cells, "converged", *keys)
        yield Picture("converged-map", "", "The share of runs that converged in time.", figure)


def _benchmarks(ax: Axes, cells: list[Cell]) -> None:
    """Lines at the sellers' mean Nash and monopoly prices."""
    facts = [cell.read(OligopolyFacts) for cell in cells]
    several = len({len(each["grids"]) for each in facts}) > 1
    levels = {
        (name + f", {len(each['grids'])} sellers" * several, float(outcome["prices"].mean()))
        for each in facts
        for name, outcome in (("Nash", each["nash"]), ("monopoly", each["monopoly"]))
    }
    for name, price in sorted(levels):
        ax.axhline(price, color=style.GREY, lw=0.8, ls=":")
        place = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        ax.annotate(name, (1, price), (-2, 2), ha="right", color=style.GREY, fontsize=7.5, **place)  # type: ignore[arg-type]
    ax.margins(y=0.1)


@section("oligopoly.prices")
def prices(cells: Cells) -> Blocks:
    """The mean price over the rounds, beside the Nash and monopoly prices."""
    figure, ax = plots.curve_figure(cells, "price")
    _benchmarks(ax, cells)
    last = max(np.nan_to_num(c.final("converged_round"), nan=c.rounds).max() for c in cells)
    recorded = max(cells, key=lambda cell: cell.rounds).curve("price")[0]
    if len(later := recorded[recorded >= last]) > 1:
        ax.set_xlim(0, max(later[0], min(1.1 * last, later[-1])))
    caption = (
        "The sellers' mean price, with 95% bands. A run that has converged keeps the mean price of "
        "its limit cycle."
    )
    if any(cell.read(OligopolyFacts)["window"] for cell in cells):
        caption += " Where nothing can converge, the scored rounds show their mean so far."
    yield Picture("price", "Prices beside the Nash and monopoly prices", caption, figure)


@section("oligopoly.impulse")
def impulse(cells: Cells) -> Blocks:
    """What follows when one seller is forced to cut its price for a round."""
    tested = cells.named(lambda c: "punished" in c.metrics and c.summary["punished"].count)
    if not (shown := tested[:: math.ceil(len(tested) / MOST_PANELS) or 1]):
        return
    figure, panels = plots.panels([name for name, _ in shown], 2.2, "Rounds since the cut", "Price")
    for ax, (_, cell) in zip(panels, shown, strict=True):
        response = cell.conclusion("impulse_response").astype(float)
        rounds = np.arange(response.shape[1]) - 1
        for index, who in enumerate(["the seller who cuts", "its rivals"]):
            plots.band(ax, rounds, cell.estimate(response[index].T), index, who, marker="o")
        _benchmarks(ax, [cell])
    caption = (
        "After convergence, each seller in turn is forced to post its most profitable lower price "
        "for one round, and then all follow their strategies. Collusion shows as a punishment and "
        "a return: the rivals cut too, and prices climb back. If the rivals do not react, high "
        "prices come from a failure to learn. Means over the converged runs, with 95% bands."
    )
    caption += f" {len(shown)} of {len(tested)} cells are shown." * (len(shown) < len(tested))
    yield Picture("impulse-response", "The response to a forced price cut", caption, figure)
