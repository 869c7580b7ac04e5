"""Nature's side of a bandit: the arms' means, and the rewards that they pay."""

from abm.arms.base import Arms
from abm.arms.linear import Linear
from abm.arms.parametric import Bernoulli, Deterministic, Gaussian
from abm.arms.table import TableArms

__all__ = ["Arms", "Bernoulli", "Deterministic", "Gaussian", "Linear", "TableArms"]
