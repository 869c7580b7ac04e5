"""How buyers answer a price. A new kind is a module and an export here."""

from abm.models.pricing.buyers.base import BuyerRule, Offer, Rational, Strategic
from abm.models.pricing.buyers.irrational import Corrupted, Noisy
from abm.models.pricing.buyers.patient import Patient
from abm.models.pricing.buyers.shading import Shading

__all__ = [
    "BuyerRule",
    "Corrupted",
    "Noisy",
    "Offer",
    "Patient",
    "Rational",
    "Shading",
    "Strategic",
]
