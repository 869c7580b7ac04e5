"""The pricing model's report."""

from collections.abc import Sequence

from abm.facts.pricing import PricingFacts
from abm.results.answers import compared, setting
from abm.results.blocks import Opening, goals, opening
from abm.results.cell import Cell
from abm.results.text import number

goals(
    "pricing",
    lowest=["regret", "absolute_loss", "ball_loss", "lost_revenue", "seller_loss"],
    highest=["revenue"],
)


@opening("pricing")
def begin(cells: Sequence[Cell]) -> Opening:
    """Which seller earns most, or else guesses best."""
    setup = (
        f"A seller prices {setting(cells, 'rounds')} items from their features, for "
        f"{setting(cells, 'buyer.kind')} buyers, and sees only whether each one sells."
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
