"""The exact distribution of the planner's record: each arm's pulls and what they paid."""

import copy
import functools
import math
from collections.abc import Iterable
from typing import cast

import numpy as np

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import kernel
from abm.core.distributions import Discrete
from abm.core.errors import RunError
from abm.core.streams import Streams, bits
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.models.bandit.incentives.beliefs.messages import Messages
from abm.models.bandit.incentives.theory.forecast import successes
from abm.models.bandit.incentives.theory.priors import has_posterior, prior_means, priors_of
from abm.models.bandit.planners import Policy

_UNDERFLOW = 1e-280
_MOST_DELIVERIES = 32


@kernel
def _branch(state: Ints, weights: Floats, moves: Ints, chances: Floats) -> tuple[Ints, Floats]:
    """Add each move to each record, with its chance, and merge the results that are equal.

    They are told apart by a 64-bit hash that is linear in the record, as Zobrist's is.
    """
    columns, size = state.shape
    hashes, shifts = np.zeros(size, np.uint64), np.zeros(len(moves), np.uint64)
    for c in range(columns):
        factor = bits(np.uint64(1), c + 1)
        for r in range(size):
            hashes[r] += factor * np.uint64(state[c, r])
        for m in range(len(moves)):
            shifts[m] += factor * np.uint64(moves[m, c])
    most, width = np.count_nonzero(chances), 1
    while 1 << width < 1.5 * most:
        width += 1
    slots, mask = np.full(1 << width, -1, np.int32), np.uint64((1 << width) - 1)
    keys, mass = np.empty(most, np.uint64), np.empty(most)
    origins, count = np.empty((2, most), np.uint32), 0
    for r in range(size):
        for m in range(len(moves)):
            weight = weights[r] * chances[m, r]
            if weight > _UNDERFLOW:
                key = hashes[r] + shifts[m]
                slot = key >> np.uint64(64 - width)
                while slots[slot] >= 0 and keys[slots[slot]] != key:
                    slot = (slot + np.uint64(1)) & mask
                if slots[slot] < 0:
                    slots[slot], keys[count], mass[count] = count, key, 0.0
                    origins[0, count], origins[1, count] = r, m
                    count += 1
                mass[slots[slot]] += weight
    merged = np.empty((columns, count), np.int32)
    for c in range(columns):
        for i in range(count):
            merged[c, i] = state[c, origins[0, i]] + moves[origins[1, i], c]
    return merged, mass[:count].copy()


@kernel
def _condition(
    weights: Floats, recent: Ints, told: Floats, means: Floats, tried: Ints, values: Floats
) -> Floats:
    """The chance of each (recent pulls, recommendation). Given each, write the expected means of
    the arms in `tried`."""
    arms, mass, sums = len(told), np.zeros(len(values)), np.zeros((len(values), len(tried)))
    for r in range(len(weights)):
        for arm in range(arms):
            joint, message = weights[r] * told[arm, r], np.uint32(recent[r] * arms + arm)
            mass[message] += joint
            for i in range(len(tried) if joint else 0):
                sums[message, i] += joint * means[tried[i], r]
    for heard in range(len(mass)):
        for i in range(len(tried) if mass[heard] else 0):
            values[heard, tried[i]] = sums[heard, i] / mass[heard]
    return mass


@kernel
def _add_pulls(share: float, responses: Ints, recent: Ints, told: Floats, pulled: Floats) -> None:
    """Add the pulls of a `share` of the consumers, who take these `responses`."""
    for arm in range(len(told)):
        for r in range(len(recent)):
            pulled[responses[recent[r] * len(told) + arm], r] += share * told[arm, r]


class Records:
    """Every record that can have arisen, with its chance in `weights`, under the `believed` priors.

    A column of `state` has each arm's pulls; then its successes or, for a deterministic arm, the
    number of its value; then its pulls that wait for each coming delivery of rewards; and last the
    recent pulls that a consumer sees. `planner` chooses on the problem that it is `told`.
    """

    def __init__(
        self, believed: Problem, told: Problem, planner: Policy, messages: Messages
    ) -> None:
        self.problem, self.arms, self.round = believed, believed.arms, 1
        self.planner, self.messages = copy.deepcopy(planner), messages
        self.planner.start(told, Streams(0, range(1)))
        self.posteriors, self.expected = Beliefs(believed.priors, believed), prior_means(believed)
        revealing = priors_of(believed) if believed.law == "deterministic" else ()
        self.atoms = [prior.atoms() for prior in revealing if isinstance(prior, Discrete)]
        self.tried, self.deliveries = np.full(self.arms, told.warm_start > 0), _deliveries(told)
        chances = _warm_chances(believed)
        weights = functools.reduce(np.multiply.outer, chances).ravel()
        state = np.zeros(((2 + self.deliveries) * self.arms + 1, len(weights)), np.int32)
        if told.warm_start:
            outcomes = np.indices([len(each) for each in chances]).reshape(self.arms, -1)
            state[: self.arms], state[self.arms : 2 * self.arms] = told.warm_start, outcomes
        self._hold(state, weights)

    def __len__(self) -> int:
        return len(self.weights)

    def _hold(self, state: Ints, weights: Floats) -> None:
        self.state, self.weights, self.recent = state, weights, state[-1]
        self.pulls, self.totals = state[: 2 * self.arms].astype(float).reshape(2, self.arms, -1)
        for arm, (values, _) in enumerate(self.atoms):
            self.totals[arm] = self.pulls[arm] * values[state[self.arms + arm]]
        vars(self).pop("means", None)

    @functools.cached_property
    def means(self) -> Floats:
        """The posterior means, as (arm, record)."""
        means = np.empty(self.pulls.shape)
        self.posteriors.means(self.pulls, self.totals, means)
        return means

    def recommendations(self) -> Floats | None:
        """The chance of each recommendation in this round, as (arm, record), if it is known."""
        chances = declared_chances(self.planner, self.pulls, self.totals, self.round)
        if chances is None:
            return None
        chances = np.ascontiguousarray(chances, float)
        proper = chances.shape == self.pulls.shape and chances.min() >= 0
        if not (proper and abs(chances.sum(axis=0) - 1).max() < 1e-6):
            needed = "a probability for each arm in each history, and these must sum to 1"
            raise RunError(f"{self.planner.kind}'s choice_probabilities must give {needed}")
        return chances

    def given(self, told: Floats) -> tuple[Floats, Floats]:
        """Each message's chance, and the arms' expected means given it, as (message, arm)."""
        values = self.expected[None].repeat(self.messages.histories * self.arms, axis=0)
        tried, shares = np.flatnonzero(self.tried).astype(np.int32), self.messages.shares
        heard = _condition(self.weights, self.recent, told, self.means, tried, values)
        return np.outer(shares, heard).ravel(), np.vstack([values] * len(shares))

    def respond(self, told: Floats, responses: Ints, share: float) -> None:
        """End the round. A `share` of consumers take their `responses`, and the others obey."""
        pulled, shares = (1 - share) * told, self.messages.shares
        for part, own in zip(shares, responses.reshape(len(shares), -1), strict=True):
            if share:
                _add_pulls(share * part, own, self.recent, told, pulled)
        self.advance(pulled)

    def advance(self, pulled: Floats) -> None:
        """End the round, in which each arm is pulled with these chances, as (arm, record)."""
        arms, problem = np.flatnonzero(pulled.any(axis=1)).tolist(), self.problem
        self.recent[:] = self.recent * self.arms % self.messages.histories
        seen = self.messages.sees > 0
        if not self.deliveries:
            self._move(
                ({**change, -1: arm * seen}, pulled[arm] * chance)
                for arm in arms
                for change, chance in self._outcomes(arm)
            )
        else:
            arrival = self.round + cast(int, problem.delay)
            first = self._waiting(math.ceil(arrival / problem.batch))
            self._move(({first + arm: 1, -1: arm * seen}, pulled[arm]) for arm in arms)
            if self.round % problem.batch == 0:
                self._deliver(self._waiting(self.round // problem.batch))
        self.tried[arms] = True
        self.round += 1

    def _waiting(self, delivery: int) -> int:
        """The first row of the pulls that wait for this delivery."""
        return (2 + delivery % self.deliveries) * self.arms

    def _deliver(self, first: int) -> None:
        for arm, row in enumerate(range(first, first + self.arms)):
            while (due := self.state[row] > 0).any():
                outcomes = [({**change, row: -1}, due * p) for change, p in self._outcomes(arm)]
                self._move([({}, ~due), *outcomes])

    def _outcomes(self, arm: int) -> list[tuple[dict[int, int], Floats]]:
        """What an arm's reward may add to the rows, and the chance of that in each record."""
        chances = [1 - self.means[arm], self.means[arm]]
        if self.atoms:
            fresh = self.pulls[arm] == 0
            chances = [np.where(fresh, p, n == 0) for n, p in enumerate(self.atoms[arm][1])]
        return [({arm: 1, self.arms + arm: n}, chance) for n, chance in enumerate(chances)]

    def _move(self, branches: Iterable[tuple[dict[int, int], Array]]) -> None:
        changes, chances = zip(*branches, strict=True)
        moves = np.zeros((len(changes), len(self.state)), np.int32)
        for move, change in zip(moves, changes, strict=True):
            move[list(change)] = list(change.values())
        self._hold(*_branch(self.state, self.weights, moves, np.array(chances, float)))


def _deliveries(problem: Problem) -> int:
    """How many deliveries of rewards can be awaited at once."""
    return problem.lag and -(-cast(int, problem.delay) // problem.batch) + 1


def _warm_chances(problem: Problem) -> list[Floats]:
    """For each arm, the chances of what its free pulls may show."""
    if not problem.warm_start:
        return [np.ones(1)]
    if problem.law == "deterministic":
        return [cast(Discrete, prior).atoms()[1] for prior in priors_of(problem)]
    return [successes(prior, problem.warm_start) for prior in priors_of(problem)]


def declared_chances(planner: Policy, pulls: Floats, totals: Floats, round: int) -> Floats | None:
    """A started planner's choice probabilities, unless it also gives waiting arms their turns."""
    waits = getattr(planner, "rations", False) and not pulls.all()
    return None if waits else planner.choice_probabilities(pulls, totals, round)


def records_for(
    believed: Problem, told: Problem, planner: Policy, messages: Messages, most: int
) -> Records | None:
    """The records before round 1, if there are at most `most` and they can be carried forward."""
    if believed.law == "deterministic":
        countable = all(isinstance(prior, Discrete) for prior in priors_of(believed))
    else:
        countable = believed.law == "bernoulli" and has_posterior(believed)
    declared = type(planner).choice_probabilities is not Policy.choice_probabilities
    if not (countable and declared) or told.tastes or told.overtaking or messages.public > 1:
        return None
    if _deliveries(told) > _MOST_DELIVERIES or math.prod(map(len, _warm_chances(believed))) > most:
        return None
    return Records(believed, told, planner, messages)
