"""The report on rival platforms."""

import numpy as np

from abm.results import Cell, Cells, plots, style
from abm.results.answers import compared
from abm.results.blocks import Blocks, Opening, Picture, opening, section
from abm.results.payoffs import payoff_matrices
from abm.results.sweep import against
from abm.results.text import listed, shorten, stated, varied

_INTENSITY = ("noise", "sharpness", "window", "head_start", "warm_start", "enters")
_MOST_PLATFORMS = 7  # that have a line of their own


def _platforms(cell: Cell) -> int:
    return len(cell.setup["platforms"])


def _ranked(cells: list[Cell]) -> list[int]:
    """The platforms' numbers, from the one with the largest mean share in any cell."""
    found = [(-c.mean(f"share_{n}"), n) for c in cells for n in range(_platforms(c))]
    return list(dict.fromkeys(number for _, number in sorted(found)))


def _standing(cell: Cell) -> str:
    """The largest mean shares."""
    words = []
    for number in _ranked([cell])[:3]:
        planner = cell.setup["platforms"][number]["planner"]["kind"].rpartition(":")[2]
        share = stated(cell.summary[f"share_{number}"], percent=True)
        words.append(f"{share} for platform {number} ({shorten(planner)})")
    return f"The {'largest ' * (_platforms(cell) > 3)}market shares are {listed(words)}."


@opening("competition", lowest=["regret"], highest=["reward"])
def begin(cells: Cells) -> Opening:
    """Who wins the market."""
    several = len(cells) > 1
    return Opening(
        "Who wins when platforms must learn from customers who can go elsewhere?",
        f"{varied([_platforms(cell) for cell in cells])} platforms learn about the same arms, and "
        f"{cells.setting('rounds')} customers in turn choose among them by the mean of their last "
        f"{cells.setting('customers.window')} rewards.",
        compared(cells, "share_0", "market share of platform 0") if several else _standing(*cells),
        figure="shares",
    )


@section("competition.shares")
def shares(cells: Cells) -> Blocks:
    """The platforms' shares over the rounds."""
    caption = "Mean shares of the customers so far, with 95% bands."
    if max(map(_platforms, cells)) == 2 and len(cells) > 1:
        figure, ax = plots.curve_figure(cells, "share_0")
        ax.axhline(0.5, color=style.GREY, lw=0.8, zorder=0)
        caption += " Platform 1 has the rest."
    else:
        figure, panels = plots.panels(cells.names().values(), 2.1, "Round", "Market share")
        ranked = _ranked(cells)
        shown = sorted(ranked[:_MOST_PLATFORMS])
        caption += f" These are the largest {len(shown)} platforms." * (len(shown) < len(ranked))
        for ax, cell in zip(panels, cells, strict=True):
            for index, number in enumerate(n for n in shown if n < _platforms(cell)):
                plots.band(ax, *cell.curve(f"share_{number}"), index, f"platform {number}")
            ax.set(xlim=(0, None), ylim=(-0.02, 1.02))
            ax.yaxis.set_major_formatter(style.percentage)
    yield Picture("shares", "Market shares over time", caption, figure)


@section("competition.final_shares")
def final_shares(cells: Cells) -> Blocks:
    """How the first platform's last share varies between replications."""
    figure, axes = plots.panels(cells.names().values(), 1.6, "Share of platform 0", "Replications")
    for index, (ax, cell) in enumerate(zip(axes, cells, strict=True)):
        final = cell.final("share_0")
        weights = np.full(len(final), 1 / len(final))
        ax.hist(final, bins=20, range=(0, 1), weights=weights, color=style.colour(index))
        ax.axvline(final.mean(), color="black", lw=0.8)
        ax.xaxis.set_major_formatter(style.percentage)
        ax.yaxis.set_major_formatter(style.percentage)
    caption = (
        "The line is the mean. Bars at both ends show a market that tips: a platform that falls "
        "behind gets no customers, and so cannot learn or mend its reputation."
    )
    yield Picture("final-shares", "The spread of final shares", caption, figure)


@section("competition.welfare", overview=True)
def welfare(cells: Cells) -> Blocks:
    """The customers' regret against each swept key that sets how fierce the competition is."""
    keys = [key for key in cells.varying_keys() if ".planner." not in key]
    keys = [key for key in keys if key == "customers" or key.rpartition(".")[2] in _INTENSITY]
    for key in [] if payoff_matrices(cells) else keys[:2]:
        figure, ax = plots.chart()
        against(ax, cells, "regret", key)
        caption = (
            "Lower regret is higher welfare. Competition is fiercest where the platforms start "
            "level and customers follow reputations without noise."
        )
        title = f"The customers' regret against {cells[0].names.of(key)}"
        yield Picture(f"regret-by-{key}", title, caption, figure)
