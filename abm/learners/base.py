"""What every planner's policy provides, and which problems it fits."""

import math
from typing import Any, ClassVar, Literal

import numpy as np

from abm.core.arrays import Array, Floats, Ints, Keys, copy_into, zeros
from abm.core.compiled import Variable, formula, kernel
from abm.core.errors import InputError
from abm.core.setup import Rule
from abm.core.streams import Streams, uniform
from abm.learners.declarations import Declarations
from abm.learners.feedback import Feedback
from abm.learners.problem import Feature, Problem

Ability = Feature | Literal["ignoring contexts"]
CONTEXT_FREE: tuple[Ability, ...] = ("delay", "availability", "idle rounds", "ignoring contexts")
_DESCRIBED = {
    "delay": "rewards that are delayed or come in batches",
    "availability": "arms that arrive or retire",
    "contexts": "contexts",
    "idle rounds": "rounds in which it has no customer",
    "tastes": "consumers whose tastes it knows",
}


class Policy(Declarations, Rule, family="planner"):
    """A rule for choosing arms, in many replications at once. Any role may hold one.

    It is told the `Problem` and its own observations, and has no path to anything else. It is
    refused on a problem with features that it does not list in `handles`:

    - With "delay", `pulled` and `receive` are called in place of `observe`.
    - With "idle rounds" likewise, and each round begins with `attend`.
    - With "availability", it must keep to the arms `on_offer`.
    - With "contexts", it finds each round's in `context`, as (dimension, replication). With
      "ignoring contexts", it runs beside them without looking.
    - With "tastes", it finds the number of each consumer's in `taste`; see `Problem.tastes`.

    `keys` are the subclass's own to draw from. `observed` counts the rounds so far, and `times`
    those in which it had a customer: one number for all, or with idle rounds one for each.
    """

    handles: ClassVar[tuple[Ability, ...]] = ()
    takes_warm_start: ClassVar[bool] = True  # whether it can use rewards that it did not ask for

    observed = Variable()
    arms_offered = Variable()
    attended = Variable()

    def __init_subclass__(cls, **options: Any) -> None:
        """An ability is not inherited past an override that it rests on."""
        super().__init_subclass__(**options)
        learner = next(vars(c) for c in cls.__mro__ if {"observe", "receive"} & vars(c).keys())
        lost = set() if "receive" in learner else {"delay", "idle rounds"}
        if "recommend" in vars(cls) and "handles" not in vars(cls):
            lost.add("idle rounds")  # it may take the round for its own count of customers
        if lost.intersection(cls.handles):
            cls.handles = tuple(ability for ability in cls.handles if ability not in lost)

    def check(self, problem: Problem) -> None:
        """Raise `InputError` if this rule is not sound for the problem."""

    def stops_exploring(self) -> bool:
        """Whether it can settle on a worse arm for good. Intervals then allow for such runs."""
        return False

    def prepare(self, problem: Problem, streams: Streams) -> None:
        """Work out once, and keep in attributes, what every batch must know beforehand."""

    def start(self, problem: Problem, streams: Streams) -> None:
        """Begin knowing nothing, in ``len(streams)`` replications."""
        size = len(streams)
        self.problem, self.keys, self.observed = problem, streams.keys(), 0
        self.times = np.zeros(size if problem.idle else (), np.int64)
        self.choice, self.no_ages = zeros((size,), np.int32), zeros((size,), np.int32)
        self.offer_list, self.arms_offered = np.arange(problem.arms, dtype=np.int32), problem.arms
        self.who, self.attended = np.arange(size, dtype=np.int32), size
        self.context = np.ones((max(problem.dimension, 1), size))
        self.taste = np.zeros(size if problem.tastes else 0, np.int32)

    def warm_up(self, arm: Ints, reward: Floats) -> None:
        """Learn one of the free rewards that come before round 1."""
        self.observe(arm, reward)

    @property
    def on_offer(self) -> Ints:
        """The arms that may be recommended."""
        return self.offer_list[: self.arms_offered]

    @kernel
    def offer(self, arms: Ints) -> None:
        """Learn which arms are on offer from this round on, in rising order."""
        self.arms_offered = len(arms)
        copy_into(self.offer_list[: len(arms)], arms)

    @kernel
    def attend(self, who: Ints) -> None:
        """Learn which replications have a customer in this round. They are kept in `who`, up to
        `attended`. Choices for the others are ignored, and no reward comes for them."""
        self.attended = len(who)
        copy_into(self.who[: len(who)], who)

    @kernel
    def recommend(self, round: int) -> Ints:
        """An arm for each replication. The array may be reused in the next round."""
        raise NotImplementedError

    @kernel
    def observe(self, arm: Ints, reward: Floats) -> None:
        """Learn which arm each consumer pulled, and what it paid."""
        self.pulled(arm)
        self.receive(Feedback(self.who, arm, reward, self.no_ages))

    @kernel
    def pulled(self, arm: Ints) -> None:
        """Learn which arm each consumer pulled, before its reward arrives."""
        self.count_round()

    @kernel
    def receive(self, feedback: Feedback) -> None:
        """Learn the rewards that arrive at the end of this round."""

    @kernel
    def explore(self, chance: float, after: int, keys: Keys, round: int) -> Ints:
        """With the given chance, replace each `choice` by one of the arms on offer, drawn
        uniformly. A replication that has had fewer than `after` pulls keeps its choice."""
        arms, choice = self.arms_offered, self.choice
        stretch, gaps = arms / chance, self.offer_list[arms - 1] >= arms
        for r in range(len(choice)):
            place, kept = uniform(keys[r], round) * stretch, choice[r]
            wild = (place < arms) & (time_of(self.times, r) >= after)
            drawn = np.int32(min(place, arms))
            choice[r] = (~drawn if gaps else drawn) if wild else kept
        for r in range(len(choice) if gaps else 0):  # apart from the draws, so that those vectorise
            choice[r] = self.offer_list[~choice[r]] if choice[r] < 0 else choice[r]
        return choice

    @formula
    def count_round(self) -> None:
        """Bring `observed` and `times` up to date."""
        self.observed += 1
        _add_one(self.times, self.who[: self.attended])


@formula
def time_of(times: Array, r: int) -> int:
    """A replication's pulls so far, from `Policy.times`."""
    if times.ndim == 0:
        return int(times[()])
    return int(times[r])


@kernel
def _add_one(times: Array, who: Ints) -> None:
    if times.ndim == 0:
        times[()] += 1
    else:
        for r in who:
            times[np.uint32(r)] += 1


def can_handle(policy: Policy, feature: Feature) -> bool:
    """Whether the policy is made for this feature."""
    return feature in policy.handles or f"ignoring {feature}" in policy.handles


def require_fit(policy: Policy, problem: Problem) -> None:
    """Refuse a policy that is not made for this problem."""
    for feature in problem.features:
        if not can_handle(policy, feature):
            cause = f"{policy.kind} cannot handle {_DESCRIBED[feature]}"
            able = "lin_ucb" if feature == "contexts" else "thompson or ucb1"
            raise InputError(f"{cause}; use a planner that can, such as {able}", "kind")
    if problem.warm_start and not policy.takes_warm_start:
        raise InputError(f"{policy.kind} takes no warm start; use thompson or ucb1", "kind")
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
