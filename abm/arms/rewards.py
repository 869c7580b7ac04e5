"""Reward distributions: how a pull's reward scatters around its arm's mean."""

import numpy as np

from abm.arms.samples import Samples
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


class ResampledRewards(Rewards):
    """One of the arm's observations, drawn so that its expectation is the mean."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples

    @formula
    def draw(self, mean: float, arm: int, key: np.uint64, round: int) -> float:
        samples = self.samples
        low, high = samples.means[arm, 0], samples.means[arm, 1]
        share_low = (high - mean) / (high - low) if high > low else 1.0
        luck = uniform(key, round)
        half = 0 if luck < share_low else 1
        place = (luck - share_low) / (1 - share_low) if half else luck / share_low
        first = samples.bounds[arm, half]
        size = samples.bounds[arm, half + 1] - first
        return float(samples.values[first + min(int(place * size), size - 1)])
