"""Exact planning, by backward induction. A policy gives the chances of (state, action).

>>> from abm.models.mdp.environments import RiverSwim
>>> round(plan(RiverSwim().process, horizon=20).value, 4)
3.3973
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from abm.core.arrays import Array, Floats, Shared
from abm.models.mdp.process import Process

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ROUNDING = 1e-13  # of the sums behind two actions' values; closer than this, they are equal


@dataclass(frozen=True)
class Plan(Shared):
    """The best expected reward of an episode, and V* - Q* as (step, state, action)."""

    value: float
    gaps: Floats

    def policy(self, step: int) -> Floats:
        """The optimal policy in a step, which counts from 0. Equal actions are equally likely."""
        best = self.gaps[step] == 0
        return np.asarray(best / best.sum(axis=1, keepdims=True))


def plan(process: Process, horizon: int) -> Plan:
    """Solve the episodes of this many steps."""
    values, sizes = np.zeros((2, process.states))  # the latter add up the rewards' magnitudes
    gaps, states = np.empty((horizon, process.states, process.actions)), np.arange(process.states)
    for step in reversed(range(horizon)):
        worth = process.expect(process.reward + values[process.following])
        size = process.expect(np.abs(process.reward) + sizes[process.following])
        best = states, worth.argmax(axis=1)
        values, sizes = worth[best], size[best]
        gap = values[:, None] - worth
        gaps[step] = np.where(gap > _ROUNDING * np.maximum(size, sizes[:, None]), gap, 0)
    return Plan(float(process.start @ values), gaps)


def policy_chain(process: Process, policy: Floats) -> "csr_array":
    """The transition matrix of the states under a policy."""
    from scipy import sparse

    chances = process.chance * policy.ravel()[process.pair]
    moves = process.pair // process.actions, process.following
    return sparse.csr_array((chances, moves), shape=(process.states,) * 2)


def evaluate(
    process: Process, best: Plan, policy: Callable[[int], Floats]
) -> tuple[Floats, Floats]:
    """The expected reward and regret in each step of an episode, given each step's policy."""
    where: Array = process.start
    paid = process.expect(process.reward)
    rewards, regrets = np.empty((2, len(best.gaps)))
    for step, gaps in enumerate(best.gaps):
        taken = where[:, None] * policy(step)
        rewards[step], regrets[step] = np.sum(taken * paid), np.sum(taken * gaps)
        flow = taken.ravel()[process.pair] * process.chance
        where = np.bincount(process.following, flow, process.states)
    return rewards, regrets
