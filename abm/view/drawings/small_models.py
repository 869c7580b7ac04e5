"""Cascades, persuasion, stopping, Ulam's game and the sample mean."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from abm.core.streams import uniforms
from abm.results.style import GREY, whole_ticks
from abm.view.drawings.base import Drawing, Frames, colour, course, first, over_rounds


def _dots(ax: Axes, x: Any, y: Any, which: Any, labels: tuple[str, str]) -> None:
    """Points in one colour where `which` holds, and in another where it does not."""
    for index, mask in enumerate([which, ~which]):
        ax.plot(x[mask], y[mask], "o", ms=5, color=colour(index), label=labels[index])


class Choices(Drawing, model="cascade"):
    """Each person's signal and choice."""

    def take(self, model: Any) -> dict[str, Any]:
        return {"signal": first(model.nature.signal == model.nature.better)}

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        (people, signals), (_, choices) = course(frames, "signal"), course(frames, "correct")
        rows, right = np.repeat([1, 0], len(people)), np.hstack([signals, choices]).astype(bool)
        _dots(ax, np.tile(people, 2), rows, right, ("The better option", "The worse one"))
        if frames[-1].metrics["in_cascade"]:
            start = frames[-1].metrics["before_cascade"] + 0.5
            ax.axvspan(start, setup.rounds + 0.5, color=GREY, alpha=0.15, lw=0, label="Cascade")
        ax.set(yticks=[0, 1], yticklabels=["Choice", "Signal"], ylim=(-1, 2))
        over_rounds(ax, setup, "What each person is told, and does", "", "Person")


class Cases(Drawing, model="persuasion"):
    """The receiver's action in each state."""

    def take(self, model: Any) -> dict[str, Any]:
        return {"state": first(model.nature.state), "action": first(model.receiver.action)}

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        (rounds, states), (_, actions) = course(frames, "state"), course(frames, "action")
        count, choices = setup.tables.receiver.shape
        for action, name in enumerate(getattr(setup.game, "actions", None) or range(choices)):
            style: dict[str, Any] = {
                "color": colour(action),
                "label": f"Action: {name}" if action < 4 else None,
            }
            ax.plot(
                rounds[actions == action], states[actions == action], "|", ms=10, mew=2, **style
            )
        names = getattr(setup.game, "states", None) or range(count)
        ax.set_yticks(range(count)[:12], [str(name)[:9] for name in names][:12])
        ax.set_ylim(-0.7, count - 0.3)
        over_rounds(ax, setup, "What the receiver does in each state", "")


class Candidates(Drawing, model="secretary"):
    """Each candidate's value, until one is taken."""

    def take(self, model: Any) -> dict[str, Any]:
        nature = model.nature
        nature.step()  # the searcher does not look at those whom she would not take
        return {"seen": first(nature.candidates.worth(nature.level))}

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        (rounds, values), now = course(frames, "seen"), frames[-1].metrics
        _dots(ax, rounds, values, ~(rounds > now["position"]), ("Seen", "Came too late"))
        title = "The candidates"
        if now["position"] > 0:
            ax.plot(now["position"], now["value"], "*", ms=14, color=colour(2), label="Taken")
            title = f"She takes number {now['position']:,.0f}, of rank {now['rank']:,.0f}"
        over_rounds(ax, setup, title, "Value", "Candidate")


class Street(Drawing, model="parking"):
    """The spots that the driver has passed."""

    def take(self, model: Any) -> dict[str, Any]:
        spot = model.setup.rounds - model.round
        return {"free": first(uniforms(model.street.keys, spot) < model.street.free)}

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        rounds, free = course(frames, "free")
        spots, cost = setup.rounds - rounds, frames[-1].metrics["cost"]
        for index, (mask, label) in enumerate([(free, "Free"), (~free, "Taken")]):
            ax.plot(
                spots[mask], 0 * spots[mask], "|", ms=10, mew=2, color=colour(index), label=label
            )
        ax.plot(spots[-1], 0.35, ">", ms=10, color="black", clip_on=False)
        ax.axvline(setup.threshold, color=GREY, lw=1, ls="--", label="She starts to look")
        title = "The street" if np.isnan(cost) else f"She parks {cost:,.0f} from the end"
        title = "She finds no spot" if frames[-1].metrics["failed"] else title
        ax.set(title=title, xlabel="Spots to the destination", yticks=[])
        ax.set(xlim=(setup.rounds, -1), ylim=(-1, 1))
        whole_ticks(ax.xaxis, 5)


class Possibilities(Drawing, model="ulam"):
    """How many numbers the answers have left."""

    def take(self, model: Any) -> dict[str, Any]:
        return {"left": first(model.trace()["candidates"])}

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        rounds, left = course(frames, "left")
        ax.plot(rounds, np.log2(np.maximum(left, 1)), "-o", ms=3, color=colour(0))
        ax.set_ylim(bottom=0)
        over_rounds(ax, setup, f"Numbers still possible: {left[-1]:,.7g}", "Bits", "Question")


class Funnel(Drawing, model="sample_mean"):
    """The running average, within two standard errors of the mean."""

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        counts = np.linspace(frames[0].round, setup.rounds, 200)
        reach = 2 * setup.sd / np.sqrt(counts)
        band: dict[str, Any] = {
            "color": colour(0),
            "alpha": 0.15,
            "lw": 0,
            "label": "Two standard errors",
        }
        ax.fill_between(counts, setup.mean - reach, setup.mean + reach, **band)
        ax.axhline(setup.mean + setup.margin, color=GREY, lw=1, ls="--", label="Mean + margin")
        ax.plot(*course(frames, "average"), "-o", ms=4, markevery=[-1], color=colour(1))
        over_rounds(ax, setup, "The average so far", "Average", "Draws")
