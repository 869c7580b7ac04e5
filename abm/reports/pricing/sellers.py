"""What sellers earn, and how their knowledge of the hidden vector shrinks."""

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from abm.core.arrays import Array
from abm.facts.pricing import PricingFacts
from abm.results import Cells, plots, style
from abm.results.blocks import Blocks, Picture, Table, section
from abm.results.stats import ratio
from abm.results.text import interval, number, plus_minus

OUTLINES = 7


@section("pricing.earnings")
def earnings(cells: Cells) -> Blocks:
    """On a table of items, each seller's revenue beside that of the best single price."""
    if not (single := cells[0].read(PricingFacts)["market"].get("single_price")):
        return
    names, best = [*cells.names().values()], 100 * single["share"]
    shares = [ratio(100 * cell.final("revenue"), cell.final("value")) for cell in cells]
    figure, ax = plots.chart("Revenue, as % of the items' value", height=1.1 + 0.32 * len(cells))
    plots.intervals(ax, names, shares, guide=None)
    ax.axvline(best, color=style.GREY, lw=1, linestyle="--")
    ax.text(best, 1.01, "best single price", transform=ax.get_xaxis_transform(), ha="center")
    ax.set_xlim(0, max(100, ax.get_xlim()[1]))
    caption = (
        f"Means with 95% intervals. The best single price, chosen with hindsight for rational "
        f"buyers, is {number(single['price'])} and earns {best:.1f}% of the value."
    )
    yield Picture("earnings", "Revenue against the best single price", caption, figure)
    rows = [
        (name, plus_minus(share), interval(share), f"{share.mean / best:.2f}")
        for name, share in zip(names, shares, strict=True)
    ]
    header = ("Variant", "% of the value ± s.e.", "95% interval", "Times the single price's")
    yield Table("", "", header, rows)


def _draw(ax: Axes, traces: dict[str, Array], shown: Array, colours: Array) -> None:
    path, theta = traces["estimate"][..., 0], traces["theta"][0, :, 0]
    for index, colour in zip(shown, colours, strict=True):
        ax.plot([], color=colour, label=f"round {traces['round'][index]:,}")
        if "outline" in traces:
            ax.fill(*traces["outline"][index, ..., 0].T, fc=(*colour[:3], 0.13), ec=colour, lw=0.9)
        else:
            ax.plot(*path[index], "o", color=colour, markersize=4)
    if "outline" not in traces:
        ax.plot(*path.T, color=style.GREY, lw=0.5, zorder=1)
    ax.plot(*theta, "*", color=style.COLOURS[1], mec="white", mew=0.4, ms=11, label="true θ")
    ax.plot(*path[-1], "+", color="black", markersize=7, mew=1.1, label="last estimate")


@section("pricing.knowledge")
def knowledge(cells: Cells) -> Blocks:
    """In two dimensions, the first replication's knowledge set as the rounds pass."""
    drawn = [(name, cell.traces) for name, cell in cells.named() if "estimate" in cell.traces]
    if not drawn:
        return
    rounds = drawn[0][1]["round"]
    shown = np.unique(np.searchsorted(rounds, np.geomspace(1, rounds[-1], OUTLINES).round()))
    colours = mpl.colormaps["viridis_r"](np.linspace(0.12, 1, len(shown)))
    columns = {4: 2, 7: 4, 8: 4}.get(len(drawn), min(3, len(drawn)))
    titles, height = [name for name, _ in drawn], min(3.0, 0.1 + 6.4 / columns)
    figure, panels = plots.panels(titles, height, "θ₁", "θ₂", columns)
    low = min(0.1, *(t[k][-1, :, 0].min() for _, t in drawn for k in ("estimate", "theta"))) - 0.25
    for ax, (_, traces) in zip(panels, drawn, strict=True):
        _draw(ax, traces, shown, colours)
        ax.set(xlim=(low, 1.25), ylim=(low, 1.25), aspect="equal")
    caption = (
        "The first replication. An outline bounds the vectors that the seller allows after a "
        "round; for robust and density it holds 95% of the belief. A seller that keeps no set is "
        "shown by its estimates. Where the outlines leave the star, the seller has lost the truth."
    )
    yield Picture("knowledge", "The knowledge set", caption, figure)
