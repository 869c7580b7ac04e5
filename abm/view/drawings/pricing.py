"""The seller's knowledge set in two dimensions, and otherwise her prices beside the values."""

from typing import Any

from matplotlib.axes import Axes

from abm.view.drawings.base import Drawing, Frames, colour, course, dots, over_rounds


class Knowledge(Drawing, model="pricing"):
    """The axes follow the knowledge set as it shrinks."""

    def take(self, model: Any) -> dict[str, Any]:
        offer = model.nature.offer
        return {"value": offer.value, "price": offer.price, "sold": offer.sold, **model.trace()}

    def draw(self, ax: Axes, setup: Any, frames: Frames) -> None:
        if "estimate" in frames[-1].state:
            self._plane(ax, frames)
            return
        (rounds, values), (_, prices) = course(frames, "value"), course(frames, "price")
        sold = course(frames, "sold")[1].astype(bool)
        ax.axhline(0, color="black", lw=1)
        dots(ax, rounds, prices - values, sold, ("Sold", "Not sold"), size=3)
        over_rounds(ax, setup, "The seller's price, less the item's value", "Price − value")

    def _plane(self, ax: Axes, frames: Frames) -> None:
        now = frames[-1].state
        if "outline" in now:
            for frame in frames[-4:-1]:
                ax.fill(*frame.state["outline"].T, fill=False, color=colour(0), alpha=0.25, lw=0.8)
            ax.fill(*now["outline"].T, color=colour(0), alpha=0.3, label="Knowledge set")
        _, path = course(frames[-4 if "outline" in now else -20 :], "estimate")
        ax.plot(*path.T, "-o", color=colour(0), lw=0.8, ms=4, markevery=[-1], label="Estimate")
        ax.plot(*now["theta"], "*", color=colour(1), ms=10, label="True θ")
        ax.set(title="What the seller knows of θ", xlabel="θ₁", ylabel="θ₂")
