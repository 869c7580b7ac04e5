"""Means that change at given rounds, or drift."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from abm.arms.availability import check_round
from abm.core.arrays import Array, FloatMatrix, Floats, Keys
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import Count, Integer, Real
from abm.core.parts import Part
from abm.core.streams import bits, normal
from abm.learners.problem import Problem


class Change(Part, family="change", kind="change"):
    """From `round` on, the means move to `means` in equal steps, taking `over` rounds."""

    round: Integer
    means: list[Real]
    over: Count = 1


def check_changes(changes: Sequence[Change], problem: Problem) -> None:
    """Refuse changes that do not fit the arms, the horizon or each other."""
    settled = 0
    for index, change in enumerate(changes):
        check_round(change.round, problem.rounds, "changes", index, "round")
        if change.round <= settled:
            fix = f"list changes in order, and start this one after round {settled:,}"
            raise InputError(f"the change before is not over yet; {fix}", "changes", index, "round")
        settled = change.round + change.over - 1
        check_round(settled, problem.rounds, "changes", index, "over")
        if len(change.means) != problem.arms:
            fix = f"give one for each of the {problem.arms} arms"
            raise InputError(fix, "changes", index, "means")
        for arm, mean in enumerate(change.means):
            if not problem.low <= mean <= problem.high:
                cause = f"{mean:g} is not a probability; give a number from 0 to 1"
                raise InputError(cause, "changes", index, "means", arm)


class Schedule(NamedTuple):
    """The changes: the first and last round of each, and its means as a row."""

    starts: Array
    ends: Array
    targets: FloatMatrix


def schedule_of(changes: Sequence[Change], arms: int) -> Schedule:
    """The changes as arrays."""
    starts = np.array([change.round for change in changes], int)
    ends = np.array([change.round + change.over - 1 for change in changes], int)
    return Schedule(starts, ends, np.array([c.means for c in changes], float).reshape(-1, arms))


@kernel
def apply_changes(changes: Schedule, means: FloatMatrix, round: int) -> bool:
    """Take this round's step of any change that is under way, and say whether one is."""
    at = np.searchsorted(changes.ends, round)
    if at == len(changes.ends) or changes.starts[at] > round:
        return False
    left = changes.ends[at] - round
    for a, target in enumerate(changes.targets[at]):
        for r in range(means.shape[1]):
            means[a, r] = (means[a, r] - target) * (left / (left + 1)) + target
    return True


@kernel
def wander(means: Floats, sd: float, low: float, high: float, keys: Keys, round: int) -> None:
    """Add a normal step to every mean, reflected at `low` and `high` if they are finite."""
    period = 2 * (high - low)
    for a in range(len(means)):
        for r in range(len(keys)):
            means[a, r] += sd * normal(bits(keys[r], a), round)
        if period < math.inf:
            for r in range(len(keys)):
                above = means[a, r] - low
                means[a, r] = low + abs(above - period * math.floor(above / period + 0.5))
