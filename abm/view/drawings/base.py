"""What a drawing is, and the one that any model gets."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from abm.core.arrays import Array
from abm.core.setup import Setup
from abm.results.style import Ticks, colour

if TYPE_CHECKING:
    from abm.view.recording import Frame

Frames = Sequence["Frame"]
MOST_DRAWN = 12  # arms, raters or rivals

Draw = Callable[[Axes, Any, Frames], None]


def listing(ax: Axes, setup: Setup, frames: Frames) -> None:
    """The metrics as they stand."""
    ax.set_axis_off()
    ax.set_title(f"After round {frames[-1].round:,}")
    for row, metric in enumerate(setup.metrics()[:8]):
        ax.text(0, 0.95 - row / 8, f"{metric.label}: {frames[-1].metrics[metric.name]:.4g}")


class Drawing(NamedTuple):
    """`draw` shows a replication as it is in the last frame, and the view adds a short legend.

    `take` gives a frame's state: arrays whose last axis runs over replications. `metrics` gives
    those that are shown at first, by default the model's first three.
    """

    draw: Draw = listing
    take: Callable[[Any], Mapping[str, Any]] = lambda model: model.trace()
    metrics: Callable[[Any], Sequence[str]] = lambda setup: ()


DRAWINGS = defaultdict[str, Drawing](Drawing)


def drawing(model: str, **fields: Any) -> Callable[[Draw], Drawing]:
    """Register a function as the `draw` of a model's `Drawing`."""
    return lambda draw: DRAWINGS.setdefault(model, Drawing(draw, **fields))


def course(frames: Frames, name: str) -> tuple[Array, Array]:
    """The frames' rounds, and one entry of their states or their metrics."""
    values = [frame.state[name] if name in frame.state else frame.metrics[name] for frame in frames]
    return np.array([frame.round for frame in frames]), np.array(values)


def dots(
    ax: Axes, x: Any, y: Any, which: Any, labels: Sequence[str], mark: str = "o", size: int = 5
) -> None:
    """Points in one colour where `which` holds, and in another where it does not."""
    for index, mask in enumerate([which, ~which]):
        ax.plot(x[mask], y[mask], mark, ms=size, color=colour(index), label=labels[index])


def over_rounds(ax: Axes, setup: Setup, title: str, ylabel: str, xlabel: str = "Round") -> None:
    """Label a drawing whose axis runs over all the rounds."""
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel, xlim=(0, setup.rounds + 0.5))
    ax.xaxis.set_major_locator(Ticks(whole=True))
