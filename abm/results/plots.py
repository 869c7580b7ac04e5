"""Plots that suit any model. Most draw some cells on the given axes, and return those."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from abm.facts import Theory
from abm.results import style
from abm.results.cells import Cells
from abm.results.stats import Estimate
from abm.results.style import GREY, INK, line, new_figure, percentage
from abm.results.text import wrapped

MOST_ROWS = 40
MOST_LINES = 12
MOST_POINTS = 1000  # on a curve; more would only swell the files

_MARKERS = "osD^v<>"

#: How an exact value is marked beside the simulated ones.
EXACT: dict[str, Any] = {"marker": "o", "ls": "", "color": INK, "fillstyle": "none", "mew": 0.8}


def chart(
    across: str = "", up: str = "", height: float = 3.4, **settings: Any
) -> tuple[Figure, Axes]:
    """A figure with one panel. The report names in a legend whatever is drawn with a `label`."""
    figure = new_figure(height)
    return figure, figure.add_subplot(
        xlabel=wrapped(across, 70), ylabel=wrapped(up, 45), **settings
    )


def band(ax: Axes, x: Any, values: Estimate, index: int, label: str = "", **look: Any) -> None:
    """Draw a mean with its interval as series number `index`."""
    x = np.asarray(x)
    keep = np.unique(np.linspace(0, len(x) - 1, min(len(x), MOST_POINTS)).astype(int))
    look = line(index, marker="o" if len(x) < 8 else "", markersize=3.5) | look
    ends = values.low[keep], values.high[keep]
    ax.fill_between(x[keep], *ends, color=look["color"], alpha=0.2, lw=0)
    ax.plot(x[keep], values.mean[keep], label=label, **look)


def measuring(axis: Axis, about: Mapping[str, str]) -> None:
    """Label the axis of a metric."""
    axis.set_label_text(wrapped(about["label"], 45))
    if about["scale"] != "real":
        axis.set_major_formatter(percentage)


def curves(ax: Axes, cells: Cells, metric: str) -> Axes:
    """A metric's mean over the rounds, with 95% bands.

    A cell's facts may hold ``theory[metric]``, with `rounds` and `values`; those are drawn too.
    """
    has_theory = False
    for index, (name, cell) in enumerate(cells.named()):
        if metric not in cell.metrics:
            continue
        band(ax, *cell.curve(metric), index, name)
        about = cell.metrics[metric]
        if theory := cell.read(Theory).get("theory", {}).get(metric):
            has_theory, step = True, max(1, len(theory["rounds"]) // 10)
            points = theory["rounds"][::-step], theory["values"][::-step]
            ax.plot(*points, ms=5, **{**EXACT, "color": style.colour(index)})
    ax.plot([], ms=5, label="theory" * has_theory, **EXACT)
    ax.set(xlabel=wrapped(cells[0].names.of("round", "Round"), 80), xlim=(0, None))
    measuring(ax.yaxis, about)
    if about["scale"] != "real":
        ax.set_ylim(-0.02, 1.02)
    return ax


def curve_figure(cells: Cells, metric: str) -> tuple[Figure, Axes]:
    """`curves` in a figure of their own."""
    figure, ax = chart()
    return figure, curves(ax, cells, metric)


def spread(ax: Axes, cells: Cells, metric: str) -> Axes:
    """How a metric's last value varies between replications."""
    for index, cell in enumerate(cells):
        values = cell.final(metric) if metric in cell.metrics else np.array([])
        if not len(values := values[~np.isnan(values)]):
            continue
        levels = [0, 5, 25, 50, 75, 95, 100]
        least, low, first, median, third, high, most = np.percentile(values, levels)
        colour = style.colour(index)
        ax.plot([least, most], [index] * 2, ":", marker="|", color=colour, lw=0.8)
        ax.plot([low, high], [index] * 2, color=colour, lw=1.8, solid_capstyle="butt")
        ax.barh(index, third - first, 0.5, first, color=colour, alpha=0.45, lw=0)
        ax.plot([median] * 2, [index - 0.25, index + 0.25], color=colour, solid_capstyle="butt")
        ax.plot(values.mean(), index, "D", color="white", mec="black", markersize=4, mew=0.8)
    (rounds, *others), label = {cell.rounds for cell in cells}, cells.about(metric)["label"]
    when = "in the last round" if others else f"at round {rounds:,}"
    ax.set_xlabel(wrapped(f"{label} {when}", 80))
    ax.use_sticky_edges = False
    return name_rows(ax, [*cells.names().values()])


def intervals(
    ax: Axes, names: Sequence[str], values: Sequence[Estimate], guide: float | None = 0
) -> Axes:
    """Estimates as points with their 95% intervals, one to a row, and a line at any `guide`."""
    if guide is not None:
        ax.axvline(guide, color=GREY, lw=0.8)
    for index, value in enumerate(values):
        ax.plot([value.low, value.high], [index] * 2, color=style.colour(0), marker="|")
        ax.plot(value.mean, index, "o", color=style.colour(0), markersize=3.5)
    return name_rows(ax, names)


def interval_figure(
    names: Iterable[str], panels: Mapping[str, Iterable[Estimate]], guide: float | None = 0
) -> Figure:
    """`intervals` in a figure of their own, with a panel for each quantity."""
    shown = (every := list(names))[:MOST_ROWS]
    figure = new_figure(0.9 + 0.32 * len(shown))
    axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for ax, (label, values) in zip(axes, panels.items(), strict=True):
        intervals(ax, shown, [*values][:MOST_ROWS], guide)
        ax.set_xlabel(wrapped(label, 70 // len(panels)))
        ax.set_title(f"The first {MOST_ROWS} of {len(every):,}" * (len(every) > MOST_ROWS))
    return figure


def name_rows(ax: Axes, names: Sequence[str]) -> Axes:
    """Label rows 0, 1, ... from the top."""
    ax.set_yticks(range(len(names)), [wrapped(name, 44) * (names != ["default"]) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(False, axis="y")
    return ax


def panels(
    titles: Iterable[str], height: float, across: str = "", up: str = "", columns: int = 0
) -> tuple[Figure, list[Axes]]:
    """A figure with a panel of this `height` for each title, by default two or three to a row.

    Only the outer ones name their axes, and a lone default has no title.
    """
    titles = list(titles)
    columns = columns or (2 if len(titles) == 4 else min(len(titles), 3))
    rows = math.ceil(len(titles) / columns)
    figure = new_figure(0.8 + rows * height)
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(len(titles))]
    for index, (ax, title) in enumerate(zip(axes, titles, strict=True)):
        ax.set_title("" if titles == ["default"] else wrapped(title, 84 // columns, 3))
        ax.set_xlabel(across if index + columns >= len(titles) else "")
        ax.set_ylabel("" if index % columns else up)
    return figure, axes


def mark(index: int, **look: Any) -> dict[str, Any]:
    """The colour and shape of the points of the series with this number."""
    shape = (index + index // len(_MARKERS)) % len(_MARKERS)  # the colours repeat after as many
    return line(index, linestyle="", marker=_MARKERS[shape]) | look


def ring(index: int, **look: Any) -> dict[str, Any]:
    """The same mark, open, and in sizes that differ so that several on one spot all show."""
    return mark(index, fillstyle="none", markersize=7 + 2 * (index % 3)) | look
