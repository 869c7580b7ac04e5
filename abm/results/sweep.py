"""A metric against the swept keys."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from abm.results import plots
from abm.results.blocks import Block, Picture
from abm.results.cell import Cell
from abm.results.stats import stacked
from abm.results.style import MOST_BESIDE, legend, line, log_ticks, new_figure
from abm.results.text import swept_value, wrapped

MOST_LINES = 12
MOST_KEYS = 6
MOST_PANELS = 4


def _numeric(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _positions(ax: Axes, axis: str, cells: Sequence[Cell], key: str) -> dict[int, float]:
    """Set up an axis for a key, and say where on it each cell that has the key belongs."""
    values = {cell.id: cell.swept[key] for cell in cells if key in cell.swept}
    ax.set(**{f"{axis}label": wrapped(key, 60)})
    if _numeric(list(values.values())):
        low, middle, high = np.percentile(sorted(set(values.values())), [0, 50, 100])
        if low > 0 and high >= 8 * low and middle < 0.4 * high:
            ax.set(**{f"{axis}scale": "log"})
            log_ticks(getattr(ax, f"{axis}axis"), high / low)
        return values
    order = {name: i for i, name in enumerate(dict.fromkeys(map(swept_value, values.values())))}
    if len(order) <= 12:
        crowded = axis == "x" and max(map(len, order)) * len(order) > 60
        tilt = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        labels = [wrapped(name, 44) for name in order]
        getattr(ax, f"set_{axis}ticks")(range(len(order)), labels, **tilt)
    else:
        ax.set(**{f"{axis}label": wrapped(f"{key}, numbered in order from 0", 60)})
        ax.locator_params(axis, integer=True)  # type: ignore[arg-type]
    return {id: order[swept_value(value)] for id, value in values.items()}


def against(ax: Axes, cells: Sequence[Cell], metric: str, key: str) -> Axes:
    """A metric's last mean against one key: a line for each variant and value of the other keys.

    Where that would take too many lines, each cell is a point in its variant's colour.
    """
    where = _positions(ax, "x", cells, key)
    series, variants = defaultdict(list), defaultdict(list)
    for cell in cells:
        others = [
            f"{k.split('.')[-1]} = {swept_value(v)}" for k, v in cell.swept.items() if k != key
        ]
        variant = [] if cell.variant == "default" and others else [cell.variant]
        series[", ".join(variant + others)].append(cell)
        variants[cell.variant].append(cell)
    ordered = _numeric([cell.swept[key] for cell in cells if key in cell.swept])
    lines, handles = len(series) <= MOST_LINES, list[Any]()
    shown = series if lines else dict(itertools.islice(variants.items(), MOST_LINES))
    for index, group in enumerate(shown.values()):
        placed = sorted((cell for cell in group if cell.id in where), key=lambda c: where[c.id])
        x, look = [where[cell.id] for cell in placed], line(index)
        y = stacked(cell.summary[metric] for cell in placed or group)
        if not placed:  # the key does not apply to this variant
            handles.append(ax.hlines(y.mean[:50], 0, 1, transform=ax.get_yaxis_transform(), **look))
        elif lines and ordered:
            handles.append(plots.band(ax, x, y, index, "o" if len(x) < 30 else ""))
        else:
            if len(x) <= 300:
                ax.vlines(x, y.low, y.high, color=look["color"], lw=0.8)
            size = 4 if len(x) <= 300 else 1.5
            handles.append(
                ax.plot(x, y.mean, "o", color=look["color"], ms=size, rasterized=size < 4)[0]
            )
    ax.set_ylabel(wrapped(cells[0].metrics[metric]["label"], 45))
    if list(shown) != ["default"]:
        legend(ax, handles, list(shown))
    return ax


def over_plane(ax: Axes, cells: Sequence[Cell], metric: str, across: str, up: str) -> Axes:
    """A metric's last mean as a colour, over two keys: a map for a full grid, else points."""
    xs, ys = _positions(ax, "x", cells, across), _positions(ax, "y", cells, up)
    x, y = np.array([(xs[cell.id], ys[cell.id]) for cell in cells]).T
    means = [float(cell.summary[metric].mean) for cell in cells]
    (columns, column), (rows, row) = (
        np.unique(x, return_inverse=True),
        np.unique(y, return_inverse=True),
    )
    drawn: Any
    if len(columns) * len(rows) == len(cells) and min(len(columns), len(rows)) > 1:
        grid = np.empty((len(rows), len(columns)))
        grid[row, column] = means
        edges = _edges(columns, ax.get_xscale()), _edges(rows, ax.get_yscale())
        drawn = ax.pcolormesh(*edges, grid, cmap="cividis", rasterized=True)
    else:
        drawn = ax.scatter(
            x, y, min(40, 20_000 / len(cells)), means, cmap="cividis", lw=0, rasterized=True
        )
    ax.grid(False)
    ax.figure.colorbar(drawn, ax=ax, label=wrapped(cells[0].metrics[metric]["label"], 45))
    return ax


def _edges(centres: Any, scale: str) -> Any:
    if scale == "log":
        return np.exp(_edges(np.log(centres), "linear"))
    middles = (centres[1:] + centres[:-1]) / 2
    return np.array([2 * centres[0] - middles[0], *middles, 2 * centres[-1] - middles[-1]])


def sweep(cells: Sequence[Cell], metric: str) -> Iterator[Block]:
    """A metric against each swept key, and over the plane of two."""
    cells = [cell for cell in cells if metric in cell.metrics]
    label = cells[0].metrics[metric]["label"]
    keys = dict.fromkeys(key for cell in cells for key in cell.swept)
    varying = [k for k in keys if len({repr(c.swept[k]) for c in cells if k in c.swept}) > 1]
    caption = "Means in the last round, with 95% intervals where they would not crowd the figure."
    if len({cell.variant for cell in cells}) > MOST_LINES:
        caption += f" Only the first {MOST_LINES} variants are drawn."
    for key in varying[:MOST_KEYS]:
        figure = new_figure(4.4 if len(cells) > 2 * MOST_BESIDE else 3.4)
        against(figure.subplots(), cells, metric, key)
        yield Picture(
            f"{metric}-by-{re.sub(r'[^a-z0-9_]+', '-', key)}",
            f"{label} against {key}",
            caption,
            figure,
        )
    if len(varying) != 2:
        return
    planes = defaultdict(list)
    for cell in cells:
        if all(key in cell.swept for key in varying):
            planes[cell.variant].append(cell)
    for number, (variant, plane) in enumerate(itertools.islice(planes.items(), MOST_PANELS), 1):
        figure = new_figure(4)
        over_plane(figure.subplots(), plane, metric, *varying)
        title = f"{label} over {varying[0]} and {varying[1]}"
        yield Picture(
            f"{metric}-map-{number}", title, f"Means in the last round, for {variant}.", figure
        )
