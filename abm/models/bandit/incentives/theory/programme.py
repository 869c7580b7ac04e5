"""The best incentive-compatible planner for deterministic arms with finitely many values.

A state is what the planner knows: for each arm, 0 if it is untried, else the number of its value.
The linear programme's variables are the probabilities of (round, state, recommended arm), under
flow and obedience constraints. Only the opening rounds need it. It values the rest as if consumers
obeyed anything, which bounds the optimum; once its plan ends only in states where plain greedy
play earns as much, the plan is optimal for the whole horizon. Until then the opening is doubled.
"""

import math
from typing import Any, cast

import numpy as np

from abm.core.arrays import FloatMatrix, Floats
from abm.core.compiled import kernel
from abm.core.distributions import Discrete
from abm.core.errors import InputError, RunError
from abm.learners.problem import Problem
from abm.models.bandit.incentives.theory.plan import Plan
from abm.models.bandit.incentives.theory.priors import TIE, blockers, priors_of, rounding

MOST_CHOICES = 5_000  # states times arms
MOST_VARIABLES = 100_000  # choices times the rounds of the opening
_TOLERANCE = 1e-9
_RAREST = 1e-8  # chance that exploration may grow from; the solver takes much less for 0


class Solution(Plan):
    """`chances` is (round, state, arm), and its last round holds for all later ones."""

    def __init__(self, chances: Floats, rates: Floats, values: list[Floats]) -> None:
        self.chances, self.rates, self.states = chances, rates, chances.shape[1]
        self.borders = np.full((len(values), max(map(len, values))), np.inf)
        for row, each in zip(self.borders, values, strict=True):
            row[: len(each)] = [-np.inf, *(each[1:] + each[:-1]) / 2]
        digits = [len(each) + 1 for each in values]
        self.strides = np.array([math.prod(digits[a + 1 :]) for a in range(len(digits))], np.int32)

    @kernel
    def look_up(
        self, pulls: FloatMatrix, totals: FloatMatrix, round: int, out: FloatMatrix
    ) -> None:
        """Write the chance of each recommendation after each record."""
        chances = self.chances[min(round, len(self.chances)) - 1]
        states = np.zeros(pulls.shape[1], np.int32)
        for a in range(len(pulls)):
            for border in self.borders[a]:
                for r in range(len(states)):  # with no pulls, an infinite border gives NaN
                    states[r] += self.strides[a] * np.int32(totals[a, r] > border * pulls[a, r])
        for a in range(len(pulls)):
            for r in range(len(states)):
                out[a, r] = chances[np.uint32(states[r]), a]


def supports(problem: Problem) -> list[tuple[Floats, Floats]]:
    """Each arm's values and their probabilities, if the programme can take them."""
    priors = priors_of(problem)
    if other := [arm for arm, prior in enumerate(priors) if not isinstance(prior, Discrete)]:
        cause = f"optimal_lp needs discrete priors, and arm {other[0]}'s is not"
        raise InputError(f"{cause}; use threshold for two arms, or calibrated", "kind")
    atoms = [cast(Discrete, prior).atoms() for prior in priors]
    if math.prod(len(values) + 1 for values, _ in atoms) * problem.arms > MOST_CHOICES:
        limit = f"the arms times the product of (values + 1) may be at most {MOST_CHOICES:,}"
        raise InputError(f"for optimal_lp, {limit}; use fewer values, or calibrated", "kind")
    for arm in sorted(set(range(problem.arms)) - set(blockers(problem))):
        mean = priors[arm].expectation() + rounding(problem)
        below = [p[v <= mean].sum() for v, p in atoms if p @ v > mean]
        if (chance := math.prod(below)) < _RAREST:
            cause = f"arm {arm} first looks best with probability {chance:.2g}"
            fix = f"optimal_lp's limit is {_RAREST:g}; use threshold for two arms, or calibrated"
            raise InputError(f"{cause}, and {fix}", "kind")
    return atoms


class Programme:
    """The states of one problem, and the regret of each choice in each, as (state, arm)."""

    def __init__(self, problem: Problem) -> None:
        from scipy import sparse

        atoms, self.rounds, arms = supports(problem), problem.rounds, problem.arms
        self.values = [values for values, _ in atoms]
        shape = [len(values) + 1 for values in self.values]
        digits = np.indices(shape).reshape(arms, -1)
        self.known, count = digits.T > 0, digits.shape[1]
        rows = zip(priors_of(problem), atoms, digits, strict=True)
        means = np.array([np.append(p.expectation(), v)[digit] for p, (v, _), digit in rows]).T
        self.scale = float(np.ptp(means)) or 1.0
        self.means = (means - means.max()) / self.scale
        self.open = ~np.isin(np.arange(arms), list(blockers(problem)))

        pulls = []  # for each arm, the chances of (state, next state)
        for arm, (_, probs) in enumerate(atoms):
            own = np.vstack([np.append(0, probs), np.eye(shape[arm])[1:]])
            left, right = (sparse.eye_array(math.prod(x)) for x in (shape[:arm], shape[arm + 1 :]))
            pulls.append(sparse.kron(sparse.kron(left, own, "csr"), right, "csr"))
        self.moves = sparse.csr_array(sparse.hstack(pulls).reshape(count * arms, count))

        best = self.means.max(axis=1)  # becomes the expected best value, given the state
        for _ in range(arms):
            best = self._after(best).max(axis=1)
        self.costs = np.maximum(best[:, None] - self.means, 0)
        self.greedy = (self.means + TIE * ~self.known).argmax(axis=1)

    def _after(self, values: Floats) -> Floats:
        """The expected value of the next state, as (state, arm)."""
        return np.asarray(self.moves @ values).reshape(self.known.shape)

    def _remaining(self, rounds: int) -> tuple[Floats, Floats]:
        """The regret of so many more rounds: at best with no need to persuade, and by greedy.

        Either explores first, if at all, so a step back for each arm makes the values exact.
        """
        steps, states = min(rounds, len(self.open)), np.arange(len(self.known))
        free = greedy = (rounds - steps) * self.costs[states, self.greedy]
        for _ in range(steps):
            free = (self.costs + self._after(free))[:, self.open].min(axis=1)
            greedy = (self.costs + self._after(greedy))[states, self.greedy]
        return free, greedy

    def _flows(self, opening: int, end: Floats) -> Floats:
        from scipy import optimize, sparse

        count, arms = self.known.shape
        state, told, other = np.indices((count, arms, arms)).reshape(3, -1)
        loss = self.means[state, other] - self.means[state, told]
        loss[abs(loss) < TIE] = 0
        obedience = sparse.csr_array((loss, (told * arms + other, state * arms + told)))
        leaving: Any = sparse.kron(sparse.eye_array(count * opening), np.ones((1, arms)))
        costs = np.tile(self.costs, (opening, 1, 1))
        costs[-1] += self._after(end)
        found = optimize.linprog(
            costs.ravel(),
            sparse.kron(sparse.eye_array(opening), obedience),
            np.zeros(opening * arms**2),
            leaving - sparse.kron(sparse.eye_array(opening, k=-1), self.moves.T),
            np.eye(1, count * opening)[0],
            bounds=np.column_stack([0 * costs.ravel(), np.tile(self.open, count * opening)]),
            options={"primal_feasibility_tolerance": _TOLERANCE},
        )
        if not found.success:
            raise RunError(f"optimal_lp's linear program was not solved: {found.message}")
        return np.where(found.x > _TOLERANCE, found.x, 0).reshape(costs.shape)

    def solve(self) -> Solution:
        """The optimal plan."""
        arms, longest = len(self.open), min(self.rounds, MOST_VARIABLES // self.known.size)
        opening = min(longest, 8)
        while True:
            free, greedy = self._remaining(self.rounds - opening)
            flows = self._flows(opening, free)
            reached = self.moves.T @ flows[-1].ravel()
            if (reached * (greedy - free)).sum() <= _TOLERANCE * (1 + (reached * free).sum()):
                break
            if opening == longest:
                cause = f"exploring these priors takes more than {longest:,} rounds, which is "
                cause += f"beyond optimal_lp's limit of {MOST_VARIABLES:,} variables"
                raise InputError(f"{cause}; use fewer rounds or values, or calibrated", "planner")
            opening = min(longest, 2 * opening)
        chances = np.tile(np.eye(arms)[self.greedy], (opening + arms + 1, 1, 1))
        totals = flows.sum(axis=2, keepdims=True)
        np.divide(flows, totals, out=chances[:opening], where=totals > 0)
        reached, rates = np.eye(1, len(self.known))[0], []
        for table in chances:
            rates.append((reached[:, None] * table * self.costs).sum() * self.scale)
            reached = self.moves.T @ (reached[:, None] * table).ravel()
        return Solution(chances, np.array(rates), self.values)
