"""The exact distribution of the planner's record: each arm's pulls and what they paid."""

import copy
import functools

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.compiled import kernel
from abm.core.distributions import Discrete
from abm.core.errors import RunError
from abm.core.streams import Streams, bits
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.models.bandit.incentives.beliefs.means import has_posterior, prior_means
from abm.models.bandit.incentives.theory.reach import priors_of
from abm.models.bandit.planners import Policy

_UNDERFLOW = 1e-280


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
def _condition(weights: Floats, told: Floats, means: Floats, tried: Ints, values: Floats) -> Floats:
    """Each message's chance. Given each, write the expected means of the arms in `tried`."""
    mass, joint = np.zeros(len(told)), np.empty(len(weights))
    for message in range(len(told)):
        total = 0.0
        for r in range(len(weights)):
            joint[r] = weights[r] * told[message, r]
            total += joint[r]
        mass[message] = total
        for a in tried[: len(tried) if total else 0]:
            moment = 0.0
            for r in range(len(weights)):
                moment += joint[r] * means[a, r]
            values[message, a] = moment / total
    return mass


@kernel
def pull_chances(told: Floats, responses: Ints, share: float) -> Floats:
    """The chance of pulling each arm, if a `share` of consumers take their `responses` and the
    others obey."""
    pulled = (1 - share) * told
    for message in range(len(told)):
        arm = responses[message]
        for r in range(told.shape[1]):
            pulled[arm, r] += share * told[message, r]
    return pulled


def are_countable(problem: Problem) -> bool:
    """Whether a pull has finitely many outcomes, whose chances the record gives."""
    if problem.law == "deterministic":
        return all(isinstance(prior, Discrete) for prior in priors_of(problem))
    return problem.law == "bernoulli" and has_posterior(problem)


class Records:
    """Every record that can have arisen, with its chance in `weights`, under the `believed` priors.

    A column of `state` has each arm's pulls, and then its successes or, for a deterministic arm,
    the number of its value. `planner` is asked for its choices on the problem that it was `told`.
    """

    def __init__(self, believed: Problem, planner: Policy, told: Problem) -> None:
        self.problem, self.arms, self.round = believed, believed.arms, 1
        self.planner = copy.deepcopy(planner)
        self.planner.start(told, Streams(0, range(1)))
        self.posteriors, self.expected = Beliefs(believed.priors, believed), prior_means(believed)
        revealing = priors_of(believed) if believed.law == "deterministic" else ()
        self.atoms = [prior.atoms() for prior in revealing if isinstance(prior, Discrete)]
        self.tried = np.zeros(self.arms, bool)
        self._hold(np.zeros((2 * self.arms, 1), np.int32), np.ones(1))

    def __len__(self) -> int:
        return len(self.weights)

    def _hold(self, state: Ints, weights: Floats) -> None:
        self.state, self.weights, self.pulls = state, weights, state[: self.arms]
        self.totals = state[self.arms :].astype(float)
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
        chances = self.planner.choice_probabilities(self.pulls, self.totals, self.round)
        if chances is None:
            return None
        chances = np.ascontiguousarray(chances, float)
        proper = chances.shape == self.pulls.shape and chances.min() >= 0
        if not (proper and abs(chances.sum(axis=0) - 1).max() < 1e-6):
            needed = "for each record a chance for each arm, and these must sum to 1"
            raise RunError(f"{self.planner.kind}'s choice_probabilities must give {needed}")
        return chances

    def given(self, told: Floats) -> tuple[Floats, Floats]:
        """Each message's chance, and the arms' expected means given it, as (message, arm)."""
        values = self.expected[None].repeat(len(told), axis=0)
        tried = np.flatnonzero(self.tried).astype(np.int32)
        return _condition(self.weights, told, self.means, tried, values), values

    def advance(self, pulled: Floats) -> None:
        """End the round, in which each arm is pulled with these chances, as (arm, record)."""
        arms = np.flatnonzero(pulled.any(axis=1)).tolist()
        outcomes = [(arm, *each) for arm in arms for each in self._outcomes(arm)]
        moves = np.zeros((len(outcomes), len(self.state)), np.int32)
        chances = np.empty((len(outcomes), len(self)))
        for move, row, (arm, step, chance) in zip(moves, chances, outcomes, strict=True):
            move[arm], move[self.arms + arm] = 1, step
            np.multiply(pulled[arm], chance, out=row)
        self.tried[arms] = True
        self._hold(*_branch(self.state, self.weights, moves, chances))
        self.round += 1

    def _outcomes(self, arm: int) -> list[tuple[int, Floats]]:
        """What a pull may add to the arm's second row, and the chance of that in each record."""
        if not self.atoms:
            return [(0, 1 - self.means[arm]), (1, self.means[arm])]
        fresh = self.pulls[arm] == 0
        return [(n, np.where(fresh, p, n == 0)) for n, p in enumerate(self.atoms[arm][1])]


def records_for(believed: Problem, planner: Policy, told: Problem) -> Records | None:
    """The records before round 1, if they can be carried forward exactly."""
    declared = type(planner).choice_probabilities is not Policy.choice_probabilities
    return Records(believed, planner, told) if declared and are_countable(believed) else None
