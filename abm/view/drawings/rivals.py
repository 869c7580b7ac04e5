"""Rivals' prices and shares."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from abm.results.style import COLOURS, GREY
from abm.view.drawings.base import MOST_DRAWN, Drawing, Frames, colour, course, over_rounds


def _each(frames: Frames, metric: str) -> list[str]:
    """The metrics of this name that each agent has."""
    names = (f"{metric}_{index}" for index in range(MOST_DRAWN))
    return [name for name in names if name in frames[-1].metrics]


class Prices(Drawing, model="oligopoly"):
    """Each seller's price, between the Nash price and the monopoly price."""

    def metrics(self, setup: Any) -> list[str]:
        return ["price", "profit_gain", "converged"]

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        for index, name in enumerate(_each(frames, "price")):
            label = f"Seller {index}"
            ax.plot(*course(frames, name), "-o", ms=3, lw=1, color=colour(index), label=label)
        for name, outcome in (("Nash", setup.game.nash), ("Monopoly", setup.game.monopoly)):
            ax.axhline(price := outcome.prices.mean(), color=GREY, lw=1, ls="--")
            ax.text(0.99, price, name, transform=ax.get_yaxis_transform(), ha="right", va="bottom")
        ax.set(title="The sellers' prices", xlabel="Round", ylabel="Price")
        ax.set_xlim(0, min(setup.rounds, max(10 * frames[0].round, 1.3 * frames[-1].round)))


class Shares(Drawing, model="competition"):
    """Each platform's share of the customers who came since the frame before."""

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        names = _each(frames, "share")
        rounds = np.array([0, *(frame.round for frame in frames)])
        served = np.array([[0, *course(frames, name)[1]] for name in names]) * rounds
        shares = np.diff(served) / np.diff(rounds)
        labels = [f"Platform {index}" for index in range(len(names))]
        ax.stackplot(rounds, np.c_[shares[:, 0], shares], colors=COLOURS, labels=labels, step="pre")
        ax.set_ylim(0, 1)
        over_rounds(ax, setup, "Where the new customers go", "Share")
