"""The pricing audit: what a patient buyer gains by misreporting, and what that costs the seller."""

import pandas as pd

from abm.core.words import counted
from abm.facts.pricing import PricingFacts
from abm.reports.incentives.verdicts import Findings
from abm.results import Cell, Cells, Results, plots, style
from abm.results.blocks import Blocks, Opening, Picture, Table, opening, section
from abm.results.plots import MOST_LINES
from abm.results.stats import Estimate, ratio, stacked
from abm.results.text import listed, plus_minus, stated

DISCOUNT = "buyer.discount"


def gain(cell: Cell) -> Estimate:
    """The buyer's gain a round, as a share of an item's mean value."""
    return ratio(cell.final("gain") * cell.rounds, cell.final("value"))


def loss(cell: Cell) -> Estimate:
    """The seller's loss, as a share of all the value."""
    return ratio(cell.final("seller_loss"), cell.final("value"))


def patience(cell: Cell) -> float:
    """The sum of the discount factors over the run."""
    discount = cell.read(PricingFacts)["plan"]["discount"]
    return cell.rounds if discount == 1 else (1 - discount**cell.rounds) / (1 - discount)


def plan(cell: Cell) -> str:
    """What the buyer does, in words."""
    chosen = cell.read(PricingFacts)["plan"]
    if not chosen["length"]:
        return "telling the truth"
    span = "throughout" if chosen["length"] >= cell.rounds else counted(chosen["length"], "round")
    span = span if span == "throughout" else f"for {span}"
    return f"understating her values by {100 * chosen['shade']:g}% {span}"


def by_seller(cells: Cells) -> dict[str, list[Cell]]:
    """The audited cells that differ only in the discount, from the least patient buyer."""
    groups = cells.where(lambda cell: "plan" in cell.facts).series(DISCOUNT)
    return {
        group[0].setup["seller"]["kind"] if name == "default" else name: sorted(group, key=patience)
        for name, group in groups.items()
    }


def sentences(cells: Cells) -> list[str]:
    """For each seller, the most that a buyer was found to gain."""
    found = []
    for name, group in by_seller(cells).items():
        if not (gaining := [cell for cell in group if gain(cell).low > 0]):
            found.append(f"Against {name}, none of the misreports that were tried clearly pays.")
            continue
        most = max(gaining, key=lambda cell: float(gain(cell).mean))
        found.append(
            f"Against {name}, a buyer with discount {most.setup['buyer']['discount']:g} gains "
            f"{stated(gain(most), True)} of an item's value a round by {plan(most)}, and the "
            f"seller loses {stated(loss(most), True)} of all the value."
        )
    return found


def findings(results: Results) -> Findings:
    """Those of a study with patient buyers, with a row for each cell."""
    rows = []
    for cell in results.cells:
        row: dict[str, object] = dict(cell.read(PricingFacts)["plan"])
        for name, value in ("gain_share", gain(cell)), ("seller_loss_share", loss(cell)):
            row |= {name: float(value.mean), f"{name}_stderr": float(value.stderr)}
        rows.append(pd.DataFrame([row]))
    return Findings(results, rows, sentences(results.cells))


@opening("pricing.audit")
def begin(cells: Cells) -> Opening:
    """What the most patient buyers gain."""
    last = {name: group[-1] for name, group in by_seller(cells).items()}
    gains = [f"{stated(gain(cell), True)} against {name}" for name, cell in last.items()]
    return Opening(
        "How much can a buyer gain by understating her values, as her patience grows?",
        f"One buyer is offered {cells.setting('rounds')} items in turn. She knows the seller's "
        f"rule, and discounts each round by {cells.setting(DISCOUNT)}.",
        f"As a share of an item's value, the most patient buyer gains {listed(gains, most=6)}.",
        figure="audit",
    )


@section("pricing.audit", overview=True)
def audit(cells: Cells) -> Blocks:
    """The gain and the loss against patience, and the plans behind them."""
    groups = by_seller(cells)
    titles = "Buyer's gain, % of an item's value", "Seller's loss, % of all the value"
    figure, panels = plots.panels(titles, 2.4, "Patience: sum of the discount factors")
    for ax, measure in zip(panels, (gain, loss), strict=True):
        ax.axhline(0, color=style.GREY, lw=0.6)
        for index, (name, group) in enumerate(list(groups.items())[:MOST_LINES]):
            percents = stacked(map(measure, group)).scaled(100)
            plots.band(ax, [*map(patience, group)], percents, index, name, marker="o")
        ax.set_xscale("log")
    caption = (
        "Means with 95% bands, against a truthful buyer of the same items. The gain is the "
        "discounted mean over the rounds; the loss is not discounted. The buyer follows the best "
        "of a family of plans, so a cleverer one may gain more."
    )
    if left := list(groups)[MOST_LINES:]:
        caption += f" It shows the first {MOST_LINES} sellers, and not {listed(left, 'or')}."
    yield Picture("audit", "What misreporting gains and costs", caption, figure, ["buyer.discount"])
    rows = []
    for name, group in groups.items():
        for cell in group:
            shares = (plus_minus(measure(cell), percent=True) for measure in (gain, loss))
            discount = f"{cell.setup['buyer']['discount']:g}"
            rows.append((name, discount, plan(cell).capitalize(), *shares))
    header = ("Seller", "Discount", "Best plan", "Buyer's gain ± s.e.", "Seller's loss ± s.e.")
    yield Table("The buyer's plans", "", header, rows, left=3)
