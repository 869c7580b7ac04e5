"""How figures look. Sections only label their series: legends and ticks are made here."""

import functools
import re
from collections.abc import Collection, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import collections
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator, LogLocator, MaxNLocator, NullFormatter, ScalarFormatter

from abm.results.text import rewrapped, wrapped

# Okabe and Ito's colours, which people with any common colour blindness tell apart. Their yellow
# is too faint for a line. Dashes differ too, for print in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES: tuple[Any, ...] = ("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (5, 1.2, 1.2, 1.2)))
GREY, INK = "#666666", "#222222"  # for guides, and for exact values
WIDTH = 6.8  # inches: the text width of a paper
_MOST_BESIDE = 8  # entries of a legend

_DRAWN = Line2D, collections.Collection
_LINE = 0.19  # inches that a line of a legend takes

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


def colour(index: int) -> str:
    """The colour of the series with this number."""
    return COLOURS[index % len(COLOURS)]


def line(index: int, **look: Any) -> dict[str, Any]:
    """The colour and dashes of the series with this number, unless `look` says otherwise."""
    return {"color": colour(index), "linestyle": DASHES[index % len(DASHES)]} | look


def new_figure(height: float = 3.4) -> Figure:
    """An empty figure that pyplot does not track."""
    return Figure(figsize=(WIDTH, height), dpi=200, layout=ConstrainedLayoutEngine(hspace=0.06))


def finish(figure: Figure) -> None:
    """Give a figure its ticks and its legend, and make it taller where the legend needs that."""
    for ax in (panels := panels_of(figure)):
        fit_ticks(ax)
    if len(panels) > 1 or _place(_series(panels)) == "below":
        legend_below(figure, 92)
    elif made := legend(panels[0]):
        height = _LINE * sum(text.get_text().count("\n") + 1 for text in made.get_texts())
        figure.set_figheight(max(height, figure.get_figheight()))


def panels_of(figure: Figure) -> list[Axes]:
    """A figure's axes, without any colour bar."""
    return [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]


def _series(panels: Sequence[Axes], skip: Collection[Artist] = ()) -> dict[str, Artist]:
    """What is drawn, by label. Matplotlib's own list leaves out a name that begins with "_"."""
    drawn = [
        each
        for ax in panels
        for each in ax.get_children()
        if isinstance(each, _DRAWN) and each not in skip
    ]
    found = {str(each.get_label()): each for each in drawn}
    found = {k: v for k, v in found.items() if not re.fullmatch(r"_child\d+|_nolegend_|", k)}
    return {
        "simulated" if k == "default" else k: v for k, v in found.items() if [*found] != ["default"]
    }


def _place(series: Collection[str]) -> str:
    return "below" if len(series) > _MOST_BESIDE or any(len(x) > 44 for x in series) else "beside"


def legend(ax: Axes, place: str | bool = True, skip: Collection[Artist] = ()) -> Legend | None:
    """Name the labelled series, but for `skip`, in one of `PLACES` or where that hides nothing."""
    if not place or not (series := _series([ax], skip)):
        return None
    place = _place(series) if place is True else place
    labels = [wrapped(name, 46 if _place(series) == "below" else 24) for name in series]
    inside = {"loc": place, "frameon": True, "edgecolor": "none", "fontsize": 8}
    return ax.legend(series.values(), labels, **_OUTSIDE.get(place, inside))


def legend_below(figure: Figure, characters: int) -> None:
    """One legend under all the panels, in as many columns as fit in so many characters."""
    if series := _series(panels_of(figure)):
        labels = [wrapped(name, 46, 3) for name in series]
        lines = "\n".join(labels).splitlines()
        columns = max(1, min(len(labels), (characters + 6) // (max(map(len, lines)) + 8)))
        figure.legend(series.values(), labels, loc="outside lower center", ncols=columns)
        figure.set_figheight(figure.get_figheight() + _LINE * len(lines) / columns)


def confined(ax: Axes) -> Axes:
    """Fit labels and ticks to axes that the user made, which may be small.

    If they still spill over, and nothing else lays the figure out, its grid is spaced to fit.
    """
    width, height = (72 * pixels / ax.figure.dpi for pixels in ax.get_window_extent().size)
    for axis, length in (ax.xaxis, width), (ax.yaxis, height):
        characters = int(length / 0.55 / float(axis.label.get_fontsize()))
        axis.label.set_text(rewrapped(axis.label.get_text(), characters))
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


class Ticks(MaxNLocator):
    """Round numbers, as many as have room for their labels when the figure is drawn.

    They are whole if `whole` says so, or if the data span a whole number above 1.
    """

    def __init__(self, whole: bool = False) -> None:
        super().__init__(steps=[1, 2, 5, 10])
        self.whole = whole

    def __call__(self) -> Sequence[float]:
        axis: Any = self.axis
        span, room = abs(float(np.diff(axis.get_data_interval())[0])), axis.get_tick_space()
        self.set_params(nbins=8, integer=self.whole or (span > 1 and span.is_integer()))
        if axis.axis_name == "x":  # Matplotlib reckons with labels of five characters
            labels = axis.get_major_formatter().format_ticks(super().__call__())
            room = 5 * room // (3 + max(map(len, labels), default=0))
        self.set_params(nbins=min(max(room, 2), 8))
        return super().__call__()


def digits(value: float, _: Any = None) -> str:
    """A tick's label, such as 10,000."""
    return f"{value:z,.10g}"


def percentage(value: float, _: Any = None) -> str:
    """A share's tick label. Shares are percentages, as in the tables."""
    return f"{digits(100 * value)}%"


def fit_ticks(ax: Axes) -> None:
    """Put plain, round numbers on each axis whose ticks are still Matplotlib's own."""
    for axis in ax.xaxis, ax.yaxis:
        locator, (low, high) = axis.get_major_locator(), sorted(axis.get_view_interval())
        is_log = axis.get_scale() == "log" and 1e-4 < low < high < 1e10
        if type(locator) is AutoLocator:
            axis.set_major_locator(Ticks())
        elif is_log and type(locator) is LogLocator and high < 100 * low:  # too few powers of ten
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        if is_log or type(axis.get_major_formatter()) is ScalarFormatter:
            axis.set_major_formatter(digits)
            axis.set_minor_formatter(NullFormatter())
