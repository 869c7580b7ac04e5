"""What a drawing is, and the one that any model gets."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from abm.core.arrays import Array
from abm.core.setup import Setup
from abm.results.style import COLOURS, Ticks

if TYPE_CHECKING:
    from abm.view.recording import Frame

Frames = Sequence["Frame"]
MOST_DRAWN = 12  # arms, raters or rivals

_drawings: dict[str, "Drawing"] = {}


class Drawing:
    """A subclass names its `model`. This base lists the metrics as they stand.

    The first four things that are drawn with a `label` are named in a legend.
    """

    def __init_subclass__(cls, model: str) -> None:
        _drawings[model] = cls()

    def take(self, model: Any) -> Mapping[str, Any]:
        """What `draw` needs besides the metrics: arrays whose last axis runs over replications."""
        return model.trace()  # type: ignore[no-any-return]

    def state(self, model: Any) -> dict[str, Any]:
        """What a frame keeps of a model that has one replication."""
        return {name: np.array(values)[..., 0] for name, values in self.take(model).items()}

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        """Draw the replication as it is in the last of these frames."""
        ax.set_axis_off()
        ax.set_title(f"After round {frames[-1].round:,}")
        for row, metric in enumerate(setup.metrics()[:8]):
            ax.text(0, 0.95 - row / 8, f"{metric.label}: {frames[-1].metrics[metric.name]:.4g}")

    def metrics(self, setup: Any) -> list[str]:
        """The metrics that are shown at first. With none, the model's first three are."""
        return []


def drawing_for(setup: Setup) -> Drawing:
    """The drawing of a setup's model."""
    return _drawings.get(setup.kind) or Drawing()


def course(frames: Frames, name: str) -> tuple[Array, Array]:
    """The frames' rounds, and one entry of their states or their metrics."""
    values = [frame.state[name] if name in frame.state else frame.metrics[name] for frame in frames]
    return np.array([frame.round for frame in frames]), np.array(values)


def colour(index: int) -> str:
    """The colour of an arm, a rater or a rival."""
    return COLOURS[index % len(COLOURS)]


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
