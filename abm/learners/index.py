"""Policies that take the arm with the highest index."""

import math
from typing import Any, ClassVar

import numpy as np

from abm.core.arrays import FEW, Array, FloatMatrix, Floats, Ints, zeros
from abm.core.choice import argmax
from abm.core.compiled import Kernel, formula, kernel
from abm.core.streams import Streams
from abm.learners.base import CONTEXT_FREE, require_tails, time_of
from abm.learners.estimates import Arm, Averages, KeptRoots, seen
from abm.learners.feedback import Feedback
from abm.learners.highest import share_ties
from abm.learners.problem import Problem
from abm.learners.tallies import TallyPolicy


@formula
def _score(self: "IndexPolicy", a: int, r: int) -> float:
    arm, tried = self.estimates.of(a, r)
    index = np.float64(self.index(arm, max(float(time_of(self.times, r)), 1.0)))
    return self.mask.apply(index if tried else math.inf, tried, a, r)


_highest = argmax(_score)


class ScorePolicy(TallyPolicy):
    """A policy whose kernel `score` rates all arms at once, from the counts and the time alone."""

    handles = CONTEXT_FREE
    declared_for_any = ("score",)

    def check(self, problem: Problem) -> None:
        require_tails(problem, self.kind)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.scores, self.t = zeros(self.pulls.shape), zeros((len(streams),))

    @kernel
    def score(self, pulls: FloatMatrix, totals: FloatMatrix, t: Floats, out: FloatMatrix) -> None:
        """Write each arm's score after each record, which took `t` pulls in all."""
        raise NotImplementedError

    @kernel
    def pick_by_score(self, round: int) -> Ints:
        """The arm with the highest score, ties broken uniformly."""
        _fill_times(self.times, self.t)
        self.score(self.pulls, self.totals, self.t, self.scores)
        return self.pick_best(self.scores, round)

    recommend = pick_by_score

    def choice_probabilities(self, pulls: Array, totals: Floats, round: int) -> Floats | None:
        scores, t = np.empty(pulls.shape), self.problem.pulls_before(round)
        self.score(pulls, totals, np.full(pulls.shape[1], float(max(t, 1))), scores)
        return share_ties(scores)


@kernel
def _fill_times(times: Array, out: Floats) -> None:
    for r in range(len(out)):
        out[r] = max(time_of(times, r), 1)


class IndexPolicy(TallyPolicy):
    """Try each arm once, and then take the highest `index`, ties broken uniformly.

    A subclass gives the formula alone, in the Python that numba compiles. It then runs in the
    compiled loop and under delay, and rational consumers reason about it exactly. `scale` is the
    width of the rewards' range, or 2 sd for Gaussian rewards, which gives the same tail bound.

    >>> import abm
    >>> class Cautious(IndexPolicy):
    ...     def index(self, arm, t):
    ...         return arm.mean + 0.5 * math.sqrt(math.log(t)) * arm.inverse_root
    >>> arms = {"kind": "deterministic", "means": [0, 1]}
    >>> study = {"model": "bandit", "rounds": 30, "arms": arms, "planner": Cautious}
    >>> float(abm.run(study).cells[0].final("regret").mean())
    1.0
    """

    handles = CONTEXT_FREE
    declared_for_any = ("index",)
    kept: ClassVar[type[Averages]] = KeptRoots  # what is worth keeping among many arms

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not isinstance(cls.index, Kernel):
            cls.index = formula(cls.index)  # type: ignore[method-assign]

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.scale = 2 * problem.noise
        moves = (
            getattr(type(self), name) for name in ("recommend", "observe", "pulled", "receive")
        )
        ours = all(isinstance(move, Kernel) and move.is_ours for move in moves)
        keeps = problem.arms > FEW and ours  # a user's own move may change the counts of any arm
        self.estimates = (self.kept if keeps else Averages)(self.pulls, self.totals)

    @formula
    def index(self, arm: Arm, t: float) -> float:
        """The index of an arm that has been tried, after `t` pulls in all."""
        raise NotImplementedError

    @kernel
    def pick_by_index(self, round: int) -> Ints:
        """An untried arm, or else the one with the highest index."""
        self.mask.turn(self.offer_list[: self.arms_offered], round)
        self.estimates.turn()
        _highest(
            self, len(self.pulls), self.tie_keys, round, self.choice, len(self.estimates.stride)
        )
        return self.choice

    recommend = pick_by_index

    @kernel
    def receive(self, feedback: Feedback) -> None:
        self.estimates.count(feedback.who, feedback.arm, feedback.reward, 1)

    @kernel
    def indices(self, pulls: FloatMatrix, totals: FloatMatrix, t: float) -> FloatMatrix:
        """Each arm's index after each record, which is infinite for an untried arm."""
        out = np.empty(pulls.shape)
        for a in range(len(pulls)):
            for r in range(pulls.shape[1]):
                index = self.index(seen(pulls[a, r], totals[a, r]), max(t, 1.0))
                out[a, r] = index if pulls[a, r] > 0 else math.inf
        return out

    def choice_probabilities(self, pulls: Array, totals: Floats, round: int) -> Floats | None:
        return share_ties(self.indices(pulls, totals, self.problem.pulls_before(round)))
