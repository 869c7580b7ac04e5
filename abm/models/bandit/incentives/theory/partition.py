"""The threshold policy of Kremer, Mansour and Perry, "Implementing the wisdom of the crowd" (2014).

Agent 1 tries the arm with the higher prior mean, and finds it worth X. Agent t is the first to try
the other, worth Y, if X's rank in its distribution lies between the levels u(t − 1) and u(t).
With Q the quantile function of X,

    loss(u) = ∫₀ᵘ (Q − EY)        gain(u) = ∫₀ᵘ E max(Y − Q, 0),

and she obeys while loss(u(t)) − loss(u(t − 1)) ≤ gain(u(t − 1)). Ranks make atoms no special case.
"""

from dataclasses import dataclass

import numpy as np

from abm.core.arrays import Floats
from abm.learners.problem import Problem
from abm.models.bandit.incentives.theory.forecast import forecast
from abm.models.bandit.incentives.theory.piecewise import Piecewise, running
from abm.models.bandit.incentives.theory.plan import Plan
from abm.models.bandit.incentives.theory.priors import (
    TIE,
    blockers,
    prior_means,
    priors_of,
    ranking,
    rounding,
)


@dataclass(eq=False)
class Partition(Plan):
    """Who first tries the second arm, for agents (or blocks of agents) 2, 3, ...

    She does so if the first arm's value is below her entry of `values`, or equals it and a coin,
    tossed once for the whole run, is below her entry of `chances`. `levels` is the probability
    that she or someone earlier does.
    """

    first: int
    levels: Floats
    values: Floats
    chances: Floats


class Duel:
    """Two arms, each valued by its posterior mean after `block` pulls; `first` is tried first."""

    def __init__(self, problem: Problem, first: int, block: int = 1) -> None:
        priors = priors_of(problem)[first], priors_of(problem)[1 - first]
        self.first, self.block, self.blocked = first, block, bool(blockers(problem))
        self.x, self.y = x, y = [forecast(prior, problem, block) for prior in priors]
        true_x, true_y = (x, y) if problem.law == "deterministic" else map(Piecewise.of, priors)
        self.stake = float(running(true_x.mass * true_y.excess(true_x.values))[-1])  # as `_gain`
        self._tie = TIE * np.abs([x.left[0], x.right[-1], y.left[0], y.right[-1]]).max()
        self._costs = np.where(abs(x.values - y.mean) > self._tie, x.values - y.mean, 0.0)
        self._hopes = y.excess(x.values)
        self._loss, self._gain = running(x.mass * self._costs), running(x.mass * self._hopes)
        self._cheap = int(np.searchsorted(self._costs, 0, "right"))

    def willing(self) -> float:
        """The chance that the first arm turns out no better than the second's prior mean."""
        return 0.0 if self.blocked else self.x.level(self.y.mean + self._tie)

    def alpha(self) -> float:
        """α = E[(Y − X); X < Y, X ≤ EY], the least gain that pays for each agent's exploration."""
        return float(np.interp(self.willing(), self.x.edges, self._gain))

    def optimal(self, rounds: int, most: int) -> Partition:
        """Let up to `most` agents explore, each as far as she obeys and as repays later agents."""
        edges, horizon = self.x.edges, rounds / self.block
        rising = self._loss[self._cheap :], edges[self._cheap :]
        levels, level, budget = list[float](), 0.0, 0.0
        while not self.blocked and len(levels) < min(most, horizon - 1):
            reach = float(np.interp(budget, *rising))
            left = max(horizon - len(levels) - 2, 0)
            top = max(int(edges.searchsorted(reach)) - 1, 0)
            capped = self._costs[top] > left * self._hopes[top]
            reach = min(reach, self._worthwhile(left)) if capped else reach
            if reach <= level:
                break
            levels.append(level := reach)
            budget += np.interp(level, edges, self._gain)
            if capped:
                break
        return self.partition(np.array(levels))

    def _worthwhile(self, left: float) -> float:
        """The rank up to which exploring is repaid by the `left` agents who come after."""
        from scipy.optimize import brentq

        low, high = self.y.mean - self._tie, self.y.right[-1]
        if self.y.excess(self.y.mean) <= self._tie:
            return self.willing()
        y = self.y
        edge = brentq(lambda x: left * y.excess(x) - x + y.mean, low, high, xtol=self._tie)
        return self.x.level(edge + 2 * self._tie)

    def partition(self, levels: Floats) -> Partition:
        """The policy with the given levels."""
        loss, gain = (np.interp(levels, self.x.edges, each) for each in (self._loss, self._gain))
        # A block earns what earlier ones found, and pays for its own exploration.
        rates = self.stake - np.r_[0, 0, gain] + np.r_[0, np.diff(loss, prepend=0), 0]
        return Partition(self.first, levels, *self.x.cut(levels), rates=rates, block=self.block)


def optimal_partition(problem: Problem, block: int = 1, most: int | None = None) -> Partition:
    """The best threshold policy. Where the prior means tie, either arm may go first."""
    first, second = ranking(problem)
    starts = [first, second] if np.ptp(prior_means(problem)) <= rounding(problem) else [first]
    rounds = problem.rounds
    options = [Duel(problem, arm, block).optimal(rounds, most or rounds) for arm in starts]
    return min(options, key=lambda option: float(option.regret(rounds)))
