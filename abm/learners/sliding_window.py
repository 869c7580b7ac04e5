"""SW-UCB, from Garivier and Moulines, "On upper-confidence bound policies for switching bandit
problems" (2011)."""

import math

import numpy as np

from abm.core.arrays import BLOCK, scratch
from abm.core.compiled import kernel
from abm.core.elementary import log
from abm.core.errors import InputError
from abm.core.fields import Count, Positive
from abm.core.streams import Streams
from abm.learners.base import require_tails
from abm.learners.estimates import Arm
from abm.learners.feedback import Feedback
from abm.learners.index import IndexPolicy
from abm.learners.problem import Problem

MOST_WINDOW = 10_000_000


class SlidingWindowUcb(IndexPolicy, kind="sliding_window_ucb"):
    """Take the highest mean + s √(ξ ln min(t, τ) / n), counting only the last τ rewards to arrive.

    τ is `window`, by default 2 √(T ln T), the paper's choice for one change in T rewards, a warm
    start's included. ξ is `exploration`, which the paper's bound needs above 1/2. s is as for
    `ucb1`.
    """

    window: Count | None = None
    exploration: Positive = 0.6

    def length(self, problem: Problem) -> int:
        """The window, which need not outlast the run. The default has room for every arm."""
        rewards = problem.pulls_before(problem.rounds + 1)
        tuned = math.ceil(2 * math.sqrt(rewards * math.log(rewards)))
        return min(self.window or max(tuned, 10 * problem.arms), rewards)

    def check(self, problem: Problem) -> None:
        require_tails(problem, self.kind)
        if self.length(problem) > MOST_WINDOW:
            raise InputError(f"is above the limit of {MOST_WINDOW:,}; lower it", "window")

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.span, size = self.length(problem), len(streams)
        self.past_arms = np.full((self.span, size), -1, np.int32)  # a ring buffer; -1 is empty
        self.past_rewards, self.oldest = np.empty((self.span, size)), np.zeros(size, np.uint32)

    def index(self, arm: Arm, t: float) -> float:
        width = math.sqrt(self.exploration * log(min(t, self.span)))
        return arm.mean + self.scale * width * arm.inverse_root

    @kernel
    def receive(self, feedback: Feedback) -> None:
        """Put each reward in the place of its replication's oldest, and take that out."""
        self.estimates.count(feedback.who, feedback.arm, feedback.reward, 1)
        who, arms = scratch(BLOCK, np.int32), scratch(BLOCK, np.int32)
        rewards, gone = scratch(BLOCK, np.float64), 0
        for i in range(len(feedback.who)):
            r = np.uint32(feedback.who[i])
            row = self.oldest[r]
            who[gone], arms[gone] = r, self.past_arms[row, r]
            rewards[gone], gone = self.past_rewards[row, r], gone + (arms[gone] >= 0)
            self.past_arms[row, r], self.past_rewards[row, r] = feedback.arm[i], feedback.reward[i]
            self.oldest[r] = row + 1 if row + 1 < self.span else 0
            if gone == BLOCK or i + 1 == len(feedback.who):
                self.estimates.count(who[:gone], arms, rewards, -1)
                gone = 0
