"""Successive elimination by tests that are valid at any stopping time.

Each pair of arms has a mixture of supermartingales, as in Howard, Ramdas, McAuliffe and Sekhon,
"Time-uniform, nonparametric, nonasymptotic confidence sequences" (2021). Let d be the difference
between the two arms' rewards in one turn, and D its sum. If the first arm is no better,
exp(λ D − ψ(λ) V) is a supermartingale in each of these cases:

- d is scaled to [-1, 1], V is the sum of d², and ψ(λ) = −ln(1 − λ) − λ for λ below 1.
- d is -1, 0 or 1, V is the same, and ψ(λ) = ln cosh λ.
- Rewards are Gaussian, V is D's known variance, and ψ(λ) = λ² / 2.
- Rewards have known variances, V is a third of the sum of d² and two thirds of D's variance, and
  ψ(λ) = λ² / 2 (Delyon, 2009). So a table's largest reward does not slow the test.

By Ville's inequality an average of these ever reaches 1 / a with a chance of at most a. A false
winner needs the control or a best arm to be dropped by one that is no better. Each has K − 1
rivals, so a = α / (2 (K − 1)) keeps its chance below α.
"""

import math
import statistics

import numpy as np

from abm.core.arrays import FloatMatrix, Ints
from abm.core.compiled import formula, kernel
from abm.core.elementary import exp
from abm.core.errors import InputError
from abm.core.streams import Streams
from abm.learners.base import require_tails
from abm.learners.feedback import Feedback
from abm.learners.problem import Problem
from abm.models.bandit.planners.trial import NO_ARM, Control, Level, Trial, control_of

MOST_COMPARED = 1000
_HALVINGS = 0.5 ** np.arange(12)


def _bets(problem: Problem, has_variances: bool) -> FloatMatrix:
    """The values of λ, and ψ at each."""
    rates = 2 * _HALVINGS
    if has_variances:
        return np.array([rates, rates**2 / 2])
    if problem.law == "bernoulli" and not problem.overtaking:  # else a turn's rewards are averaged
        return np.array([rates, np.log(np.cosh(rates))])
    rates = 0.75 * _HALVINGS
    return np.array([rates, -np.log1p(-rates) - rates])


@formula
def _may_differ(lead: float, variance: float, bar: float) -> bool:
    """A quick first test: the mixture is never above exp(0.7 D² / V)."""
    return 0.7 * lead * lead > bar * variance


@kernel
def _differ(lead: float, variance: float, bets: FloatMatrix, bar: float) -> bool:
    """Whether the mixture has reached e to the `bar`."""
    most, wealth = -math.inf, 0.0
    for j in range(bets.shape[1]):
        most = max(most, bets[0, j] * abs(lead) - bets[1, j] * variance)
    for j in range(bets.shape[1] if most >= bar else 0):
        wealth += exp(bets[0, j] * abs(lead) - bets[1, j] * variance - bar)
    return wealth >= len(bets[0])


class SequentialTest(Trial, kind="sequential_test"):
    """Split evenly, and drop each arm that another clearly beats, until one is left.

    The arm that beats the `control` is declared the winner. If none does, or `control` is false,
    the last arm left is. The probability of ever declaring a false winner is at most `alpha`, at
    any sample size.
    """

    alpha: Level = 0.05
    control: Control = None

    def check(self, problem: Problem) -> None:
        super().check(problem)
        require_tails(problem, self.kind)
        if problem.arms > MOST_COMPARED:
            cause = f"{self.kind} compares every pair of at most {MOST_COMPARED:,} arms"
            raise InputError(f"{cause}; use fewer arms, or thompson", "kind")
        self.control_arm = control_of(self.control, problem)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        arms, size, gaussian = problem.arms, len(streams), problem.law == "gaussian"
        known = [problem.sd**2] * arms if gaussian else problem.variances or [0.0] * arms
        self.scale = 1 / (math.sqrt(statistics.fmean(known)) or problem.high - problem.low)
        self.seen_part = 0.0 if gaussian else 1 / 3 if any(known) else 1.0  # of V
        self.known_part = (1 - self.seen_part) * self.scale**2 * np.array(known, float)
        self.bets, self.bar = _bets(problem, any(known)), math.log(2 * (arms - 1) / self.alpha)
        # The arms that are `left` stay packed, so the arrays below are (replication, place).
        self.arm_at = np.tile(np.arange(arms, dtype=np.int32), (size, 1))
        self.counts, self.turn_totals, self.totals = np.zeros((3, size, arms))
        self.beaten = np.zeros((size, arms), np.bool_)
        self.variances = np.zeros((size, arms * (arms - 1) // 2))  # V, for each pair of places
        # And these are (replication, arm): its place or NO_ARM, and whose turn comes after its own.
        self.place_of, self.after = self.arm_at.copy(), (self.arm_at + 1) % arms
        self.left, self.awaited = np.full((2, size), arms, np.int32)
        self.choice[:] = self.first

    @kernel
    def recommend(self, round: int) -> Ints:
        after, choice = self.after, self.choice
        for r in range(len(choice)):
            choice[r] = after[r, np.uint32(choice[r])]
        return choice

    @kernel
    def receive(self, feedback: Feedback) -> None:
        """Count the rewards. A turn ends once no arm that is left is `awaited`.

        Where consumers pull an arm again out of turn, only its first reward counts: they may have
        done so because of what it paid. Rewards that come early by a random delay are averaged.
        """
        who, arm, reward, _ = feedback
        counts, turn_totals, left, awaited = self.counts, self.turn_totals, self.left, self.awaited
        place_of, scale = self.place_of, self.scale
        for i in range(len(who)):
            r = np.uint32(who[i])
            if left[r] == 1 or place_of[r, np.uint32(arm[i])] < 0:
                continue
            place = np.uint32(place_of[r, np.uint32(arm[i])])
            if counts[r, place] and not self.problem.overtaking:
                continue
            awaited[r] -= counts[r, place] == 0
            counts[r, place] += 1
            turn_totals[r, place] += reward[i] * scale
            if awaited[r]:
                continue
            if self._compare(r):
                self._drop(r)
            awaited[r] = left[r]
            for a in range(left[r]):
                counts[r, a], turn_totals[r, a] = 0.0, 0.0

    @formula
    def _compare(self, r: np.uint32) -> bool:
        """End a turn, and mark the arms that are beaten. True if any is."""
        known, means, totals = self.counts, self.turn_totals, self.totals  # the first two are spent
        variances, bar, found, row = self.variances, self.bar, False, np.uint64(0)
        for a in range(np.uint64(self.left[r])):
            share = 1 / known[r, a]
            known[r, a] = own = share * self.known_part[np.uint32(self.arm_at[r, a])]
            means[r, a] = mean = means[r, a] * share
            totals[r, a] = total = totals[r, a] + mean
            close = 0
            for b in range(a):
                more = own + known[r, b] + self.seen_part * (mean - means[r, b]) ** 2
                variances[r, row + b] = variance = variances[r, row + b] + more
                close += _may_differ(total - totals[r, b], variance, bar)
            for b in range(a if close else np.uint64(0)):
                lead, variance = total - totals[r, b], variances[r, row + b]
                if _may_differ(lead, variance, bar) and _differ(lead, variance, self.bets, bar):
                    ahead, behind = (a, b) if lead > 0 else (b, a)
                    self.beaten[r, behind], found = True, True
                    if self.arm_at[r, behind] == self.control_arm:
                        self.winner[r], self.decided[r] = self.arm_at[r, ahead], self.observed
            row += a
        return found

    @formula
    def _drop(self, r: np.uint32) -> None:
        """Take the beaten arms out, and close up the rest."""
        kept, pair, before = 0, 0, self.left[r]
        for a in range(before):
            arm = self.arm_at[r, a]
            self.place_of[r, arm] = NO_ARM if self.beaten[r, a] else kept
            if self.beaten[r, a]:
                continue
            for b in range(a):
                if not self.beaten[r, b]:
                    self.variances[r, pair] = self.variances[r, a * (a - 1) // 2 + b]
                    pair += 1
            self.arm_at[r, kept], self.totals[r, kept] = arm, self.totals[r, a]
            kept += 1
        following, self.left[r] = self.arm_at[r, 0], kept
        for arm in range(self.after.shape[1] - 1, -1, -1):
            self.after[r, arm], self.beaten[r, arm] = following, False
            following = arm if self.place_of[r, arm] >= 0 else following
        if kept == 1 and not self.decided[r]:
            self.winner[r], self.decided[r] = self.arm_at[r, 0], self.observed

    def standings(self) -> FloatMatrix:
        totals = np.take_along_axis(self.totals, self.place_of, axis=1)
        return np.ascontiguousarray(np.where(self.place_of >= 0, totals, -np.inf).T)
