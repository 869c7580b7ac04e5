"""What the pulls so far say of each arm, and how often consumers have refused."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import stats

from abm.core.words import counted
from abm.view.drawings.base import MOST_DRAWN, Drawing, Frames, colour


class Posteriors(Drawing, model="bandit"):
    """Each arm's posterior from a flat prior, whatever the planner itself believes."""

    def metrics(self, setup: Any) -> list[str]:
        return ["regret", "best_arm", "reward" if setup.consumer.kind == "obedient" else "followed"]

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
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
