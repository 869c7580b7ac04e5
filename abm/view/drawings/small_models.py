"""Cascades, persuasion, stopping, Ulam's game and the sample mean."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from abm.core.streams import uniforms
from abm.results.style import GREY, colour
from abm.view.drawings.base import Frames, course, dots, drawing, over_rounds


@drawing("cascade", take=lambda model: {"signal": model.nature.signal == model.nature.better})
def choices(ax: Axes, setup: Any, frames: Frames) -> None:
    """Each person's signal and choice."""
    (people, signals), (_, choices) = course(frames, "signal"), course(frames, "correct")
    rows, right = np.repeat([1, 0], len(people)), np.hstack([signals, choices]).astype(bool)
    dots(ax, np.tile(people, 2), rows, right, ("The better option", "The worse one"))
    if frames[-1].metrics["in_cascade"]:
        start = frames[-1].metrics["before_cascade"] + 0.5
        ax.axvspan(start, setup.rounds + 0.5, color=GREY, alpha=0.15, lw=0, label="Cascade")
    ax.set(yticks=[0, 1], yticklabels=["Choice", "Signal"], ylim=(-1, 2))
    over_rounds(ax, setup, "What each person is told, and does", "", "Person")


@drawing(
    "persuasion", take=lambda model: {"state": model.nature.state, "action": model.receiver.action}
)
def cases(ax: Axes, setup: Any, frames: Frames) -> None:
    """The receiver's action in each state."""
    (rounds, states), (_, actions) = course(frames, "state"), course(frames, "action")
    count, choices = setup.tables.receiver.shape
    for action, name in enumerate(getattr(setup.game, "actions", None) or range(choices)):
        cases = rounds[actions == action], states[actions == action]
        ax.plot(*cases, "|", ms=10, mew=2, color=colour(action), label=f"Action: {name}")
    names = getattr(setup.game, "states", None) or range(count)
    ax.set_yticks(range(count)[:12], [str(name)[:9] for name in names][:12])
    ax.set_ylim(-0.7, count - 0.3)
    over_rounds(ax, setup, "What the receiver does in each state", "")


def _take_candidates(model: Any) -> dict[str, Any]:
    nature = model.nature
    nature.step()  # the searcher does not look at those whom she would not take
    return {"seen": nature.candidates.quantile(nature.level)}


@drawing("secretary", take=_take_candidates)
def candidates(ax: Axes, setup: Any, frames: Frames) -> None:
    """Each candidate's value, until one is taken."""
    (rounds, values), now = course(frames, "seen"), frames[-1].metrics
    dots(ax, rounds, values, ~(rounds > now["position"]), ("Seen", "Came too late"))
    title = "The candidates"
    if now["position"] > 0:
        ax.plot(now["position"], now["value"], "*", ms=14, color=colour(2), label="Taken")
        title = f"She takes number {now['position']:,.0f}, of rank {now['rank']:,.0f}"
    over_rounds(ax, setup, title, "Value", "Candidate")


def _take_street(model: Any) -> dict[str, Any]:
    spot = model.setup.rounds - model.round
    return {"free": uniforms(model.street.keys, spot) < model.street.free}


@drawing("parking", take=_take_street)
def street(ax: Axes, setup: Any, frames: Frames) -> None:
    """The spots that the driver has passed."""
    rounds, free = course(frames, "free")
    spots, cost = setup.rounds - rounds, frames[-1].metrics["cost"]
    dots(ax, spots, 0 * spots, free, ("Free", "Taken"), "|", 10)
    ax.plot(spots[-1], 0.35, ">", ms=10, color="black", clip_on=False)
    ax.axvline(setup.threshold, color=GREY, lw=1, ls="--", label="She starts to look")
    title = "The street" if np.isnan(cost) else f"She parks {cost:,.0f} from the end"
    title = "She finds no spot" if frames[-1].metrics["failed"] else title
    ax.set(title=title, xlabel="Spots to the destination", yticks=[])
    ax.set(xlim=(setup.rounds, -1), ylim=(-1, 1))


@drawing("ulam")
def possibilities(ax: Axes, setup: Any, frames: Frames) -> None:
    """How many numbers the answers have left."""
    rounds, left = course(frames, "candidates")
    ax.plot(rounds, np.log2(np.maximum(left, 1)), "-o", ms=3, color=colour(0))
    ax.set_ylim(bottom=0)
    over_rounds(ax, setup, f"Numbers still possible: {left[-1]:,.7g}", "Bits", "Question")


@drawing("sample_mean")
def funnel(ax: Axes, setup: Any, frames: Frames) -> None:
    """The running average, within two standard errors of the mean."""
    counts = np.linspace(frames[0].round, setup.rounds, 200)
    reach = 2 * setup.sd / np.sqrt(counts)
    ends = setup.mean - reach, setup.mean + reach
    ax.fill_between(counts, *ends, color=colour(0), alpha=0.15, label="Two standard errors")
    ax.axhline(setup.mean + setup.margin, color=GREY, lw=1, ls="--", label="Mean + margin")
    ax.plot(*course(frames, "average"), "-o", ms=4, markevery=[-1], color=colour(1))
    over_rounds(ax, setup, "The average so far", "Average", "Draws")
