"""How buyers answer a price. A new kind is a module and an export here."""

from abm.models.pricing.buyers.base import Offer, Rational, Response
from abm.models.pricing.buyers.irrational import Corrupted, Noisy
from abm.models.pricing.buyers.patient import Patient

__all__ = ["Corrupted", "Noisy", "Offer", "Patient", "Rational", "Response"]
