"""A seller's losses on logarithmic axes, since those of good and wrecked sellers lie far apart."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from abm.results import plots
from abm.results.blocks import Block, Picture, section
from abm.results.cell import Cell
from abm.results.sweep import against
from abm.results.text import named

LOSSES = ("regret", "absolute_loss", "ball_loss")
_KEYS = {"buyer.budget": "Budget of lies, C", "market.dimension": "Dimension, d"}


def _losses(cells: Sequence[Cell]) -> list[str]:
    return [loss for loss in LOSSES if all(loss in cell.metrics for cell in cells)]


def _logarithmic(ax: Axes) -> None:
    """Fit the axis to the means: an interval may reach below 0."""
    means = [y for line in ax.lines for y in np.asarray(line.get_ydata()) if y > 0]
    if means:
        ax.set(ylim=(min(means) / 1.5, max(means) * 1.5), yscale="log")


@section("pricing.losses")
def over_time(cells: Sequence[Cell]) -> Iterator[Block]:
    """Each loss over the rounds."""
    losses = {loss: cells[0].metrics[loss]["label"] for loss in _losses(cells)}
    figure, panels = plots.panels([*losses.values()], 2.0, "Round")
    for ax, loss in zip(panels, losses, strict=True):
        for index, (name, cell) in enumerate(named(cells)):
            plots.band(ax, *cell.curve(loss), index, name)
        ax.set_xscale("log")
        _logarithmic(ax)
    caption = (
        "Means with 95% bands, on logarithmic axes. A seller that has stopped learning but still "
        "errs climbs with slope 1; one that has learnt levels off."
    )
    yield Picture("losses", "Each loss over time", caption, figure)


@section("pricing.scaling", overview=True)
def scaling(cells: Sequence[Cell]) -> Iterator[Block]:
    """Each loss against the lies and against the dimension, where those are swept."""
    for key, axis in _KEYS.items():
        if len({cell.swept[key] for cell in cells if key in cell.swept}) < 2:
            continue
        for loss in _losses(cells):
            figure, ax = plots.chart()
            against(ax, cells, loss, key).set_xlabel(axis)
            _logarithmic(ax)
            title = f"{cells[0].metrics[loss]['label']} against the {axis[:-3].lower()}"
            caption = "Means in the last round with 95% intervals, on a logarithmic axis."
            yield Picture(f"{loss}-by-{axis[-1].lower()}", title, caption, figure, [key])
