"""What the designs that declare a winner share."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from abm.core.arrays import Array, FloatMatrix, Ints
from abm.core.choice import pick_highest
from abm.core.errors import InputError, placed
from abm.core.fields import Real
from abm.core.observed.labels import control_among
from abm.core.setup import Metric
from abm.core.streams import Streams, uniforms
from abm.learners.base import Policy
from abm.learners.problem import Problem

NO_ARM = -1


def _arm_or_false(value: Any) -> Any:
    if value is not False and type(value) not in (str, int):
        raise InputError(f"should be an arm's name, its number from 0, or false, not {value!r}")
    return value


Level = Annotated[Real, Field(ge=1e-12, le=0.5)]
Control = Annotated[bool | int | str, BeforeValidator(_arm_or_false)] | None


def control_of(control: Control, problem: Problem) -> int:
    """The arm that a design's `control` key means."""
    if control is None:
        return control_among(problem.names or ())
    with placed("control"):
        return NO_ARM if control is False else problem.number_of(control)


class Trial(Policy):
    """A design that lets the arms take turns, from a random `first`, and may declare a winner.

    `decided` is the round at whose end it declared the arm `winner`, or 0. A winner claims to be
    better than `control_arm` or, if it is that arm or there is none, better than all the others.
    """

    handles = ("delay",)
    takes_warm_start = False
    control_arm = NO_ARM

    def stops_exploring(self) -> bool:
        return True

    def check(self, problem: Problem) -> None:
        if problem.arms < 2:
            raise InputError(f"{self.kind} compares arms, and there is one; add another", "kind")

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.check(problem)
        self.winner = np.full(len(streams), NO_ARM, np.int32)
        self.decided = np.zeros(len(streams), np.int32)
        self.first = (uniforms(self.keys, 0) * problem.arms).astype(np.int32)
        self.tie_keys = streams.role("ties").keys()

    def standings(self) -> FloatMatrix:
        """Scores as (arm, replication), of which the highest would be shipped."""
        raise NotImplementedError

    def would_ship(self) -> Ints:
        """The arm that everyone would get if the test ended now."""
        pick_highest(self.standings(), self.tie_keys, 0, arms := np.empty_like(self.winner))
        return arms

    def metrics(self) -> Sequence[Metric]:
        return [
            Metric("declared", "Share that have declared a winner", "binary"),
            Metric("decided_round", "Round of the decision, where there is one", least=0),
            Metric("false_winner", "Share that have declared a false winner", "binary"),
            Metric("best_shipped", "Share that would ship a best arm", "binary"),
        ]

    def sections(self) -> Sequence[str]:
        return ["curve:declared", "bandit.false_winners"]


def verdict(trial: Trial, means: FloatMatrix) -> dict[str, Array]:
    """A design's metrics, judged by true means that it never sees."""
    declared, every = trial.decided > 0, np.arange(len(trial.decided))
    means = np.broadcast_to(means, (len(means), len(every)))
    won, best = means[trial.winner, every], means.max(axis=0)
    is_true = np.count_nonzero(means >= won, axis=0) == 1
    if trial.control_arm != NO_ARM:
        is_true |= won > means[trial.control_arm]
    return {
        "declared": declared,
        "decided_round": np.where(declared, trial.decided, np.nan),
        "false_winner": declared & ~is_true,
        "best_shipped": means[trial.would_ship(), every] == best,
    }
