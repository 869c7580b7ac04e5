"""What a lone learner has seen so far: arms, states or sales."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from scipy import stats

from abm.core.words import counted
from abm.results.style import colour
from abm.view.drawings.base import MOST_DRAWN, Frames, course, dots, drawing, listing, over_rounds


def _bandit_metrics(setup: Any) -> list[str]:
    return ["regret", "best_arm", "reward" if setup.consumer.kind == "obedient" else "followed"]


@drawing("bandit", metrics=_bandit_metrics)
def posteriors(ax: Axes, setup: Any, frames: Frames) -> None:
    """Each arm's posterior from a flat prior, whatever the planner itself believes."""
    now, problem = frames[-1], setup.problem
    arms = np.sort(np.argsort(-now.state["pulls"], kind="stable")[:MOST_DRAWN])
    pulls, totals, means = (now.state[name][arms] for name in ("pulls", "totals", "means"))
    seen, counts = totals / np.maximum(pulls, 1), np.maximum(pulls, 1)
    if problem.law == "bernoulli":
        posteriors = stats.beta(1 + totals[:, None], 1 + (pulls - totals)[:, None])
    else:
        sds = np.sqrt(np.array(problem.variances)[arms]) if problem.variances else problem.sd
        width = problem.high - problem.low if problem.law == "bounded" else 0
        sds = sds if np.any(sds) else np.nan_to_num(width / 2, posinf=1) or 1e-3
        posteriors = stats.norm(seen[:, None], (sds / np.sqrt(counts))[:, None])
    low, high = posteriors.ppf([0.001, 0.999]).T
    values = np.linspace(low, high, 60, axis=1)
    densities = posteriors.pdf(values)
    for row, (xs, density) in enumerate(zip(values, densities, strict=True)):
        if pulls[row] or problem.law == "bernoulli":
            top = row - 0.8 * density / density.max()
            ax.fill_between(xs, row, top, color=colour(row), alpha=0.6, lw=0)
    rows, steady = np.arange(len(arms)), not (problem.moving or problem.dimension)
    label = "True mean" if steady else "True mean in this round; the posterior pools all rounds"
    ax.vlines(means, rows - 0.8, rows, color="black", lw=1.5, label=label)
    names = [str(problem.names[arm])[:8] if problem.names else f"Arm {arm}" for arm in arms]
    ax.set_yticks(rows - 0.4, names)
    edge = ax.get_yaxis_transform()
    for row, count in enumerate(pulls):
        ax.text(1, row - 0.45, counted(int(count), "pull"), size=8, ha="right", transform=edge)
    refused = round((1 - now.metrics["followed"]) * now.round)
    refusals = f"; {refused:,} of {now.round:,} refused" * (setup.consumer.kind != "obedient")
    ax.set(title=f"Posteriors from a flat prior{refusals}", xlabel="Mean reward")
    ax.set_ylim(len(arms) - 0.9, -1)
    left, right = ax.get_xlim()
    ax.set_xlim(left, right + 0.25 * (right - left))  # room for the counts
    ax.grid(False, axis="y")


def _take_observed_means(model: Any) -> dict[str, Any]:
    sums, trial = model.experimenter.complete, model.experimenter.trial
    visitors = np.where(sums.visitors > 0, sums.visitors, np.nan)
    values = {"observed": sums.totals / visitors, "true": model.nature.truth.means}
    return values | {"decided": trial.decided, "shipped": trial.shipped}


@drawing(
    "experiment", take=_take_observed_means, metrics=lambda setup: ["shipped", "lift", "regret"]
)
def observed_means(ax: Axes, setup: Any, frames: Frames) -> None:
    """Dashed lines are the true means."""
    (days, observed), now = course(frames, "observed"), frames[-1].state
    names = ["Control", *(f"Arm {arm}" for arm in range(1, len(now["true"])))]
    during = days <= (now["decided"] or setup.rounds)
    for arm, name in enumerate(names[:MOST_DRAWN]):
        ax.plot(days[during], observed[during, arm], "-o", ms=2, color=colour(arm), label=name)
        ax.axhline(now["true"][arm], color=colour(arm), lw=0.8, ls=(4 * arm, (4, 4)))
    title = "Observed means, and the true ones dashed"
    if day := int(now["decided"]):
        ax.axvline(day, color="black", lw=1)
        title = f"On day {day}, {names[now['shipped']].lower()} is shipped"
    over_rounds(ax, setup, title, "Mean for a visitor", "Day")


@drawing("mdp")
def visits(ax: Axes, setup: Any, frames: Frames) -> None:
    """The steps spent in each state, on the map if there is one."""
    if (visits := frames[-1].state.get("visits")) is None:
        listing(ax, setup, frames)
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


def _take_knowledge(model: Any) -> dict[str, Any]:
    offer = model.nature.offer
    return {"value": offer.value, "price": offer.price, "sold": offer.sold, **model.trace()}


@drawing("pricing", take=_take_knowledge)
def knowledge(ax: Axes, setup: Any, frames: Frames) -> None:
    """The axes follow the knowledge set as it shrinks."""
    if "estimate" in frames[-1].state:
        _plane(ax, frames)
        return
    (rounds, values), (_, prices) = course(frames, "value"), course(frames, "price")
    sold = course(frames, "sold")[1].astype(bool)
    ax.axhline(0, color="black", lw=1)
    dots(ax, rounds, prices - values, sold, ("Sold", "Not sold"), size=3)
    over_rounds(ax, setup, "The seller's price, less the item's value", "Price − value")


def _plane(ax: Axes, frames: Frames) -> None:
    now = frames[-1].state
    if "outline" in now:
        for frame in frames[-4:-1]:
            ax.fill(*frame.state["outline"].T, fill=False, color=colour(0), alpha=0.25, lw=0.8)
        ax.fill(*now["outline"].T, color=colour(0), alpha=0.3, label="Knowledge set")
    _, path = course(frames[-4 if "outline" in now else -20 :], "estimate")
    ax.plot(*path.T, "-o", color=colour(0), lw=0.8, ms=4, markevery=[-1], label="Estimate")
    ax.plot(*now["theta"], "*", color=colour(1), ms=10, label="True θ")
    ax.set(title="What the seller knows of θ", xlabel="θ₁", ylabel="θ₂")
