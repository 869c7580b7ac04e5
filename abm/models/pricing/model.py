"""Contextual pricing as a Mesa model."""

from collections.abc import Mapping
from typing import cast

from abm.core.arrays import Array
from abm.core.compiled import kernel
from abm.core.model import BatchModel
from abm.core.streams import Streams
from abm.models.pricing.agents import Buyer, Nature, Seller
from abm.models.pricing.buyers import Patient
from abm.models.pricing.setup import Pricing


class PricingModel(BatchModel[Pricing]):
    """In each round an item arrives, the seller prices it, and a buyer answers."""

    def __init__(self, setup: Pricing, streams: Streams) -> None:
        super().__init__(setup, streams)
        self.seller, self.nature, self.buyer = Seller(self), Nature(self), Buyer(self)

    @kernel
    def play(self) -> None:
        self.nature.step()
        self.seller.step()
        self.buyer.step()
        self.seller.observe()
        self.nature.settle()

    def measure(self) -> Mapping[str, Array | float]:
        own = {**self.seller.rule.measure(), **self.buyer.rule.measure()}
        return {**own, **self.nature.measure()}

    def trace(self) -> Mapping[str, Array]:
        hidden = self.nature.market.trace()
        return {**hidden, **self.seller.rule.trace(self.traced)} if hidden else {}


class AuditedModel(PricingModel):
    """A market with a patient buyer, beside the same market in which she is truthful."""

    def __init__(self, setup: Pricing, streams: Streams) -> None:
        super().__init__(setup, streams)
        self.patient = cast(Patient, self.buyer.rule)
        self.truthful = PricingModel(setup.with_buyer(self.patient.following(0.0, 0)), streams)

    def measure(self) -> Mapping[str, Array | float]:
        self.truthful.advance(self.round)
        measured = super().measure()
        return {
            **measured,
            "gain": self.patient.gain_over(cast(Patient, self.truthful.buyer.rule)),
            "seller_loss": self.truthful.nature.measure()["revenue"] - measured["revenue"],
        }
