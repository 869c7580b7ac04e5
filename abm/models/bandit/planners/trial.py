"""What the designs that declare a winner share."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.errors import InputError
from abm.core.fields import Real
from abm.core.setup import Metric
from abm.core.streams import Streams, uniforms
from abm.learners.problem import Problem
from abm.learners.tallies import TallyPolicy

Level = Annotated[Real, Field(ge=1e-12, le=0.5)]


class Trial(TallyPolicy):
    """A design that lets the arms take turns, from a random `first`, and may declare a winner.

    `winner` is the arm that it has committed to, or -1. `decided` is the round at whose end it
    declared that arm the winner, or 0. The model judges the two.
    """

    handles = ("delay",)

    def stops_exploring(self) -> bool:
        return True

    def check(self, problem: Problem) -> None:
        if problem.arms < 2:
            raise InputError(f"{self.kind} compares arms, and there is one; add another", "kind")

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.winner = np.full(len(streams), -1, np.int32)
        self.decided = np.zeros(len(streams), np.int32)
        self.first = (uniforms(self.keys, 0) * problem.arms).astype(np.int32)

    def metrics(self) -> Sequence[Metric]:
        return [
            Metric("declared", "Share that have declared a winner", "binary"),
            Metric("decided_round", "Round of the decision, where there is one"),
            Metric("false_winner", "Share that have declared a false winner", "binary"),
        ]

    def sections(self) -> Sequence[str]:
        return ["curve:declared", "bandit.false_winners"]
