"""A finite Markov decision process, as arrays."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from abm.core.arrays import Array, Floats, Shared
from abm.core.errors import InputError

MOST_STATES = 100_000
MOST_ACTIONS = 1000
MOST_OUTCOMES = 2_000_000
MOST_VALUES = 50_000_000  # horizon × states × actions: the exact plan, at 8 bytes each


def check_size(states: int, actions: int, key: str) -> None:
    """Refuse a process that is too large to tabulate."""
    for count, most, name in (states, MOST_STATES, "states"), (actions, MOST_ACTIONS, "actions"):
        if count > most:
            raise InputError(f"{count:,} {name} are above the limit of {most:,}; use fewer", key)


@dataclass(frozen=True)
class Process(Shared):
    """Every outcome that can happen, sorted by `pair`, which is state × actions + action.

    `start` is the first state's distribution. A `terminal` state is one that no action leaves,
    and that pays nothing.
    """

    states: int
    actions: int
    start: Floats
    pair: Array
    following: Array
    chance: Floats
    reward: Floats

    @classmethod
    def of(cls, start: Any, actions: int, outcomes: Any, terminal: Any = ()) -> Self:
        """A process from `outcomes` in any order: rows of pair, following, chance and reward.

        Those of the `terminal` states are replaced. Chances are scaled to sum to exactly 1.
        """
        start, outcomes = np.asarray(start, float), np.asarray(outcomes, float)
        ends = np.flatnonzero(np.isin(np.arange(len(start)).repeat(actions), terminal))
        kept = outcomes[:, (outcomes[2] > 0) & ~np.isin(outcomes[0].astype(np.int64), ends)]
        outcomes = np.hstack([kept, [ends, ends // actions, np.ones(len(ends)), 0 * ends]])
        if (count := outcomes.shape[1]) > MOST_OUTCOMES:
            limit = f"{count:,} transitions are above the limit of {MOST_OUTCOMES:,}"
            raise InputError(f"{limit}; use fewer states")
        outcomes = outcomes.take(np.lexsort(outcomes[[2, 3, 1, 0]]), axis=1)
        (pair, following), (chance, reward) = outcomes[:2].astype(np.int64), outcomes[2:]
        chance = chance / np.bincount(pair, chance)[pair]
        return cls(len(start), actions, start / start.sum(), pair, following, chance, reward)

    def expect(self, values: Any) -> Floats:
        """The mean of a value for each outcome, as (state, action)."""
        totals: Array = np.bincount(self.pair, self.chance * values)
        return totals.reshape(self.states, self.actions)

    @property
    def terminal(self) -> Array:
        """Which states end an episode."""
        eventful = (self.following != self.pair // self.actions) | (self.reward != 0)
        return np.asarray(~self.expect(eventful).any(axis=1))


@dataclass(frozen=True)
class Problem:
    """What a learner is told: the sizes, and that rewards lie between `low` and `high`."""

    states: int
    actions: int
    horizon: int
    rounds: int
    low: float
    high: float
