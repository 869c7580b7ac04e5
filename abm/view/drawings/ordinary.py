"""The agents of any Mesa model, where they have places."""

import itertools
from collections import Counter, defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from abm.view.drawings.base import Drawing, Frames, colour

_MOST_AGENTS = 5000


class Agents(Drawing, model="mesa"):
    """A dot for each place in the plane that agents of a type are at, larger for more of them."""

    def state(self, model: Any) -> dict[str, Any]:
        places: dict[str, Counter[tuple[float, ...]]] = defaultdict(Counter)
        for agent in itertools.islice(model.replication.model.agents, _MOST_AGENTS):
            on_grid = getattr(getattr(agent, "cell", None), "coordinate", None)
            for place in (on_grid, getattr(agent, "pos", None), getattr(agent, "position", None)):
                if isinstance(place, tuple | np.ndarray) and len(place) == 2:
                    places[type(agent).__name__][tuple(place)] += 1
                    break
        return dict(places)

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        if not (places := frames[-1].state):
            super().draw(ax, setup, frames)
            return
        kinds = list(dict.fromkeys(name for frame in frames for name in frame.state))
        dot = min(30, 3000 / max(map(len, frames[0].state.values()), default=1))
        for name in sorted(places, key=lambda name: -len(places[name])):
            sizes = dot * np.minimum(list(places[name].values()), 6)
            (xs, ys), own = np.array(list(places[name])).T, colour(kinds.index(name))
            ax.scatter(xs, ys, sizes, own, alpha=0.7, lw=0, label=name[:16])
        ax.set(title="The agents", aspect="equal")
        ax.grid(False)
