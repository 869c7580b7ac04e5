"""How much exploration can hide among exploitation (Mansour, Slivkins and Syrgkanis, 2015).

An arm is recommended in a share ε of the rounds to explore it, at an expected loss of at most D,
and otherwise when it looks best, at an expected gain of at least F. Consumers obey if
(1 − ε) F ≥ ε D, so every bound here is F / (F + D).
"""

import bisect
import functools
import heapq
import math
from dataclasses import dataclass

import numpy as np

from abm.core.arrays import Floats
from abm.learners.problem import Problem
from abm.models.bandit.incentives.theory.forecast import forecast, posterior_means
from abm.models.bandit.incentives.theory.piecewise import Piecewise
from abm.models.bandit.incentives.theory.priors import blockers, priors_of, ranking, rounding

MOST_WARMUP = 100_000
_DRAWS = 2**16  # worlds behind the one bound that has no closed form
_MARGIN = 4  # standard errors that are taken off it


@dataclass(frozen=True)
class Stages:
    """The safe rates of exploration after a `warmup` of so many pulls of each arm.

    `order` has the explorable arms by falling prior mean. With three or more, `entries` has a rate
    for bringing in each after the first. `last` is the rate at which the inner planner is heard.
    """

    warmup: int
    order: list[int]
    entries: list[float]
    last: float

    @property
    def safe(self) -> float:
        """The largest ε that is safe throughout."""
        return min([*self.entries, self.last])

    def bound(self, rounds: int) -> float:
        """The regret bound: the rounds of warm-up, plus √(T / ε)."""
        if not self.safe:
            return math.inf
        length = self.warmup * (1 + sum(math.ceil(1 / rate) for rate in self.entries))
        return length + math.sqrt(rounds / self.last)


def _leads(values: Floats) -> Floats:
    """How far each arm is ahead of the best other one, as (arm, world)."""
    second, first = np.sort(values, axis=0)[-2:]
    return np.asarray(values - np.where(values == first, second, first))


class Safety:
    """The bounds for one problem."""

    def __init__(self, problem: Problem) -> None:
        blocked = blockers(problem)
        self.problem, self.order = problem, [a for a in ranking(problem) if a not in blocked]
        self.priors = [priors_of(problem)[arm] for arm in self.order]
        self.tie = rounding(problem)
        self.pieces = [Piecewise.of(prior) for prior in self.priors]

    def stages(self, warmup: int) -> Stages:
        """The safe rates after this warm-up."""
        if len(self.order) == 1:
            return Stages(warmup, self.order, [], 0.0)
        seen = [forecast(prior, self.problem, warmup) for prior in self.priors[:-1]]
        if len(self.order) == 2:
            return Stages(warmup, self.order, [], self._for_two(seen[0]))
        entries = [self._entry(seen[:count]) for count in range(1, len(self.order))]
        return Stages(warmup, self.order, entries, self._for_many(warmup) if all(entries) else 0.0)

    def _for_two(self, seen: Piecewise) -> float:
        """F / (2F + E[μ1 − μ2]). F only grows as outcomes come in, so this stays safe."""
        rate = self._entry([seen])
        return rate / (1 + rate)

    def _entry(self, seen: list[Piecewise]) -> float:
        """The next arm looks best when every earlier one has fallen below its prior mean."""
        mean, rate = self.pieces[len(seen)].mean, 1.0
        below = [law.level(mean - self.tie) for law in seen]
        for rival, law in enumerate(seen):
            gain = float(law.shortfall(mean)) * math.prod(below[:rival] + below[rival + 1 :])
            if (gap := law.mean - mean) > self.tie:
                rate = min(rate, gain / (gain + gap) if below[rival] else 0.0)
        return rate

    @functools.cached_property
    def _losses(self) -> list[float]:
        """D for each arm: the most that it is expected to fall short of one rival."""
        laws = self.pieces
        return [max(rival.excess_over(law) for rival in laws if rival is not law) for law in laws]

    def _for_many(self, warmup: int) -> float:
        """With more arms F can fall as outcomes come in, but by Jensen's inequality it stays above
        E[(μ − the best other μ); A] for any event A of the warm-up. We take the best A of the form
        "the arm leads by more than c", on a fixed sample of worlds."""
        rng = np.random.default_rng(0)
        true = np.array([law.cut(rng.random(_DRAWS))[0] for law in self.pieces])
        seen = np.array([self._observed(*each, warmup, rng) for each in enumerate(true)])
        rate = 1.0
        for edge, lead, loss in zip(_leads(true), _leads(seen), self._losses, strict=True):
            leading = np.flatnonzero(lead >= 0)
            gains = edge[leading[np.argsort(-lead[leading], kind="stable")]]
            sure = gains.cumsum() - _MARGIN * np.sqrt((gains**2).cumsum())
            gain = sure.max(initial=0) / _DRAWS
            rate = min(rate, gain / (gain + loss) if loss else 1.0)
        return float(rate)

    def _observed(self, arm: int, means: Floats, pulls: int, rng: np.random.Generator) -> Floats:
        if self.problem.law == "bernoulli":
            totals = rng.binomial(pulls, means).astype(float)
        else:
            totals = rng.normal(pulls * means, self.problem.sd * math.sqrt(pulls))
        totals, index = np.unique(totals, return_inverse=True)
        return posterior_means(self.priors[arm], self.problem, pulls, totals)[index]

    def best(self, epsilon: float | None = None) -> Stages:
        """The stages with the least regret bound. For a given `epsilon` those are the shortest
        that make it safe, if any do."""
        longest = 1 if self.problem.law == "deterministic" else MOST_WARMUP
        longest = min(longest, self.problem.rounds)
        if len(self.order) != 2:
            return self._scan(longest, epsilon)
        if epsilon is None or self.stages(longest).safe < epsilon:
            return self._search(longest)
        lengths = range(longest + 1)
        return self.stages(bisect.bisect_left(lengths, epsilon, key=lambda n: self.stages(n).safe))

    def _scan(self, longest: int, epsilon: float | None) -> Stages:
        """Try warm-ups that grow by 40% at a time, while their stages could end in time."""
        rounds, best, warmup = self.problem.rounds, self.stages(0), 1
        limits = [self._entry(self.pieces[:count]) for count in range(1, len(self.order))]
        while limits and all(limits) and warmup <= longest:
            shortest = warmup * (1 + sum(1 / rate for rate in limits))
            if shortest > rounds or (epsilon is None and shortest > best.bound(rounds)):
                break
            trial = self.stages(warmup)
            if epsilon is not None and trial.safe >= epsilon:
                return trial
            best = min(best, trial, key=lambda each: (each.bound(rounds), not all(each.entries)))
            warmup = math.ceil(1.4 * warmup)
        return best

    def _search(self, longest: int) -> Stages:
        """Branch and bound. ε rises with the warm-up, so a stretch of warm-ups can do no better
        than its shortest would with the ε that follows the stretch."""
        rounds, best = self.problem.rounds, self.stages(0)
        waiting = [(0.0, 1, longest, self._for_two(self.pieces[0]))]
        while waiting and waiting[0][0] < best.bound(rounds):
            _, low, high, ceiling = heapq.heappop(waiting)
            trial = self.stages(middle := min(2 * low, (low + high) // 2))
            best = min(best, trial, key=lambda stages: stages.bound(rounds))
            for start, end, rate in ((low, middle - 1, trial.last), (middle + 1, high, ceiling)):
                if start <= end and rate:
                    heapq.heappush(waiting, (start + math.sqrt(rounds / rate), start, end, rate))
        return best
