"""Where the learner has been."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from abm.view.drawings.base import Drawing, Frames, colour


class Visits(Drawing, model="mdp"):
    """The steps spent in each state, on the map if there is one."""

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        if (visits := frames[-1].state.get("visits")) is None:
            super().draw(ax, setup, frames)
        elif rows := setup.environment.facts().get("grid"):
            grid = np.array([list(row) for row in rows])
            image = np.full(grid.shape, np.nan)
            image[grid != "#"] = visits
            ax.imshow(image, cmap="Blues", norm=PowerNorm(0.5, 0, 1.5 * visits.max()))
            for row, column in np.argwhere(~np.isin(grid, list(".F")))[:200]:
                ax.text(column, row, grid[row, column], ha="center", va="center")
            ax.set(title="Steps in each square: the darker, the more", xticks=[], yticks=[])
        else:
            ax.stairs(visits, np.arange(len(visits) + 1) - 0.5, fill=True, color=colour(0))
            ax.set(title="Where the learner has been", xlabel="State", ylabel="Steps")
