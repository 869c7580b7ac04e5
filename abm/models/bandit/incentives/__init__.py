"""Consumers who may refuse, planners that they have reason to obey, and the audit."""

from abm.models.bandit.incentives.audit import Audit
from abm.models.bandit.incentives.calibrated import Calibrated
from abm.models.bandit.incentives.disclosure import (
    FullTransparency,
    NoInformation,
    PeriodicDisclosure,
    SelectiveDisclosure,
)
from abm.models.bandit.incentives.finite_horizon import FiniteHorizon
from abm.models.bandit.incentives.hidden import HiddenExploration
from abm.models.bandit.incentives.optimal_lp import OptimalLp
from abm.models.bandit.incentives.paying import Paying
from abm.models.bandit.incentives.rational import Rational
from abm.models.bandit.incentives.threshold import (
    BatchedThreshold,
    PublicRecommendation,
    Threshold,
)

__all__ = [
    "Audit",
    "BatchedThreshold",
    "Calibrated",
    "FiniteHorizon",
    "FullTransparency",
    "HiddenExploration",
    "NoInformation",
    "OptimalLp",
    "Paying",
    "PeriodicDisclosure",
    "PublicRecommendation",
    "Rational",
    "SelectiveDisclosure",
    "Threshold",
]
