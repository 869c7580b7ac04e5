"""Laying a figure out again for a phone, on which a paper's figure would have tiny text."""

import math
import re
from typing import Any

from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, MaxNLocator

from abm.results.text import wrapped

WIDTH = 4.1  # inches, which makes 9-point text 12 pixels high on a screen of 390
_CHARACTERS = 52  # that fit across it
_LINE = 0.17  # inches


def narrow(figure: Figure) -> None:
    """Stack the panels, wrap the text, and put the legend below. The figure is changed."""
    panels = [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]
    rows, columns, height = _stack(figure, panels)
    named = [ax for ax in panels if isinstance(ax.yaxis.get_major_locator(), FixedLocator)]
    for ax in panels:
        _wrap(ax.title, (_CHARACTERS - 4) // columns)
        _wrap(ax.xaxis.label, (_CHARACTERS - 12 - 8 * (ax in named)) // columns)
        if isinstance(locator := ax.xaxis.get_major_locator(), MaxNLocator):
            locator.set_params(nbins=(4 if ax in named else 5) if columns == 1 else 3)
        elif isinstance(locator, FixedLocator):
            names = ax.get_xticklabels()
            if sum(len(name.get_text()) + 2 for name in names) > (_CHARACTERS - 10) // columns:
                for name in names:
                    name.set(
                        rotation=max(40, name.get_rotation()), ha="right", rotation_mode="anchor"
                    )
    for ax in named:
        labels = [_wrapped(label.get_text(), 23) for label in ax.get_yticklabels()]
        ax.set_yticks(ax.get_yticks(), labels)
        lines = max((label.count("\n") + 1 for label in labels), default=0)
        height = max(height, rows * (1 + (0.05 + 0.15 * lines) * len(labels)))
    figure.set_size_inches(WIDTH, height + _gather_legends(figure, panels))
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


def _gather_legends(figure: Figure, panels: list[Any]) -> float:
    """Make one legend of those that stand outside the axes, and return the height it adds."""
    own = [(ax, ax.get_legend()) for ax in panels if ax.get_legend()]
    outside = [legend for ax, legend in own if not ax.bbox.contains(*_middle(legend))]
    entries: dict[str, Any] = {}
    for legend in [*figure.legends, *outside]:
        texts = (_wrapped(text.get_text(), _CHARACTERS - 6) for text in legend.get_texts())
        entries |= dict(zip(texts, legend.legend_handles, strict=True))
        legend.remove()
    if not entries:
        return 0
    longest = max(len(line) for text in entries for line in text.splitlines())
    columns = max(1, min(len(entries), (_CHARACTERS + 6) // (longest + 8)))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
    return _LINE * sum(text.count("\n") + 1 for text in entries) / columns


def _middle(legend: Any) -> Any:
    return legend.get_window_extent().get_points().mean(axis=0)


def _wrap(text: Text, width: int) -> None:
    text.set_text(_wrapped(text.get_text(), width))


def _wrapped(text: str, width: int) -> str:
    """Mathematics is left as it is."""
    if re.search(r"(?<!\\)\$", text):
        return text
    return wrapped(" ".join(text.split()).replace(r"\$", "$"), width, lines=5)
