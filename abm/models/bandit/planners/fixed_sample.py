"""What the designs with a fixed sample size share: taking turns, looking, and committing."""

import math
from collections.abc import Sequence

import numpy as np

from abm.core.arrays import Floats, Ints, Keys
from abm.core.compiled import lean_kernel
from abm.core.streams import Streams, uniform
from abm.core.words import counted
from abm.learners.feedback import Feedback
from abm.learners.problem import Problem
from abm.models.bandit.planners.trial import Trial

_NEVER = 2**31 - 1


@lean_kernel
def _take_turns(first: Ints, shift: int, arms: int, winner: Ints, choice: Ints) -> None:
    for r in range(len(choice)):
        turn, kept = first[r] + shift, winner[r]
        choice[r] = kept if kept >= 0 else turn - (arms if turn >= arms else 0)


@lean_kernel
def _count(sums: Floats, owed: Ints, news: Feedback, origin: float) -> bool:
    """Add to each arm's count, total and squares. True if some replication is due for a look."""
    due = False
    for i in range(len(news.who)):
        r, a, x = np.uint32(news.who[i]), np.uint32(news.arm[i]), news.reward[i] - origin
        sums[0, a, r] += 1
        sums[1, a, r] += x
        sums[2, a, r] += x * x
        owed[r] -= 1
        due |= owed[r] <= 0
    return due


@lean_kernel
def _leader(sums: Floats, key: np.uint64, bar: float, sd: float) -> tuple[int, bool]:
    """The arm with the highest mean, and whether its z against every other reaches the bar.

    `sums` is one replication's. Where `sd` is 0, each pair's variance is pooled.
    """
    count, total, squares = sums[0], sums[1], sums[2]
    leader, top, ties = 0, -math.inf, 0
    for a in range(len(count)):
        mean = total[a] / count[a] if count[a] else -math.inf
        ties = 1 if mean > top else ties + (mean == top)
        if mean >= top and uniform(key, a + 1) * ties < 1:
            leader, top = a, mean
    clear = True
    for a in range(len(count)):
        both = count[a] + count[leader]
        pooled = (squares[a] + squares[leader]) / both - ((total[a] + total[leader]) / both) ** 2
        stderr = math.sqrt((sd * sd or max(pooled, 0.0)) * both / (count[a] * count[leader]))
        gap = top - total[a] / count[a]
        clear &= a == leader or (gap > 0 and gap >= bar * stderr)
    return leader, clear or bar < 0


@lean_kernel
def _look(
    sums: Floats,
    keys: Keys,
    round: int,
    owed: Ints,
    stage: Ints,
    winner: Ints,
    decided: Ints,
    schedule: Ints,
    bar: float,
    sd: float,
) -> bool:
    """Test where a look is due. True if some replication has still not committed."""
    undecided = False
    for r in range(len(owed)):
        if owed[r] <= 0:
            seen = schedule[stage[r]] - owed[r]
            while stage[r] < len(schedule) and schedule[stage[r]] <= seen:
                stage[r] += 1
            leader, clear = _leader(sums[:, :, r], keys[r], bar, sd)
            if clear or stage[r] == len(schedule):
                winner[r], decided[r], owed[r] = leader, round * clear, _NEVER
            else:
                owed[r] = schedule[stage[r]] - seen
        undecided |= winner[r] < 0
    return undecided


class FixedSample(Trial):
    """Split evenly until enough rewards have arrived, then commit to the highest mean."""

    def design(self, problem: Problem) -> tuple[int, int, float]:
        """The rewards wanted for each arm, the looks at them, and the z that declares a winner."""
        raise NotImplementedError

    def check(self, problem: Problem) -> None:
        super().check(problem)
        self.per_arm, self.stages, self.bar = self.design(problem)
        self.in_all, self.horizon = self.per_arm * problem.arms, problem.rounds

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.check(problem)
        self.sums = np.zeros((3, problem.arms, len(streams)))
        wanted = [-(-self.per_arm * (j + 1) // self.stages) for j in range(self.stages)]
        self.schedule = np.array([min(n * problem.arms, _NEVER) for n in wanted], np.int32)
        self.owed = np.full(len(streams), self.schedule[0], np.int32)  # rewards until the next look
        self.stage = np.zeros(len(streams), np.int32)
        self.origin = float(problem.low) if math.isfinite(problem.low) else 0.0
        self.known_sd = problem.noise if problem.law in ("gaussian", "deterministic") else 0.0
        self.open = True

    def recommend(self, round: int) -> Ints:
        if not self.open:
            return self.winner
        arms = self.problem.arms
        _take_turns(self.first, round % arms, arms, self.winner, self.choice)
        return self.choice

    def receive(self, news: Feedback) -> None:
        if self.open and _count(self.sums, self.owed, news, self.origin):
            state = self.owed, self.stage, self.winner, self.decided
            rule = self.schedule, self.bar, float(self.known_sd)
            self.open = _look(self.sums, self.keys, self.observed, *state, *rule)

    def arm_bytes(self) -> int:
        return 24

    def notes(self) -> Sequence[str]:
        each, horizon = counted(self.per_arm, "reward"), counted(self.horizon, "round")
        size = f"{self.kind} takes {each} from each arm, {self.in_all:,} in all"
        late = f", so it cannot finish in {horizon}" * (self.in_all > self.horizon)
        return [f"{size}{late}."]
