"""The view's figures, as PNG images."""

import contextlib
import io
import threading
from collections.abc import Iterator
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imsave

from abm.core.setup import Metric
from abm.results.style import COLOURS, fit_ticks, styled
from abm.view.drawings.base import DRAWINGS
from abm.view.recording import Recording

_drawing = threading.Lock()  # Matplotlib's settings are global


@contextlib.contextmanager
def _drawn_on(canvas: Any) -> Iterator[Axes]:
    """Margins are fixed: that is twice as quick, and the axes hold still as the frames go by."""
    with _drawing, styled(), matplotlib.rc_context({"text.parse_math": False}):
        yield (ax := canvas.figure.add_axes((0.16, 0.15, 0.77, 0.68)))
        fit_ticks(ax)
        handles, labels = ax.get_legend_handles_labels()
        if handles:
            spacing = {"ncols": 4, "columnspacing": 1, "handlelength": 1.2, "fontsize": 8}
            ax.legend(
                handles[:4], labels[:4], loc="lower left", bbox_to_anchor=(-0.02, 0.99), **spacing
            )
        ax.figure.text(0.02, 0.95, ax.get_title(), fontsize=10, fontweight="bold", va="center")
        ax.set_title("", y=1)  # with a place given, Matplotlib does not search for one
        canvas.draw()


def _canvas() -> Any:
    return FigureCanvasAgg(Figure((4.6, 3.1), dpi=130))


def _png(canvas: Any) -> bytes:
    buffer, pixels = io.BytesIO(), np.asarray(canvas.buffer_rgba())
    imsave(buffer, pixels, format="png", pil_kwargs={"compress_level": 1})
    return buffer.getvalue()


def world(recording: Recording, shown: int) -> bytes:
    """The model's own drawing of the first replication, after so many frames."""
    with _drawn_on(canvas := _canvas()) as ax:
        DRAWINGS[recording.setup.kind].draw(ax, recording.setup, recording.frames[:shown])
    return _png(canvas)


class Curve:
    """A metric's whole course over many replications, on which the first one's is drawn so far."""

    def __init__(self, recording: Recording, metric: Metric) -> None:
        frames, last = recording.frames, recording.setup.rounds
        if recording.filmed and last > 10 * len(recording.rounds):  # `rounds` may only be a cap
            last = min(last, 2 * frames[-1].round)
        self._points = np.array([(frame.round, frame.metrics[metric.name]) for frame in frames])
        self._canvas = _canvas()
        with _drawn_on(self._canvas) as ax:
            (self._line,) = ax.plot(*self._points.T, "-o", ms=4, label="This replication")
            self._line.set(color=COLOURS[1], markevery=[-1], clip_on=False)
            if metric.scale == "binary":  # a line from 0 to 1 and back would hide the mean
                self._line.set(linestyle="none", markevery=None, markersize=2.5)
            if recording.spreads:
                mean, low, high = recording.spreads[metric.name]
                label = f"Mean of {recording.replications:,}"
                ax.plot(recording.rounds, mean, color=COLOURS[0], label=label)
                if metric.scale != "binary":
                    band = ax.fill_between(recording.rounds, low, high, label="Middle 80% of them")
                    band.set(color=COLOURS[0], alpha=0.15, linewidth=0)
            ax.set(title=metric.label, xlabel="Round", xlim=(0, last))
            self._line.set_animated(True)  # which leaves it out of the background
        self._background = self._canvas.copy_from_bbox(self._canvas.figure.bbox)

    def image(self, shown: int) -> bytes:
        """The figure after so many frames."""
        with _drawing:
            self._canvas.restore_region(self._background)
            self._line.set_data(*self._points[:shown].T)
            self._canvas.figure.draw_artist(self._line)
            return _png(self._canvas)
