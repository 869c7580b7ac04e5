"""Successive elimination by tests that are valid at any stopping time.

Each pair of arms has a mixture of supermartingales, as in Howard, Ramdas, McAuliffe and Sekhon,
"Time-uniform, nonparametric, nonasymptotic confidence sequences" (2021). Let d be the difference
between the two arms' rewards in one turn, scaled to [-1, 1], D its sum and V the sum of its
squares. If the first arm is no better, exp(λ D − ψ(λ) V) is a supermartingale for each λ in (0, 1),
where ψ(λ) = −ln(1 − λ) − λ. Where d can only be -1, 0 or 1, ψ(λ) = ln cosh λ will do, for any λ.
With Gaussian rewards, V is D's known variance and ψ(λ) = λ² / 2. By Ville's inequality an average
of these ever reaches 1 / a with a chance of at most a.

A false winner needs one of any two best arms to be dropped, or the only one. Each has K − 1 rivals,
so a = α / (2 (K − 1)) keeps its chance below α.
"""

import math

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.compiled import formula, kernel, lean_kernel
from abm.core.elementary import exp
from abm.core.errors import InputError
from abm.core.streams import Streams
from abm.learners.base import require_tails
from abm.learners.feedback import Feedback
from abm.learners.problem import Problem
from abm.models.bandit.planners.trial import Level, Trial

MOST_COMPARED = 1000
_HALVINGS = 0.5 ** np.arange(12)
# The rows of a replication's sums: each arm's count and total in this turn, the sum of its means in
# all turns, and whether it is beaten.
_COUNT, _TURN, _ALL, _BEATEN = range(4)


def _bets(problem: Problem) -> Floats:
    """The values of λ, and ψ at each."""
    rates = 2 * _HALVINGS
    if problem.law == "gaussian":
        return np.array([rates, rates**2 / 2])
    if problem.law == "bernoulli" and not problem.overtaking:  # else a turn's rewards are averaged
        return np.array([rates, np.log(np.cosh(rates))])
    rates = 0.75 * _HALVINGS
    return np.array([rates, -np.log1p(-rates) - rates])


@lean_kernel
def _next_turn(after: Ints, choice: Ints) -> None:
    for r in range(len(choice)):
        choice[r] = after[r, np.uint32(choice[r])]


@formula
def _may_differ(lead: float, variance: float, bar: float) -> bool:
    """A quick first test: the mixture is never above exp(0.7 D² / V)."""
    return 0.7 * lead * lead > bar * variance


@formula
def _differ(lead: float, variance: float, bets: Floats, bar: float) -> bool:
    """Whether the mixture has reached e to the `bar`."""
    most, wealth = -math.inf, 0.0
    for j in range(bets.shape[1]):
        most = max(most, bets[0, j] * abs(lead) - bets[1, j] * variance)
    for j in range(bets.shape[1] if most >= bar else 0):
        wealth += exp(bets[0, j] * abs(lead) - bets[1, j] * variance - bar)
    return wealth >= len(bets[0])


@formula
def _compare(
    sums: Floats,
    variances: Floats,
    r: np.uint32,
    left: int,
    bets: Floats,
    bar: float,
    gaussian: bool,
) -> bool:
    """End a turn among the `left` arms of replication r, and mark the beaten. True if any is."""
    found, row = False, np.uint64(0)
    for a in range(np.uint64(left)):
        sums[r, _COUNT, a] = share = 1 / sums[r, _COUNT, a]
        sums[r, _TURN, a] = mean = sums[r, _TURN, a] * share
        sums[r, _ALL, a] = total = sums[r, _ALL, a] + mean
        close = 0
        for b in range(a):
            more = share + sums[r, _COUNT, b] if gaussian else (mean - sums[r, _TURN, b]) ** 2
            variances[r, row + b] = variance = variances[r, row + b] + more
            close += _may_differ(total - sums[r, _ALL, b], variance, bar)
        for b in range(a if close else np.uint64(0)):
            lead, variance = total - sums[r, _ALL, b], variances[r, row + b]
            if _may_differ(lead, variance, bar) and _differ(lead, variance, bets, bar):
                sums[r, _BEATEN, b if lead > 0 else a], found = 1, True
        row += a
    return found


@kernel
def _drop(sums: Floats, variances: Floats, places: Ints, after: Ints) -> int:
    """Take one replication's beaten arms out, close up the rest, and count those."""
    arms = np.flatnonzero(places >= 0)
    kept, pair = np.flatnonzero(sums[_BEATEN, : len(arms)] == 0), 0
    places.fill(-1)
    for new, a in enumerate(kept):
        places[arms[a]], sums[_ALL, new], sums[_BEATEN, new] = new, sums[_ALL, a], 0
        for b in kept[:new]:
            variances[pair], pair = variances[a * (a - 1) // 2 + b], pair + 1
    following = int(arms[kept[0]])
    for arm in range(len(places) - 1, -1, -1):
        after[arm] = following
        following = arm if places[arm] >= 0 else following
    return len(kept)


@lean_kernel
def _weigh(
    news: Feedback,
    round: int,
    sums: Floats,
    variances: Floats,
    places: Ints,
    after: Ints,
    turns: Ints,
    winner: Ints,
    decided: Ints,
    bets: Floats,
    rule: tuple[float, float, bool],
) -> None:
    """Count the rewards. A turn ends once every arm left has one; then drop the beaten arms.

    ``turns[r]`` counts the arms that are left, and those for which the turn is waiting.
    """
    scale, bar, gaussian = rule
    for i in range(len(news.who)):
        r = np.uint32(news.who[i])
        if winner[r] >= 0 or places[r, np.uint32(news.arm[i])] < 0:
            continue
        place = np.uint32(places[r, np.uint32(news.arm[i])])
        turns[r, 1] -= sums[r, _COUNT, place] == 0
        sums[r, _COUNT, place] += 1
        sums[r, _TURN, place] += news.reward[i] * scale
        if turns[r, 1]:
            continue
        if _compare(sums, variances, r, turns[r, 0], bets, bar, gaussian):
            turns[r, 0] = _drop(sums[r], variances[r], places[r], after[r])
        turns[r, 1] = turns[r, 0]
        for a in range(turns[r, 0]):
            sums[r, _COUNT, a], sums[r, _TURN, a] = 0.0, 0.0
        if turns[r, 0] == 1:
            winner[r], decided[r] = after[r, 0], round


class SequentialTest(Trial, kind="sequential_test"):
    """Split evenly, drop each arm that another clearly beats, and declare the last one the winner.

    The chance of ever declaring a false winner is at most `alpha`, at any sample size.
    """

    alpha: Level = 0.05

    def check(self, problem: Problem) -> None:
        super().check(problem)
        require_tails(problem, self.kind)
        if problem.arms > MOST_COMPARED:
            cause = f"{self.kind} compares every pair of at most {MOST_COMPARED:,} arms"
            raise InputError(f"{cause}; use fewer arms, or thompson", "kind")
        self.rivals = problem.arms - 1

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        arms, size, gaussian = problem.arms, len(streams), problem.law == "gaussian"
        self.sums = np.zeros((size, 4, arms))
        self.variances = np.zeros((size, arms * (arms - 1) // 2))
        # The arms that are left stay packed: each has its place in those two, or -1 once dropped.
        self.places = np.tile(np.arange(arms, dtype=np.int32), (size, 1))
        self.after, self.turns = (self.places + 1) % arms, np.full((size, 2), arms, np.int32)
        self.bets = _bets(problem)
        scale = 1 / (problem.sd or problem.high - problem.low)
        self.rule = scale, math.log(2 * (arms - 1) / self.alpha), gaussian
        self.choice[:] = self.first

    def recommend(self, round: int) -> Ints:
        _next_turn(self.after, self.choice)
        return self.choice

    def receive(self, news: Feedback) -> None:
        state = self.sums, self.variances, self.places, self.after, self.turns
        _weigh(news, self.observed, *state, self.winner, self.decided, self.bets, self.rule)

    def arm_bytes(self) -> int:
        return 40 + 4 * self.rivals
