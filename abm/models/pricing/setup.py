"""The pricing model's parts, metrics and facts."""

import copy
from collections.abc import Sequence
from dataclasses import field, replace
from typing import TYPE_CHECKING, Self, cast

from abm.core.errors import InputError, placed
from abm.core.setup import Metric, Setup
from abm.core.streams import Streams
from abm.facts.pricing import MarketFacts, PricingFacts
from abm.models.pricing.buyers import BuyerRule, Patient, Rational, Strategic
from abm.models.pricing.markets import Market
from abm.models.pricing.sellers import Robust, SellerRule

if TYPE_CHECKING:
    from abm.models.pricing.model import PricingModel

METRICS = (
    Metric("regret", "Cumulative pricing regret", least=0),
    Metric("absolute_loss", "Cumulative absolute loss", least=0),
    Metric("ball_loss", "Prices beyond the tolerance", least=0),
    Metric("revenue", "Cumulative revenue", least=0),
    Metric("value", "Cumulative value of the items", least=0),
    Metric("surplus", "Buyers' cumulative surplus"),
    Metric("lost_revenue", "Cumulative value less revenue"),
)
CORRUPTION = (
    Metric("lies", "Lies told", least=0),
    Metric("honest_regret", "Pricing regret in honest rounds", least=0),
    Metric("honest_absolute_loss", "Absolute loss in honest rounds", least=0),
)
_NEED_REVENUE = {"regret", "revenue", "value", "surplus", "lost_revenue", "honest_regret"}


class Pricing(Setup, kind="pricing"):
    """A seller prices items from their features, and sees only whether each one sold."""

    market: Market
    seller: SellerRule = field(default_factory=Robust)
    buyer: BuyerRule = field(default_factory=Rational)

    world = ("market",)

    def __post_init__(self) -> None:
        self.problem = self.market.problem(self.rounds)
        noise = self.seller.assumed_noise(self.buyer.noise()) / self.problem.unit
        self.problem = replace(self.problem, noise=noise)
        with placed("seller"):
            self.seller.check(self.problem)
        with placed("buyer"):
            self.buyer.check(self.problem)
        if self.market.watches_seller() and not self.seller.has_shape:
            cause = f"{self.seller.kind} keeps no knowledge set, so no direction is least known"
            raise InputError(f'{cause}; use "blocks" or "repeat"', "market", "pattern")

    def metrics(self) -> Sequence[Metric]:
        own = [*METRICS, *(CORRUPTION if self.buyer.may_lie else ())]
        kept = [m for m in own if self.problem.has_revenue or m.name not in _NEED_REVENUE]
        if isinstance(self.buyer, Strategic):  # the money comes first
            kept.sort(key=lambda metric: metric.name not in ("surplus", "lost_revenue"))
            return [*kept[:2], *self.buyer.metrics(), *kept[2:], *self.seller.metrics()]
        return [*kept, *self.seller.metrics(), *self.buyer.metrics()]

    def sections(self) -> Sequence[str]:
        aim = "regret" if self.seller.earns(self.problem) else "absolute_loss"
        named = ["pricing.scaling", "pricing.earnings", "pricing.knowledge", "pricing.losses"]
        if isinstance(self.buyer, Strategic):  # regret takes no account of what she refuses
            aim, named = "lost_revenue", [*self.buyer.sections(), "curve:surplus"]
        return [*named, f"curve:{aim}", f"spread:{aim}", f"paired:{aim}"]

    def with_buyer(self, buyer: BuyerRule) -> Self:
        """The same market and seller, with another buyer."""
        other = copy.copy(self)
        other.buyer = buyer
        return other

    def prepare(self, streams: Streams) -> None:
        def simulate(buyer: Patient, rounds: int) -> Patient:
            from abm.models.pricing.model import PricingModel

            model = PricingModel(self.with_buyer(buyer), streams.over(range(buyer.samples)))
            model.advance(rounds)
            model.finish()
            return cast(Patient, model.buyer.rule)

        self.seller.prepare(self.problem, streams.role("seller's preparation"))
        self.buyer.prepare(self.problem, streams.role("buyer's preparation"))
        if isinstance(self.buyer, Patient):
            self.buyer.choose(self.rounds, simulate)

    def facts(self) -> PricingFacts:
        market = cast(MarketFacts, self.market.facts())
        facts = PricingFacts(market=market, problem=vars(self.problem))
        if isinstance(self.buyer, Patient):
            facts["plan"] = self.buyer.plan()
        return facts

    def notes(self) -> Sequence[str]:
        notes = [*self.market.notes(), *self.seller.notes_on(self.problem)]
        if not self.problem.has_revenue and self.seller.objective == "revenue":
            notes.append("Values may be negative, so sellers estimate them and earn no revenue.")
        if self.problem.noise and self.problem.noise == self.buyer.noise() / self.problem.unit:
            notes.append(f"{self.seller.kind} is told the sd of the buyers' noise.")
        return notes

    def assemble(self, streams: Streams) -> "PricingModel":
        from abm.models.pricing.model import AuditedModel, PricingModel

        return (AuditedModel if isinstance(self.buyer, Patient) else PricingModel)(self, streams)
