"""A seller prices items from their features, and sees only whether each one sold."""

from abm.models.pricing.plain import PlainBuyer, PlainSeller
from abm.models.pricing.setup import Pricing

__all__ = ["PlainBuyer", "PlainSeller", "Pricing"]
