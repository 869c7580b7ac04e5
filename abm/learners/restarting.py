"""KL-UCB that starts afresh when it detects a change, after GLR-klUCB in Besson, Kaufmann,
Maillard and Seznec, "Efficient change-point detection for tackling piecewise-stationary bandits"
(2022)."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import formula, kernel
from abm.core.elementary import log
from abm.core.fields import Probability
from abm.core.setup import Metric
from abm.core.streams import Streams
from abm.learners.base import CONTEXT_FREE
from abm.learners.feedback import Feedback
from abm.learners.imed import negentropy
from abm.learners.kl_ucb import KlUcb
from abm.learners.problem import Problem

_STRIDE = 3  # an arm is tested after every 2**3 of its rewards
_MARKS = 4  # splits tested for each stride, which doubles from 2**3 on


@formula
def _split(count: int, mark: int) -> int:
    """How many rewards an arm had when this mark was last written, or at most 0 if it never was."""
    shift = _STRIDE + mark // _MARKS
    latest = (count - 1) >> shift
    return (latest - (latest - mark) % _MARKS) << shift


@formula
def _stands_out(count: int, mean: float, before: int, early: float, least: float) -> bool:
    """Whether the squared z of a change, at a variance of 1, is above `least` times the count."""
    return (before > 0) & ((early - before * mean) ** 2 > least * before * (count - before))


@formula
def _log_ratio(count: int, total: float, before: int, early: float) -> float:
    """Bernoulli's, for a change after the first `before` rewards. It is at most the squared z."""
    after = count - before
    first, second = min(early / before, 1.0), min(max((total - early) / after, 0.0), 1.0)
    apart = before * negentropy(first) + after * negentropy(second)
    return apart - count * negentropy(min(total / count, 1.0))


@kernel
def _watch(
    pulls: Floats,
    totals: Floats,
    marks: Floats,
    restarts: Floats,
    feedback: Feedback,
    scale: tuple[float, float, bool],
    log_risk: float,
) -> None:
    """Count the rewards, and forget everything where an arm's recent ones differ from its others.

    ``marks[r, a]`` holds the arm's scaled totals at its last few multiples of each stride.
    """
    low, width, gaussian = scale
    for i in range(len(feedback.who)):
        r, a = np.uint32(feedback.who[i]), np.uint32(feedback.arm[i])
        pulls[a, r] += 1
        totals[a, r] += feedback.reward[i]
        count = int(pulls[a, r])
        if count % (1 << _STRIDE):
            continue
        total = (totals[a, r] - low * count) / width
        total = total if gaussian else max(total, 0.0)
        bar, mean = 1.5 * log(float(count)) - log_risk, total / count
        least, suspects = bar * (2 if gaussian else mean * (1 - mean)) / count, 0
        for j in range(marks.shape[2]):
            suspects += _stands_out(count, mean, _split(count, j), marks[r, a, j], least)
        changed = gaussian and suspects > 0
        for j in range(marks.shape[2] if suspects and not gaussian else 0):
            before, early = _split(count, j), marks[r, a, j]
            if _stands_out(count, mean, before, early, least):
                changed |= _log_ratio(count, total, before, early) > bar
        blocks, level = count >> _STRIDE, 0
        while True:
            marks[r, a, level * _MARKS + blocks % _MARKS] = total
            if blocks % 2:
                break
            blocks, level = blocks // 2, level + 1
        if changed:
            restarts[r] += 1
            for each in range(len(pulls)):
                pulls[each, r], totals[each, r] = 0, 0.0


class RestartingUcb(KlUcb, kind="restarting_ucb"):
    """As `kl_ucb`, but forget every arm when a likelihood-ratio test finds that one has changed.

    With n rewards, the log ratio must pass ln(n^1.5 / `risk`). A share `exploration` of the pulls
    is uniform, so that a change in a neglected arm is seen too. The defaults for K arms and T
    rounds are 1 / √T and √(K ln T / T), at most a half. At most 4 log₂ n splits are tested.
    """

    risk: Annotated[Probability, Field(gt=0)] | None = None
    exploration: Probability | None = None

    handles = CONTEXT_FREE

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        arms, rounds = problem.arms, problem.rounds
        tuned = min(0.5, math.sqrt(arms * math.log(rounds) / rounds))
        self.share = tuned if self.exploration is None else self.exploration
        self.log_risk = math.log(self.risk or rounds**-0.5)
        low, width = (0, problem.sd) if problem.sd else (problem.low, problem.high - problem.low)
        self.scale = float(low), float(width), problem.sd > 0
        strides = ((rounds + problem.warm_start) >> _STRIDE).bit_length()
        self.marks = np.zeros((len(streams), arms, _MARKS * strides))
        self.restarts = np.zeros(len(streams))

    @kernel
    def recommend(self, round: int) -> Ints:
        self.pick_by_score(round)
        return self.explore(self.share, 0, self.keys, round)

    @kernel
    def receive(self, feedback: Feedback) -> None:
        state = self.pulls, self.totals, self.marks, self.restarts
        _watch(*state, feedback, self.scale, self.log_risk)

    def metrics(self) -> Sequence[Metric]:
        return [Metric("restarts", "Restarts", least=0)]

    def measure(self) -> Mapping[str, Array]:
        return {"restarts": self.restarts}
