"""What every planner's policy provides, and which problems it fits."""

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

import numpy as np

from abm.core.arrays import Array, Floats, Ints, zeros
from abm.core.errors import InputError
from abm.core.setup import Metric, Reporting
from abm.core.streams import Streams
from abm.models.bandit.declarations import Declarations
from abm.models.bandit.news import News
from abm.models.bandit.problem import Feature, Problem

Ability = Feature | Literal["ignoring contexts"]
BLIND: tuple[Ability, ...] = ("delay", "availability", "ignoring contexts")
_DESCRIBED = {
    "delay": "rewards that are delayed or come in batches",
    "availability": "arms that arrive or retire",
    "contexts": "contexts",
}


class Policy(Declarations, Reporting, family="planner"):
    """A rule for recommending arms, in many replications at once.

    It is told the `Problem` and its own observations, and has no path to anything else. It is
    refused on a problem with features that it does not list in `handles`. With "delay", `pulled`
    and `receive` are called in place of `observe`. With "availability", it must keep to the arms
    `on_offer`. With "contexts", it finds each round's in `context`, as (dimension, replication);
    with "ignoring contexts", it runs beside them without looking.
    """

    handles: ClassVar[tuple[Ability, ...]] = ()

    def check(self, problem: Problem) -> None:
        """Raise `InputError` if this rule is not sound for the problem."""

    def prepare(self, problem: Problem, streams: Streams) -> None:
        """Work out once, and keep in attributes, what every batch must know beforehand."""

    def start(self, problem: Problem, streams: Streams) -> None:
        """Begin knowing nothing, in ``len(streams)`` replications."""
        self.problem = problem
        self.keys = streams.keys()
        self.choice = zeros((len(streams),), np.int32)
        self.on_offer = np.arange(problem.arms, dtype=np.int32)
        self.context = np.ones((1, len(streams)))

    def offer(self, arms: Ints) -> None:
        """Learn which arms are on offer from this round on."""
        self.on_offer = arms

    def recommend(self, round: int) -> Ints:
        """An arm for each replication. The array may be reused in the next round."""
        raise NotImplementedError

    def observe(self, arm: Ints, reward: Floats) -> None:
        """Learn which arm each consumer pulled, and what it paid."""

    def pulled(self, arm: Ints) -> None:
        """Learn which arm each consumer pulled, while its reward is still on its way."""

    def receive(self, news: News) -> None:
        """Learn the rewards that arrive at the end of this round."""

    def metrics(self) -> Sequence[Metric]:
        """Columns that this policy adds to the records."""
        return []

    def measure(self) -> Mapping[str, Array | float]:
        """The present values of those columns."""
        return {}

    def arm_bytes(self) -> int:
        """Roughly the memory that a round touches for each arm and replication."""
        return 12

    def stored_bytes(self, problem: Problem) -> int:
        """Roughly the memory for each replication that a round barely touches."""
        return 0


def can_handle(policy: Policy, feature: Feature) -> bool:
    """Whether the policy is made for this feature."""
    if feature == "contexts" and "ignoring contexts" in policy.handles:
        return True
    # A subclass that learns in its own `observe` would never hear of late rewards.
    learner = next(vars(c) for c in type(policy).__mro__ if {"observe", "receive"} & set(vars(c)))
    return feature in policy.handles and (feature != "delay" or "receive" in learner)


def require_fit(policy: Policy, problem: Problem) -> None:
    """Refuse a policy that is not made for this problem."""
    for feature in problem.features:
        if not can_handle(policy, feature):
            cause = f"{policy.kind} cannot handle {_DESCRIBED[feature]}"
            able = "lin_ucb" if feature == "contexts" else "thompson or ucb1"
            raise InputError(f"{cause}; use a planner that can, such as {able}", "kind")
    policy.check(problem)


def require_bounds(problem: Problem, kind: str) -> None:
    """Refuse rewards that have no known range."""
    if math.isinf(problem.high - problem.low):
        cause = f"{kind} needs rewards in a known range, and these arms' are unbounded"
        raise InputError(f"{cause}; use thompson, or arms or priors that are bounded", "kind")


def require_tails(problem: Problem, kind: str) -> None:
    """Refuse rewards that are neither Gaussian nor in a known range."""
    if problem.law != "gaussian":
        require_bounds(problem, kind)
