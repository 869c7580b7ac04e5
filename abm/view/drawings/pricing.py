"""The seller's knowledge set in two dimensions, and otherwise her prices beside the values."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from abm.view.drawings.base import Drawing, Frames, colour, course, first, over_rounds


class Knowledge(Drawing, model="pricing"):
    """The axes follow the knowledge set as it shrinks."""

    def take(self, model: Any) -> dict[str, Any]:
        offer = model.nature.offer
        latest = {"value": offer.value, "price": offer.price, "sold": offer.sold}
        return {name: first(values) for name, values in {**latest, **model.trace()}.items()}

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        if "estimate" in frames[-1].state:
            self._plane(ax, frames)
            return
        (rounds, values), (_, prices) = course(frames, "value"), course(frames, "price")
        sold = course(frames, "sold")[1].astype(bool)
        ax.axhline(0, color="black", lw=1)
        for which, index, label in ((sold, 2, "Sold"), (~sold, 1, "Not sold")):
            ax.plot(
                rounds[which], (prices - values)[which], "o", ms=3, color=colour(index), label=label
            )
        over_rounds(ax, setup, "The seller's price, less the item's value", "Price − value")

    def _plane(self, ax: Axes, frames: Frames) -> None:
        now = frames[-1].state
        if "outline" in now:
            for frame in frames[-4:-1]:
                ax.fill(*frame.state["outline"].T, fill=False, color=colour(0), alpha=0.25, lw=0.8)
            ax.fill(*now["outline"].T, color=colour(0), alpha=0.3, label="Knowledge set")
        path = np.array(
            [frame.state["estimate"] for frame in frames[-4 if "outline" in now else -20 :]]
        )
        ax.plot(*path.T, "-o", color=colour(0), lw=0.8, ms=4, markevery=[-1], label="Estimate")
        ax.plot(*now["theta"], "*", color=colour(1), ms=10, label="True θ")
        ax.set(title="What the seller knows of θ", xlabel="θ₁", ylabel="θ₂")
        ax.locator_params(nbins=4)
