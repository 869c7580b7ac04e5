"""The raters' strategies as they change."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from abm.view.drawings.base import MOST_DRAWN, Drawing, Frames, colour, course, over_rounds

_KINDS = ("Truthful", "Relabels", "Ignores her signal", "Other")


class Strategies(Drawing, model="peer_prediction"):
    """A row for each rater, coloured by the kind of map from signals to reports that she plays."""

    def state(self, model: Any) -> dict[str, Any]:
        maps = model.accounts.strategies[:MOST_DRAWN, ..., 0]
        labels, used = maps.shape[1], np.array([len(set(each)) for each in maps])
        truthful = (maps == np.arange(labels)).all(axis=1)
        return {"kinds": np.select([truthful, used == labels, used == 1], [0, 1, 2], 3)}

    def metrics(self, setup: Any) -> list[str]:
        return ["truthful", "payment", "accuracy"]

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        rounds, kinds = course(frames, "kinds")
        raters, colours = kinds.shape[1], [colour(index) for index in (0, 1, 4, 3)]
        edges = [0, *rounds], np.arange(raters + 1) - 0.5
        ax.pcolormesh(*edges, kinds.T, cmap=ListedColormap(colours), vmin=-0.5, vmax=3.5)
        ax.hlines(edges[1], 0, setup.rounds, color="white", lw=3)
        for name, each in zip(_KINDS, colours, strict=True):
            ax.fill([], [], color=each, label=name)
        ax.set(yticks=range(raters), ylim=(raters - 0.5, -0.5))
        ax.grid(False)
        over_rounds(ax, setup, "Each rater's strategy", "Rater")
