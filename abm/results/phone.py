"""Laying a figure out again for a phone, on which a paper's figure would have tiny text."""

import math
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from abm.results.style import legend_below, panels_of
from abm.results.text import rewrapped

WIDTH = 4.1  # inches, which makes 9-point text 12 pixels high on a screen of 390
_CHARACTERS = 52  # that fit across it


def narrow(figure: Figure) -> None:
    """Stack the panels, wrap the text, and put the legend below. The figure is changed."""
    for old in filter(None, [*figure.legends, *(ax.get_legend() for ax in figure.axes)]):
        old.remove()
    rows, columns, height = _stack(figure, panels := panels_of(figure))
    named = [ax for ax in panels if isinstance(ax.yaxis.get_major_locator(), FixedLocator)]
    for ax in panels:
        ax.set_title(rewrapped(ax.get_title(), (_CHARACTERS - 4) // columns))
        ax.set_xlabel(rewrapped(ax.get_xlabel(), (_CHARACTERS - 12 - 8 * (ax in named)) // columns))
        names = (
            ax.get_xticklabels() if isinstance(ax.xaxis.get_major_locator(), FixedLocator) else []
        )
        if sum(len(name.get_text()) + 2 for name in names) > (_CHARACTERS - 10) // columns:
            for name in names:
                name.set(rotation=max(40, name.get_rotation()), ha="right", rotation_mode="anchor")
    for ax in named:
        labels = [rewrapped(label.get_text(), 23) for label in ax.get_yticklabels()]
        ax.set_yticks(ax.get_yticks(), labels)
        lines = max((label.count("\n") + 1 for label in labels), default=0)
        height = max(height, rows * (1 + (0.05 + 0.15 * lines) * len(labels)))
    figure.set_size_inches(WIDTH, height)
    legend_below(figure, _CHARACTERS)
    figure.set_layout_engine("constrained", h_pad=0.07)


def _stack(figure: Figure, panels: list[Any]) -> tuple[int, int, float]:
    """Put the panels in fewer columns. Return the rows, the columns and the height in inches."""
    rows, before = panels[0].get_subplotspec().get_geometry()[:2]
    height = figure.get_figheight()
    if before == 1:
        return rows, 1, height
    titles = [(ax.get_xlabel(), ax.get_ylabel()) for ax in panels]
    distinct = {across for across, _ in titles if across}
    columns = 1 if before == 2 or len(panels) <= 3 else 2
    grid = figure.add_gridspec(math.ceil(len(panels) / columns), columns)
    for index, ax in enumerate(panels):
        ax.set_subplotspec(grid[index])
        across = titles[index][0] if len(distinct) > 1 else ""
        if len(distinct) == 1 and index + columns >= len(panels):
            across = min(distinct)
        up = titles[index][1] or titles[index - index % before][1]
        ax.set(xlabel=across, ylabel="" if index % columns else up)
        ax.tick_params(labelbottom=True, labelleft=True)
    return grid.nrows, columns, grid.nrows * min(height / rows, 2.8)
