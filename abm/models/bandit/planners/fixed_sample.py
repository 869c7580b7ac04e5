"""Explore-then-commit, on which the A/B test builds: taking turns, looking, and committing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from abm.core.arrays import FloatMatrix, Ints
from abm.core.compiled import Variable, formula, kernel
from abm.core.setup import Rounds
from abm.core.streams import Streams, uniform
from abm.core.words import counted
from abm.learners.feedback import Feedback
from abm.learners.problem import Problem
from abm.models.bandit.planners.trial import NO_ARM, Trial

_NEVER = 2**31 - 1


class Sizing(NamedTuple):
    """The rewards wanted for each arm, the looks at them, and what declares the leader the winner.

    That is a z of `over_control` against the control or, if it is the control or there is none, of
    `over_all` against every other arm. If none is declared, it commits to `fallback` or the leader.
    For continuity, a lead loses `correction` successes, or their like among other rewards. Only an
    arm's first `most` rewards count.
    """

    size: int
    looks: int = 1
    over_all: float = -math.inf
    over_control: float = -math.inf
    fallback: int = NO_ARM
    correction: float = 0.0
    most: float = math.inf


class ExploreThenCommit(Trial, kind="explore_then_commit"):
    """Take `size` rewards from each arm, and declare the highest mean the winner, with no test.

    The default for K arms and T rounds is (T / K)^(2/3), which suits the worst gap.
    """

    size: Rounds | None = None

    testing = Variable()  # the replications that have not committed

    def sized_for(self, problem: Problem) -> Sizing:
        """The test for this problem."""
        return Sizing(self.size or math.ceil((problem.rounds / problem.arms) ** (2 / 3) - 1e-9))

    def check(self, problem: Problem) -> None:
        super().check(problem)
        self.sizing, self.arms, self.horizon = self.sized_for(problem), problem.arms, problem.rounds

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        size, looks, self.testing = self.sizing.size, self.sizing.looks, len(streams)
        self.counts, self.totals, self.squares = np.zeros((3, problem.arms, len(streams)))
        wanted = [-(-size * (look + 1) // looks) for look in range(looks)]
        self.schedule = np.array([min(n * problem.arms, _NEVER) for n in wanted], np.int32)
        self.owed = np.full(len(streams), self.schedule[0], np.int32)  # rewards until the next look
        self.looks_taken = np.zeros(len(streams), np.int32)
        self.lowest, self.highest = np.full((2, len(streams)), [[math.inf], [-math.inf]])
        self.origin = problem.low if math.isfinite(problem.low) else 0.0
        self.known_sd = problem.noise if problem.law in ("gaussian", "deterministic") else 0.0
        self.variances = np.array(problem.variances or [0.0] * problem.arms)

    @kernel
    def recommend(self, round: int) -> Ints:
        arms, first, winner, choice = self.arms, self.first, self.winner, self.choice
        if not self.testing:
            return winner
        shift = round % arms
        for r in range(len(choice)):
            turn, kept = first[r] + shift, winner[r]
            choice[r] = kept if kept >= 0 else turn - (arms if turn >= arms else 0)
        return choice

    @kernel
    def receive(self, feedback: Feedback) -> None:
        who, arm, reward, _ = feedback
        counts, totals, squares, owed = self.counts, self.totals, self.squares, self.owed
        lowest, highest, most = self.lowest, self.highest, self.sizing.most
        origin, due = self.origin, False
        for i in range(len(who) if self.testing else 0):
            r, a, x = np.uint32(who[i]), np.uint32(arm[i]), reward[i] - origin
            if counts[a, r] >= most:
                continue
            lowest[r], highest[r] = min(lowest[r], x), max(highest[r], x)
            counts[a, r] += 1
            totals[a, r] += x
            squares[a, r] += x * x
            owed[r] -= 1
            due |= owed[r] <= 0
        for each in range(len(owed) if due else 0):
            if owed[each] <= 0:
                self._look(each)

    @formula
    def _look(self, r: int) -> None:
        """Test one replication, and commit if it has a winner or no look left."""
        schedule, taken = self.schedule, self.looks_taken
        seen = schedule[taken[r]] - self.owed[r]
        while taken[r] < len(schedule) and schedule[taken[r]] <= seen:
            taken[r] += 1
        leader, top, ties = 0, -math.inf, 0
        for a in range(self.arms):
            mean = self.totals[a, r] / self.counts[a, r] if self.counts[a, r] else -math.inf
            ties = 1 if mean > top else ties + (mean == top)
            if mean >= top and uniform(self.keys[r], a + 1) * ties < 1:
                leader, top = a, mean
        beats_all, beats_control = True, False
        for a in range(self.arms):
            z = math.inf if a == leader else self._z(leader, a, r)
            beats_all &= z >= self.sizing.over_all
            beats_control |= a == self.control_arm != leader and z >= self.sizing.over_control
        wins = beats_all if self.control_arm in (leader, NO_ARM) else beats_control
        if wins or taken[r] == len(schedule):
            self.winner[r] = leader if wins or self.sizing.fallback < 0 else self.sizing.fallback
            self.decided[r], self.owed[r] = self.observed * wins, _NEVER
            self.testing -= 1
        else:
            self.owed[r] = schedule[taken[r]] - seen

    @formula
    def _z(self, leader: int, other: int, r: int) -> float:
        """The leader's lead in standard errors. The pair's variance is pooled if it is unknown.

        A sample that lacks its arm's long tail has both a wrong mean and too low a variance. So the
        variance is never less than a table's.
        """
        n, m = self.counts[leader, r], self.counts[other, r]
        ahead, behind = self.totals[leader, r], self.totals[other, r]
        mean, low, high = (ahead + behind) / (n + m), self.lowest[r], self.highest[r]
        pooled = max((self.squares[leader, r] + self.squares[other, r]) / (n + m) - mean**2, 0.0)
        # The variance is this large only if rewards take two values, which is when z is coarsest.
        widest = max((mean - low) * (high - mean), pooled, 1e-300)
        step = (high - low) * pooled / widest * (1 / n + 1 / m) / 2
        lead = ahead / n - behind / m - self.sizing.correction * step
        least = (self.variances[leader] + self.variances[other]) / 2
        variance = self.known_sd**2 or max(pooled, least)
        return float(lead / math.sqrt(variance * (n + m) / (n * m))) if lead > 0 else 0.0

    def standings(self) -> FloatMatrix:
        kept = np.where(self.winner >= 0, self.winner, self.sizing.fallback)
        means = np.where(self.counts > 0, self.totals / np.maximum(self.counts, 1), -np.inf)
        return np.where(kept >= 0, kept == np.arange(self.arms)[:, None], means)

    def notes(self) -> Sequence[str]:
        size, in_all = self.sizing.size, self.sizing.size * self.arms
        text = f"{self.kind} takes {counted(size, 'reward')} from each arm, {in_all:,} in all"
        late = f", so it cannot finish in {counted(self.horizon, 'round')}"
        return [f"{text}{late * (in_all > self.horizon)}."]
