"""A metric against the swept keys."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from abm.results import plots, style
from abm.results.blocks import Blocks, Picture
from abm.results.cell import Cell
from abm.results.cells import Cells
from abm.results.plots import MOST_LINES, mark, ring
from abm.results.stats import stacked
from abm.results.text import listed, wrapped

MOST_KEYS = 6
MOST_NAMES = 40  # along an axis
MOST_PANELS = 4
MOST_LEVELS = 4
MOST_TICKS = 5  # on a logarithmic axis, one at each value
_CROWDED = {"ms": 1.8, "mew": 0, "alpha": 0.5, "rasterized": True}


def _values(cells: Cells, key: str) -> list[Any] | None:
    """A key's values, unless they go by name."""
    values = [cell.swept[key] for cell in cells if key in cell.swept]
    numeric = all(type(value) in (int, float) for value in values)
    return values if values and numeric and not cells[0].names.has_values(key) else None


def _positions(axis: Axis, cells: Cells, key: str) -> dict[Cell, float]:
    """Set up an axis for a key, and say where on it each cell that has the key belongs."""
    label, having = cells[0].names.of(key), [cell for cell in cells if key in cell.swept]
    axis.set_label_text(wrapped(label, 60))
    if values := _values(cells, key):
        low, middle, high = np.percentile(ticks := sorted(set(values)), [0, 50, 100])
        if low > 0 and high >= 8 * low and middle < 0.4 * high:
            axis.axes.set(**{"xscale" if axis is axis.axes.xaxis else "yscale": "log"})
            if len(ticks) <= MOST_TICKS:
                axis.set_ticks(ticks, map(style.digits, ticks))
                axis.set_ticks([], minor=True)
        else:
            axis.set_major_locator(style.Ticks(all(type(value) is int for value in values)))
        return {cell: cell.swept[key] for cell in having}
    order = {name: i for i, name in enumerate(dict.fromkeys(cell.shown(key) for cell in having))}
    step = math.ceil(len(order) / MOST_NAMES) or 1
    labels = [wrapped(name, 44, 1) for name in order][::step]
    crowded = axis is axis.axes.xaxis and max(map(len, labels), default=0) * len(labels) > 60
    axis.set_ticks(range(0, len(order), step), labels)
    for name in axis.get_ticklabels() if crowded else ():
        name.set(rotation=30 if len(labels) < 13 else 90, ha="right", rotation_mode="anchor")
    if step > 1:
        axis.set_label_text(wrapped(f"{label}, with one in {step} named", 60))
    return {cell: order[cell.shown(key)] for cell in having}


def _series(cells: Cells, key: str) -> tuple[dict[str, Cells], bool]:
    """The cells of each series against a key, and whether the series are few enough for lines."""
    series = cells.series(key)
    if not (lines := len(series) <= MOST_LINES):
        series = cells.grouped(lambda cell: cell.shown("variant"))
    shown = [  # a variant that lacks the key is a level line for each cell, unless they are many
        (name, group)
        for name, group in series.items()
        if len(group) <= MOST_LEVELS or any(key in cell.swept for cell in group)
    ]
    return dict(shown[:MOST_LINES]), lines


def against(ax: Axes, cells: Cells, metric: str, key: str, rows: bool = False) -> Axes:
    """A metric's last mean against one key: a line for each variant and value of the other keys.

    Where that would take too many lines, each cell is a point in its variant's colour. Values that
    go by name get points side by side, and with `rows` they run down the axes instead of across.
    """
    keyed, measured = (ax.yaxis, ax.xaxis) if rows else (ax.xaxis, ax.yaxis)
    where, ordered = _positions(keyed, cells, key), _values(cells, key)
    shown, lines = _series(cells, key)
    for index, (name, group) in enumerate(shown.items()):
        placed = sorted((cell for cell in group if cell in where), key=where.__getitem__)
        x, look = np.array([where[cell] for cell in placed], float), style.line(index)
        y = stacked(cell.summary[metric] for cell in placed or group)
        if not placed:  # the key does not apply to this variant
            for mean in y.mean:
                (ax.axvline if rows else ax.axhline)(mean, label=name, **look)
        elif lines and ordered:
            marks = ring(index, **look, markersize=4 + 1.5 * (index % 3))
            plots.band(ax, x, y, index, name, **marks if len(x) < 30 else {})
        else:
            x += 0 if ordered else 0.7 * ((index + 0.5) / len(shown) - 0.5)
            if len(x) <= 100:
                (ax.hlines if rows else ax.vlines)(x, y.low, y.high, color=look["color"], lw=0.8)
            look = mark(index) | ({"ms": 3.5} if len(x) <= 300 else _CROWDED)
            ax.plot(*(y.mean, x) if rows else (x, y.mean), label=name, **look)
    plots.measuring(measured, cells[0].metrics[metric])
    if rows:
        ax.set_ylim(max(where.values()) + 0.6, -0.6)
    return ax


def over_plane(ax: Axes, cells: Cells, metric: str, across: str, up: str) -> Axes:
    """A metric's last mean as a colour, over two keys: a map for a full grid, else points."""
    xs, ys = _positions(ax.xaxis, cells, across), _positions(ax.yaxis, cells, up)
    x, y = np.array([(xs[cell], ys[cell]) for cell in cells]).T
    means = [cell.mean(metric) for cell in cells]
    columns, column = np.unique(x, return_inverse=True)
    rows, row = np.unique(y, return_inverse=True)
    drawn: Any
    if len(columns) * len(rows) == len(cells) and min(len(columns), len(rows)) > 1:
        grid = np.empty((len(rows), len(columns)))
        grid[row, column] = means
        edges = _edges(columns, ax.get_xscale()), _edges(rows, ax.get_yscale())
        drawn = ax.pcolormesh(*edges, grid, cmap="cividis", rasterized=True)
    else:
        size = min(40, 20_000 / len(cells))
        drawn = ax.scatter(x, y, size, means, cmap="cividis", lw=0, rasterized=True)
    ax.grid(False)
    ax.figure.colorbar(drawn, ax=ax, label=wrapped(cells[0].metrics[metric]["label"], 45))
    return ax


def _edges(centres: Any, scale: str) -> Any:
    if scale == "log":
        return np.exp(_edges(np.log(centres), "linear"))
    middles = (centres[1:] + centres[:-1]) / 2
    return np.array([2 * centres[0] - middles[0], *middles, 2 * centres[-1] - middles[-1]])


def sweep(cells: Cells, metric: str, keys: Sequence[str]) -> Blocks:
    """A metric against each of these swept keys, and over the plane of two if no others vary."""
    cells = cells.recording(metric)
    label, varying = cells[0].metrics[metric]["label"], cells.varying_keys()
    caption = "Means in the last round, with 95% intervals where they would not crowd the figure."
    names = cells[0].names
    for key in [key for key in varying if key in keys][:MOST_KEYS]:
        values = {cell.shown(key) for cell in cells} - {""}
        rows = not _values(cells, key) and len(values) * max(map(len, values)) > 60
        groups = _series(cells, key)[0].values()
        series, kept = len(groups), {group[0].variant for group in groups}
        absent = [cell.shown("variant") for cell in cells if cell.variant not in kept]
        note = f" Not drawn: {listed(absent, most=MOST_LINES)}." if absent else ""
        height = 1 + min(len(values), MOST_NAMES) * (0.17 if series < 5 else 0.25) if rows else 0
        figure, ax = plots.chart(height=max(3.4, height))
        against(ax, cells, metric, key, rows)
        title = f"{label} against {names.brief(key)}"
        yield Picture(f"{metric}-by-{key}", title, caption + note, figure)
    if len(varying) != 2 or set(varying) - set(keys):
        return
    having = cells.where(lambda cell: cell.swept.keys() >= set(varying))
    planes = having.grouped(lambda cell: cell.shown("variant"))
    for number, (variant, plane) in enumerate(itertools.islice(planes.items(), MOST_PANELS), 1):
        figure, ax = plots.chart(height=4)
        over_plane(ax, plane, metric, *varying)
        title = f"{label} over {names.brief(varying[0])} and {names.brief(varying[1])}"
        title += f", for {variant}" * (variant != "default")
        yield Picture(f"{metric}-map-{number}", title, "Means in the last round.", figure)
