"""Several agents side by side: raters, rivals, or those of any Mesa model."""

import itertools
from collections import Counter, defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from abm.results.style import COLOURS, GREY, colour
from abm.view.drawings.base import MOST_DRAWN, Frames, course, drawing, listing, over_rounds

_KINDS = ("Truthful", "Relabels", "Ignores her signal", "Other")
_MOST_AGENTS = 5000


def _take_strategies(model: Any) -> dict[str, Any]:
    maps = model.accounts.strategies[:MOST_DRAWN, ..., 0]
    labels, used = maps.shape[1], np.array([len(set(each)) for each in maps])
    truthful = (maps == np.arange(labels)).all(axis=1)
    return {"kinds": np.select([truthful, used == labels, used == 1], [0, 1, 2], 3)[:, None]}


@drawing(
    "peer_prediction",
    take=_take_strategies,
    metrics=lambda setup: ["truthful", "payment", "accuracy"],
)
def strategies(ax: Axes, setup: Any, frames: Frames) -> None:
    """A row for each rater, coloured by the kind of map from signals to reports that she plays."""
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


def _each(frames: Frames, metric: str) -> list[str]:
    """The metrics of this name that each agent has."""
    names = (f"{metric}_{index}" for index in range(MOST_DRAWN))
    return [name for name in names if name in frames[-1].metrics]


@drawing("oligopoly", metrics=lambda setup: ["price", "profit_gain", "converged"])
def prices(ax: Axes, setup: Any, frames: Frames) -> None:
    """Each seller's price, between the Nash price and the monopoly price."""
    for index, name in enumerate(_each(frames, "price")):
        label = f"Seller {index}"
        ax.plot(*course(frames, name), "-o", ms=3, lw=1, color=colour(index), label=label)
    for name, outcome in (("Nash", setup.game.nash), ("Monopoly", setup.game.monopoly)):
        ax.axhline(price := outcome.prices.mean(), color=GREY, lw=1, ls="--")
        ax.text(0.99, price, name, transform=ax.get_yaxis_transform(), ha="right", va="bottom")
    ax.set(title="The sellers' prices", xlabel="Round", ylabel="Price")
    ax.set_xlim(0, min(setup.rounds, max(10 * frames[0].round, 1.3 * frames[-1].round)))


@drawing("competition")
def shares(ax: Axes, setup: Any, frames: Frames) -> None:
    """Each platform's share of the customers who came since the frame before."""
    names = _each(frames, "share")
    rounds = np.array([0, *(frame.round for frame in frames)])
    served = np.array([[0, *course(frames, name)[1]] for name in names]) * rounds
    shares = np.diff(served) / np.diff(rounds)
    labels = [f"Platform {index}" for index in range(len(names))]
    ax.stackplot(rounds, np.c_[shares[:, 0], shares], colors=COLOURS, labels=labels, step="pre")
    ax.set_ylim(0, 1)
    over_rounds(ax, setup, "Where the new customers go", "Share")


def _take_agents(model: Any) -> dict[str, Any]:
    places: dict[str, Counter[tuple[float, ...]]] = defaultdict(Counter)
    for agent in itertools.islice(model.replication.model.agents, _MOST_AGENTS):
        on_grid = getattr(getattr(agent, "cell", None), "coordinate", None)
        for place in (on_grid, getattr(agent, "pos", None), getattr(agent, "position", None)):
            if isinstance(place, tuple | np.ndarray) and len(place) == 2:
                places[type(agent).__name__][tuple(place)] += 1
                break
    return {k: np.c_[[*each], [*each.values()]][..., None] for k, each in places.items()}


@drawing("mesa", take=_take_agents)
def agents(ax: Axes, setup: Any, frames: Frames) -> None:
    """A dot for each place in the plane that agents of a type are at, larger for more of them."""
    if not (places := frames[-1].state):
        listing(ax, setup, frames)
        return
    kinds = list(dict.fromkeys(name for frame in frames for name in frame.state))
    dot = min(30, 3000 / max(map(len, frames[0].state.values()), default=1))
    for name in sorted(places, key=lambda name: -len(places[name])):
        (xs, ys, counts), own = places[name].T, colour(kinds.index(name))
        ax.scatter(xs, ys, dot * np.minimum(counts, 6), own, alpha=0.7, lw=0, label=name[:16])
    ax.set(title="The agents", aspect="equal")
    ax.grid(False)
