"""How figures look."""

import functools
from collections.abc import Sequence
from typing import Any
from unittest import mock

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.legend import Legend
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from abm.results.text import wrapped

# Okabe and Ito's colours, which people with any common colour blindness tell apart. Their yellow
# is too faint for a line. Dashes differ too, for print in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES: tuple[Any, ...] = ("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (5, 1.2, 1.2, 1.2)))
GREY, INK = "#666666", "#222222"  # for guides, and for exact values
MOST_BESIDE = 8  # entries of a legend
WIDTH = 6.8  # inches: the text width of a paper

_OUTSIDE: dict[str, dict[str, Any]] = {
    "beside": {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0},
    "below": {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4.5, "ncols": 2},
}
PLACES = (*_OUTSIDE, *Legend.codes)  # for a legend

# Fonts for Chinese, Japanese and Korean, which Matplotlib's own lacks: macOS, Windows, then Linux.
_EAST_ASIAN = (
    *("Arial Unicode MS", "Hiragino Sans", "Hiragino Sans GB", "PingFang SC"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "IPAexGothic", "IPAGothic", "NanumGothic"),
    *("Droid Sans Fallback", "Noto Sans CJK JP", "Noto Sans CJK SC", "Source Han Sans"),
)

_SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.usetex": False,
}


@functools.cache
def _fallback_fonts() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return [name for name in _EAST_ASIAN if name in installed]


def styled() -> Any:
    """A context in which figures get our look; the caller's settings come back after it."""
    family = [*mpl.rcParams["font.family"], *_fallback_fonts()]
    return mpl.rc_context({**_SETTINGS, "font.family": family})


def lean_fonts() -> Any:
    """A context in which PDFs embed fonts without their layout tables, which no viewer reads.

    Cutting those down takes a sixth of a report's time, and Matplotlib has no setting for it.
    """
    from fontTools.subset import Options

    dropped = [*Options().drop_tables, "GSUB", "GPOS", "GDEF", "MATH"]
    return mock.patch.object(Options, "_drop_tables_default", dropped, create=True)


def line(index: int) -> dict[str, Any]:
    """The colour and dashes of the series with this number."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def new_figure(height: float = 3.4) -> Figure:
    """An empty figure that pyplot does not track."""
    return Figure(figsize=(WIDTH, height), dpi=200, layout=ConstrainedLayoutEngine(hspace=0.06))


def legend(ax: Axes, handles: Sequence[Artist | tuple[Artist, ...]], names: Sequence[str]) -> None:
    """A legend where it hides nothing: beside the axes or, if it is long, below them."""
    if list(names) == ["default"]:
        return
    beside = len(names) <= MOST_BESIDE and max(map(len, names), default=0) <= 2 * 22
    labels = [wrapped("simulated" if n == "default" else n, 24 if beside else 46) for n in names]
    ax.legend(handles, labels, **_OUTSIDE["beside" if beside else "below"])


def move_legend(ax: Axes, place: str | bool) -> None:
    """Put the legend in one of `PLACES`, or else remove it."""
    if (old := ax.get_legend()) is None:
        return
    old.remove()
    if isinstance(place, str):
        inside = {"loc": place, "frameon": True, "edgecolor": "none", "fontsize": 8}
        labels = [text.get_text() for text in old.get_texts()]
        ax.legend(old.legend_handles, labels, **_OUTSIDE.get(place, inside))  # type: ignore[arg-type]


def confined(ax: Axes) -> Axes:
    """Fit labels and ticks to axes that the user made, which may be small.

    If they still spill over, and nothing else lays the figure out, its grid is spaced to fit.
    """
    width, height = (72 * pixels / ax.figure.dpi for pixels in ax.get_window_extent().size)
    for axis, length in (ax.xaxis, width), (ax.yaxis, height):
        text = axis.label.get_text().replace(r"\$", "$")
        axis.label.set_text(wrapped(text, int(length / 0.55 / float(axis.label.get_fontsize())), 3))
    if isinstance(locator := ax.xaxis.get_major_locator(), MaxNLocator):
        locator.set_params(nbins=int(min(6, max(2, width / 50))))
    for label in ax.xaxis.label, ax.yaxis.label, *ax.get_xticklabels(), *ax.get_yticklabels():
        label.set_fontfamily([*label.get_fontfamily(), *_fallback_fonts()])
    figure, needed = ax.figure.figure, ax.get_tightbbox() or ax.bbox
    neighbours = [other for other in figure.axes if not other.bbox.overlaps(ax.bbox)]
    outside = figure.bbox.padded(1).count_contains(needed.corners()) < 4
    spills = outside or any(needed.overlaps(other.bbox) for other in neighbours)
    in_grid = all(each.get_subplotspec() for each in figure.axes)
    if spills and in_grid and figure.get_layout_engine() is None:
        TightLayoutEngine().execute(figure)
    return ax


def grouped_digits() -> FuncFormatter:
    """Tick labels such as 10,000."""
    return FuncFormatter(lambda value, _: f"{value:z,.10g}")


def tick_labels(scale: str) -> FuncFormatter:
    """Tick labels for a metric of this scale. Shares are percentages, as in the tables."""
    if scale == "real":
        return grouped_digits()
    return FuncFormatter(lambda value, _: f"{100 * value:z.10g}%")


def whole_ticks(axis: Axis, most: int = 8) -> None:
    """Ticks at round whole numbers, with at `most` so many steps between them."""
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=True))
    axis.set_major_formatter(grouped_digits())


def log_ticks(axis: Axis, span: float) -> None:
    """Plain numbers on a logarithmic axis whose highest value is `span` times its lowest."""
    axis.set_major_formatter(grouped_digits())
    if span < 100:  # too few powers of ten to read the axis by
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_minor_formatter(NullFormatter())
