"""Reward distributions: how a pull's reward scatters around its arm's mean."""

import numpy as np

from abm.core.arrays import Floats
from abm.core.compiled import formula
from abm.core.streams import normal, uniform


class Rewards:
    """A pull pays exactly the mean. Subclasses add noise."""

    @formula
    def draw(self, mean: float, arm: int, key: np.uint64, round: int) -> float:
        """The reward of one pull."""
        return mean


class BernoulliRewards(Rewards):
    """1 with the mean as its chance, else 0."""

    @formula
    def draw(self, mean: float, arm: int, key: np.uint64, round: int) -> float:
        return 1.0 if uniform(key, round) < mean else 0.0


class NormalRewards(Rewards):
    """Normal, with one standard deviation for all arms."""

    def __init__(self, sd: float) -> None:
        self.sd = float(sd)

    @formula
    def draw(self, mean: float, arm: int, key: np.uint64, round: int) -> float:
        return mean + self.sd * normal(key, round)


class UnequalNormalRewards(Rewards):
    """Normal, with a standard deviation for each arm."""

    def __init__(self, sds: Floats) -> None:
        self.sds = sds

    @formula
    def draw(self, mean: float, arm: int, key: np.uint64, round: int) -> float:
        return float(mean + self.sds[arm] * normal(key, round))
