"""The arms' observed means, day by day, and the decision."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from abm.view.drawings.base import MOST_DRAWN, Drawing, Frames, colour, course, over_rounds


class ObservedMeans(Drawing, model="experiment"):
    """Dashed lines are the true means."""

    def take(self, model: Any) -> dict[str, Any]:
        sums, trial = model.experimenter.complete, model.experimenter.trial
        visitors = np.where(sums.visitors > 0, sums.visitors, np.nan)
        values = {"observed": sums.totals / visitors, "true": model.nature.truth.means}
        return values | {"decided": trial.decided, "shipped": trial.shipped}

    def metrics(self, setup: Any) -> list[str]:
        return ["shipped", "lift", "regret"]

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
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
