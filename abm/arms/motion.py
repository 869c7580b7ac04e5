"""Means that change at given rounds, or drift."""

import math
from collections.abc import Sequence

import numpy as np

from abm.arms.availability import check_round
from abm.core.arrays import FloatMatrix, Keys
from abm.core.compiled import formula
from abm.core.elementary import snapped
from abm.core.errors import InputError, placed
from abm.core.fields import Count, Integer, Real
from abm.core.parts import Part
from abm.core.streams import bits, normal
from abm.learners.problem import Problem


class Change(Part, family="change", kind="change"):
    """From `round` on, the means move to `means` in equal steps, taking `over` rounds."""

    round: Integer
    means: list[Real]
    over: Count = 1

    def check(self, problem: Problem, settled: int) -> None:
        """Refuse it unless it fits the arms, and lies between round `settled` and the horizon."""
        check_round(self.round, problem.rounds, "round")
        if self.round <= settled:
            fix = f"list changes in order, and start this one after round {settled:,}"
            raise InputError(f"the change before is not over yet; {fix}", "round")
        check_round(self.round + self.over - 1, problem.rounds, "over")
        if len(self.means) != problem.arms:
            raise InputError(f"give one for each of the {problem.arms} arms", "means")
        for arm, mean in enumerate(self.means):
            if not problem.low <= mean <= problem.high:
                cause = f"{mean:g} is not a probability; give a number from 0 to 1"
                raise InputError(cause, "means", arm)


class Motion:
    """The changes as arrays, and a drift that is reflected at the ends of the rewards' range."""

    def __init__(self, changes: Sequence[Change], drift: float, problem: Problem) -> None:
        ends = [change.round + change.over - 1 for change in changes]
        for index, change in enumerate(changes):
            with placed("changes", index):
                change.check(problem, ends[index - 1] if index else 0)
        self.starts, self.ends = np.array([c.round for c in changes], int), np.array(ends, int)
        self.targets = np.array([c.means for c in changes], float).reshape(-1, problem.arms)
        self.drift, self.low, self.period = drift, problem.low, 2 * (problem.high - problem.low)

    @formula
    def move(self, means: FloatMatrix, keys: Keys, round: int) -> bool:
        """Take this round's steps, and say whether there are any."""
        drift, low, period = self.drift, self.low, self.period
        for a in range(len(means) if drift and round > 1 else 0):
            for r in range(len(keys)):
                means[a, r] += drift * normal(bits(keys[r], a), round)
            for r in range(len(keys) if period < math.inf else 0):
                above = means[a, r] - low
                means[a, r] = low + abs(above - period * math.floor(above / period + 0.5))
        at = np.searchsorted(self.ends, round)
        if at == len(self.ends) or self.starts[at] > round:
            return drift > 0
        left = self.ends[at] - round
        for a, target in enumerate(self.targets[at]):
            for r in range(means.shape[1]):
                means[a, r] = snapped((means[a, r] - target) * (left / (left + 1)) + target, target)
        return True
