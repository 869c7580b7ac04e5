"""The least regret of any incentive-compatible planner on two Bernoulli arms.

Call the arm with the higher prior mean the favourite, and let g(t) be E[(μ of the other − μ of the
favourite); the other is recommended in round t]. A round pays the favourite's prior mean plus g(t),
and obeying is best just when g(t) ≥ 0. So the linear programme over the chances of (record,
recommendation) maximises Σ g(t) with one constraint a round. Pricing those constraints leaves a
bandit whose rounds have weights w(t) ≥ 1, which backward induction solves.

Two passes alternate. The backward one sets each weight to the least that meets its constraint at
the present chances of the records; its value bounds the optimum from one side. The forward one
explores in the most valuable records first, as far as g(t) ≥ 0 allows; that is a plan, which bounds
it from the other. They meet after a few passes, and what is left between them is reported.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from abm.core.arrays import Array, FloatMatrix, Floats
from abm.core.compiled import kernel
from abm.core.progress import tracked
from abm.learners.problem import Problem
from abm.models.bandit.incentives.theory.forecast import forecast, posterior_means, successes
from abm.models.bandit.incentives.theory.piecewise import Piecewise, running
from abm.models.bandit.incentives.theory.plan import Plan
from abm.models.bandit.incentives.theory.priors import TIE, blockers, priors_of, ranking

MOST_RECORDS = 167_000_000  # over all rounds: 250 of them, without a warm start
_PASSES = 8
_CLOSE = 1e-6
_FEW = 50_000  # a round with more records is remembered only if its constraint binds


def solvable_rounds(problem: Problem) -> int:
    """The longest horizon whose records, after the problem's warm start, are within the limit."""
    warm, t = problem.warm_start, np.arange(1000.0)
    records = (t + 1) * ((t + 2) * (t + 3) / 6 + warm * (t + 2) + warm**2)
    return int(np.count_nonzero((records.cumsum() <= MOST_RECORDS) & (records < MOST_RECORDS / 40)))


@dataclass(eq=False)
class Optimum(Plan):
    """Whether to recommend the other arm, after each record.

    It is bit ``starts[t, n] + s * width + w`` of `moves` after t rounds, if n of them went to the
    favourite and the two arms have had s and w successes. `width` is the other arm's pulls plus 1.
    In each round one record, `split`, has a `chance` instead.
    """

    favourite: int
    warm: int
    starts: Array
    moves: Array
    split: Array
    chance: Floats
    states: int

    @kernel
    def look_up(
        self, pulls: FloatMatrix, totals: FloatMatrix, round: int, out: FloatMatrix
    ) -> None:
        """Write the chance of each recommendation after each record."""
        one, other, starts = self.favourite, 1 - self.favourite, self.starts[round - 1]
        for r in range(pulls.shape[1]):
            within = totals[one, r] * (pulls[other, r] + 1) + totals[other, r]
            place = starts[int(pulls[one, r]) - self.warm] + int(within)
            move = float(self.moves[place >> 3] >> (place & 7) & 1)
            out[other, r] = self.chance[round - 1] if place == self.split[round - 1] else move
            out[one, r] = 1 - out[other, r]


@kernel
def _induct(t: int, warm: int, means: Floats, later: Floats, weight: float, out: Floats) -> None:
    """Write each record's value, and the advantage of the other arm if this round's weight is 1."""
    here, there = 0, 0
    for n in range(warm, warm + t + 1):
        width, other = 2 * warm + t - n + 1, means[1, 2 * warm + t - n]
        onward = there + (n + 1) * (width + 1)
        for s in range(n + 1):
            failed, tried = later[onward + s * width :], later[there + s * (width + 1) :]
            p = means[0, n, s]
            won, values, advantages = failed[width:], out[0, here:], out[1, here:]
            for w in range(width):
                keep = failed[w] + p * (won[w] - failed[w])
                switch = tried[w] + other[w] * (tried[w + 1] - tried[w])
                values[w] = max(keep, switch + weight * (other[w] - p))
                advantages[w] = switch + (other[w] - p) - keep
            here += width
        there = onward


@kernel
def _reached(t: int, warm: int, means: Floats, mass: Floats) -> tuple[Array, Floats]:
    """For each record with any mass: its place and its four successors', and the arms' means."""
    count = np.count_nonzero(mass)
    places, rates = np.empty((5, count), np.int32), np.empty((2, count))
    here, there, i = 0, 0, 0
    for n in range(warm, warm + t + 1):
        width = 2 * warm + t - n + 1
        onward = there + (n + 1) * (width + 1)
        for s in range(n + 1):
            for w in range(width):
                if mass[here + w]:
                    kept, switched = onward + s * width + w, there + s * (width + 1) + w
                    places[0, i], places[1, i], places[2, i] = here + w, kept, kept + width
                    places[3, i], places[4, i] = switched, switched + 1
                    rates[0, i], rates[1, i] = means[0, n, s], means[1, width - 1, w]
                    i += 1
            here += width
        there = onward
    return places, rates


def _ration(mass: Floats, gap: Floats, advantage: Floats) -> tuple[Floats, float]:
    """The best chances of recommending the other arm that keep g ≥ 0, and the least weight of this
    round at which they are best without that constraint. It is a fractional knapsack."""
    chances, weight = (advantage > 0).astype(float), 1.0
    if (mass * gap * chances).sum() < 0:
        costly = np.flatnonzero(np.where(advantage > 0, gap < 0, gap > 0))
        weights = 1 - advantage[costly] / gap[costly]
        order = np.argsort(-weights, kind="stable")
        costly, room = costly[order], (mass * np.maximum(gap, 0)).sum()
        spent = running(mass[costly] * abs(gap[costly]))
        last = min(int(np.searchsorted(spent, room, "right")), len(costly)) - 1
        kept = min((room - spent[last]) / (mass[costly[last]] * abs(gap[costly[last]])), 1)
        chances[costly[last:]] = 1 - chances[costly[last:]]
        chances[costly[last]] = kept if gap[costly[last]] < 0 else 1 - kept
        weight = weights[order[last]] * (1 + 1e-12)
    return chances, weight


class _Solver:
    def __init__(self, problem: Problem, rounds: int) -> None:
        self.rounds, self.order = rounds, ranking(problem)
        self.warm = warm = problem.warm_start
        priors, size = [priors_of(problem)[arm] for arm in self.order], rounds + warm
        self.loss = _highest(*map(Piecewise.of, priors)) - priors[0].expectation()
        self.means = np.zeros((2, size, size))
        for (arm, prior), n in itertools.product(enumerate(priors), range(size)):
            self.means[arm, n, : n + 1] = posterior_means(prior, problem, n, np.arange(n + 1.0))
        if blockers(problem):  # however little it trails by, the other arm is not worth a try
            self.means[1] = 0
        self.first = np.outer(*(successes(prior, warm) for prior in priors)).ravel()
        t, kept = np.ogrid[: rounds + 1, : rounds + 1]
        blocks = (kept + warm + 1) * (t - kept + warm + 1) * (kept <= t)
        self.sizes = blocks.sum(axis=1)
        first_bytes = np.append(0, np.cumsum(-(-self.sizes[:-1] // 8)))
        self.starts = 8 * first_bytes[:, None] + blocks.cumsum(axis=1) - blocks
        self.advantages = [np.empty(size, np.float32) for size in self.sizes[:-1]]
        self.reached: dict[int, tuple[Array, Floats, Floats]] = {}  # places, chances and gaps

    def backward(self) -> float:
        """Set the weights and the advantages. Return a regret that no plan beats."""
        later, out = np.zeros(self.sizes[-1]), np.zeros((2, self.sizes[-1]))
        for t in reversed(range(self.rounds)):
            _induct(t, self.warm, self.means, later, 1.0, out)
            if t in self.reached:
                places, mass, gap = self.reached[t]
                if (weight := _ration(mass, gap, out[1, places])[1]) > 1:
                    _induct(t, self.warm, self.means, later, weight, out)
            self.advantages[t][:] = out[1, : self.sizes[t]].clip(-1e38, 1e38)
            later[: self.sizes[t]] = out[0, : self.sizes[t]]
        return self.rounds * self.loss - float((self.first * later[: len(self.first)]).sum())

    def forward(self) -> Optimum:
        """An incentive-compatible plan."""
        mass, moves, self.reached = self.first, [], {}
        split, (chance, gains) = np.full(self.rounds, -1), np.zeros((2, self.rounds))
        for t, advantage in enumerate(self.advantages):
            (places, *onward), (p, q) = _reached(t, self.warm, self.means, mass)
            mass, gap = mass[places], np.where(abs(q - p) > TIE, q - p, 0)
            chances, weight = _ration(mass, gap, advantage[places].astype(float))
            if weight > 1 or len(mass) < _FEW:
                self.reached[t] = places.copy(), mass, gap
            bits = advantage > 0
            bits[places], gains[t] = chances == 1, (mass * gap * chances).sum()
            moves.append(np.packbits(bits, bitorder="little"))
            for index in np.flatnonzero(chances % 1):
                split[t], chance[t] = self.starts[t, 0] + places[index], chances[index]
            kept, switched = mass * (1 - chances), mass * chances
            flows = kept * (1 - p), kept * p, switched * (1 - q), switched * q
            mass = np.asarray(np.bincount(np.hstack(onward), np.hstack(flows), self.sizes[t + 1]))
        table = self.order[0], self.warm, self.starts, np.hstack(moves), split, chance
        return Optimum(*table, states=int(self.starts[-1, 0]), rates=self.loss - gains)


def _highest(one: Piecewise, other: Piecewise) -> float:
    """E max(X, Y)."""
    return one.mean + other.excess_over(one)


def best_plan(problem: Problem, rounds: int) -> tuple[Optimum, float]:
    """The best plan for the first `rounds`, and a regret that no incentive-compatible one beats."""
    solver = _Solver(problem, rounds)
    bound, plan = solver.backward(), solver.forward()
    for _ in tracked("Solving for the optimum", range(_PASSES)):
        if plan.rates.sum() - bound > _CLOSE:
            bound = max(bound, solver.backward())
        if plan.rates.sum() - bound <= _CLOSE:
            break
        plan = min(plan, solver.forward(), key=lambda each: each.rates.sum())
    return plan, bound


def lower_bound(problem: Problem) -> float:
    """A regret that no incentive-compatible planner beats, at any horizon.

    It is the optimum of as many rounds as can be solved. Each later round adds the regret of
    choosing with as many outcomes of each arm as there have been rounds, which no planner has.
    """
    solved, warm = min(problem.rounds, solvable_rounds(problem)), problem.warm_start
    total, priors = best_plan(problem, solved)[1] if solved else 0.0, priors_of(problem)
    best, done = _highest(*map(Piecewise.of, priors)), solved
    while done < min(problem.rounds, 10**6):
        end = min(problem.rounds, math.ceil(1.05 * done + 1))
        informed = _highest(*(forecast(prior, problem, warm + end - 1) for prior in priors))
        total, done = total + (end - done) * max(best - informed - 1e-7, 0), end
    return total
