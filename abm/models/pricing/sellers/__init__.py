"""The sellers' rules. A new one is a module and an export here."""

from abm.models.pricing.sellers.base import SellerRule
from abm.models.pricing.sellers.corpv import CorPV
from abm.models.pricing.sellers.corpv_agnostic import AgnosticCorPV
from abm.models.pricing.sellers.density import Density
from abm.models.pricing.sellers.ellipsoid import Ellipsoid
from abm.models.pricing.sellers.gradient_descent import GradientDescent
from abm.models.pricing.sellers.grid import Grid
from abm.models.pricing.sellers.interval import BinarySearch, KleinbergLeighton
from abm.models.pricing.sellers.logistic import Logistic
from abm.models.pricing.sellers.projected_volume import ProjectedVolume
from abm.models.pricing.sellers.robust import Robust
from abm.models.pricing.sellers.steiner import Steiner

__all__ = [
    "AgnosticCorPV",
    "BinarySearch",
    "CorPV",
    "Density",
    "Ellipsoid",
    "GradientDescent",
    "Grid",
    "KleinbergLeighton",
    "Logistic",
    "ProjectedVolume",
    "Robust",
    "SellerRule",
    "Steiner",
]
