"""Which seller does best. Losses lie far apart, so they are drawn on logarithmic axes."""

import numpy as np
from matplotlib.axes import Axes

from abm.facts.pricing import PricingFacts
from abm.results import Cells, plots
from abm.results.answers import compared
from abm.results.blocks import Blocks, Opening, Picture, opening, section
from abm.results.sweep import against
from abm.results.text import number

LOSSES = ("regret", "absolute_loss", "ball_loss")
_KEYS = {"buyer.budget": "Budget of lies, C", "market.dimension": "Dimension, d"}


@opening(
    "pricing",
    lowest=["regret", "absolute_loss", "ball_loss", "lost_revenue", "seller_loss"],
    highest=["revenue"],
)
def begin(cells: Cells) -> Opening:
    """Which seller earns most, or else guesses best."""
    setup = (
        f"A seller prices {cells.setting('rounds')} items from their features, for "
        f"{cells.setting('buyer.kind')} buyers, and sees only whether each one sells."
    )
    if any("curve:absolute_loss" in cell.sections for cell in cells):
        question = "How closely do sellers learn what items are worth?"
        return Opening(question, setup, compared(cells, "absolute_loss"), "losses")
    question = "How much of the items' value does a seller earn?"
    singles = [cell.read(PricingFacts)["market"].get("single_price") for cell in cells]
    if (single := singles[0]) and all(each == single for each in singles):
        best = (
            f" For rational buyers the best single price, {number(single['price'])}, earns "
            f"{single['share']:.1%} of the value."
        )
        return Opening(question, setup, compared(cells, "revenue") + best, "earnings")
    metric = "lost_revenue" if any("curve:lost_revenue" in c.sections for c in cells) else "regret"
    return Opening(question, setup, compared(cells, metric), metric)


def _losses(cells: Cells) -> list[str]:
    return [loss for loss in LOSSES if all(loss in cell.metrics for cell in cells)]


def _logarithmic(ax: Axes) -> None:
    """Fit the axis to the means: an interval may reach below 0."""
    means = [y for line in ax.lines for y in np.asarray(line.get_ydata()) if y > 0]
    if means:
        ax.set(ylim=(min(means) / 1.5, max(means) * 1.5), yscale="log")


@section("pricing.losses")
def over_time(cells: Cells) -> Blocks:
    """Each loss over the rounds."""
    losses = {loss: cells[0].metrics[loss]["label"] for loss in _losses(cells)}
    figure, panels = plots.panels([*losses.values()], 2.0, "Round")
    for ax, loss in zip(panels, losses, strict=True):
        for index, (name, cell) in enumerate(cells.named()):
            plots.band(ax, *cell.curve(loss), index, name)
        ax.set_xscale("log")
        _logarithmic(ax)
    caption = (
        "Means with 95% bands, on logarithmic axes. A seller that has stopped learning but still "
        "errs climbs with slope 1; one that has learnt levels off."
    )
    yield Picture("losses", "Each loss over time", caption, figure)


@section("pricing.scaling", overview=True)
def scaling(cells: Cells) -> Blocks:
    """Each loss against the lies and against the dimension, where those are swept."""
    for key, axis in _KEYS.items():
        if len({cell.swept[key] for cell in cells if key in cell.swept}) < 2:
            continue
        for loss in _losses(cells):
            figure, ax = plots.chart()
            against(ax, cells, loss, key).set_xlabel(axis)
            _logarithmic(ax)
            title = f"{cells[0].metrics[loss]['label']} against the {axis[:-3].lower()}"
            caption = "Means in the last round with 95% intervals, on a logarithmic axis."
            yield Picture(f"{loss}-by-{axis[-1].lower()}", title, caption, figure, [key])
