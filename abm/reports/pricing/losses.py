"""A seller's losses on logarithmic axes, since those of good and wrecked sellers lie far apart."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from abm.results import plots
from abm.results.blocks import Block, Picture, section
from abm.results.cell import Cell
from abm.results.style import log_ticks, new_figure
from abm.results.sweep import against
from abm.results.text import cell_names, wrapped

LOSSES = ("regret", "absolute_loss", "ball_loss")
_KEYS = {"buyer.budget": "Budget of lies, C", "market.dimension": "Dimension, d"}


def _losses(cells: Sequence[Cell]) -> list[str]:
    return [loss for loss in LOSSES if all(loss in cell.metrics for cell in cells)]


def _logarithmic(ax: Axes) -> None:
    """Fit the axis to the means: an interval may reach below 0."""
    means = [y for line in ax.lines for y in np.asarray(line.get_ydata()) if y > 0]
    if means:
        ax.set(ylim=(min(means) / 1.5, max(means) * 1.5), yscale="log")
        log_ticks(ax.yaxis, max(means) / min(means))


@section("pricing.losses")
def over_time(cells: Sequence[Cell]) -> Iterator[Block]:
    """Each loss over the rounds."""
    losses, names = _losses(cells), [wrapped(name, 46) for name in cell_names(cells)]
    columns = 4 if max(map(len, names)) <= 18 else 2
    figure = new_figure(2.8 + 0.2 * len("\n".join(names).splitlines()) / columns)
    for ax, loss in zip(figure.subplots(1, len(losses)), losses, strict=True):
        handles = [plots.band(ax, *cell.curve(loss), index) for index, cell in enumerate(cells)]
        ax.set(xscale="log", xlabel="Round", title=wrapped(cells[0].metrics[loss]["label"], 18))
        _logarithmic(ax)
    figure.legend(handles, names, loc="outside lower center", ncols=columns)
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
            figure = new_figure()
            ax = against(figure.subplots(), cells, loss, key)
            ax.set_xlabel(axis)
            _logarithmic(ax)
            title = f"{cells[0].metrics[loss]['label']} against the {axis[:-3].lower()}"
            caption = "Means in the last round with 95% intervals, on a logarithmic axis."
            yield Picture(f"{loss}-by-{axis[-1].lower()}", title, caption, figure, [key])
