"""Any policy, in a scene where only some replications act in each round."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from abm.core.arrays import Ints
from abm.core.setup import Metric
from abm.core.streams import Streams
from abm.learners.base import Policy, can_handle, require_fit
from abm.learners.feedback import Feedback
from abm.learners.problem import Problem


def for_idle_rounds(policy: Policy) -> Policy:
    """The policy itself if it handles idle rounds, or else a slower stand-in that does."""
    return policy if can_handle(policy, "idle rounds") else Apart(inner=policy)


def _busy(problem: Problem) -> Problem:
    return dataclasses.replace(problem, idle=False)


class Apart(Policy):
    """Gives each replication a copy of `inner`, whose rounds are its own customers."""

    inner: Policy

    handles = ("idle rounds",)

    def check(self, problem: Problem) -> None:
        require_fit(self.inner, _busy(problem))

    def prepare(self, problem: Problem, streams: Streams) -> None:
        self.inner.prepare(_busy(problem), streams)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.copies = [copy.deepcopy(self.inner) for _ in streams.replications]
        for each, number in zip(self.copies, streams.replications, strict=True):
            each.start(_busy(problem), streams.over(range(number, number + 1)))

    def recommend(self, round: int) -> Ints:
        for r in self.who[: self.attended].tolist():
            self.choice[r] = self.copies[r].recommend(int(self.times[r]) + 1)[0]
        return self.choice

    def receive(self, feedback: Feedback) -> None:
        for i, r in enumerate(feedback.who.tolist()):
            self.copies[r].observe(feedback.arm[i : i + 1], feedback.reward[i : i + 1])

    def metrics(self) -> Sequence[Metric]:
        return self.inner.metrics()

    def measure(self) -> Mapping[str, Any]:
        measured = [each.measure() for each in self.copies]
        return {name: np.hstack([each[name] for each in measured]) for name in measured[0]}
