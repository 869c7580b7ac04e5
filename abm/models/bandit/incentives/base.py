"""What the planners that reckon with their consumers' interests share."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.choice import pick_highest
from abm.core.compiled import lean_kernel
from abm.core.distributions import Distribution
from abm.core.errors import InputError, placed
from abm.core.streams import Streams, uniforms
from abm.learners.base import Policy
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.learners.tallies import BayesianPolicy
from abm.learners.thompson import Thompson
from abm.models.bandit.incentives.theory import require
from abm.models.bandit.incentives.theory.reach import blockers, priors_of, reasons

MOST_ARMS = 50  # under a wrapper


class IncentivePolicy(BayesianPolicy):
    """A planner that aims to be obeyed. `held` is the problem with the priors that it holds."""

    handles = ()
    needs: ClassVar[dict[str, bool]] = {}  # see `require`

    def check(self, problem: Problem) -> None:
        self.hold(problem)
        require(self.held, self.kind, **self.needs)
        super().check(problem)

    def hold(self, problem: Problem) -> None:
        """Take on a problem."""
        self.held = dataclasses.replace(problem, priors=self.believed(problem))
        self.is_right = same_priors(self.held.priors, problem.priors)

    def prepare(self, problem: Problem, streams: Streams) -> None:
        self.hold(problem)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.beliefs = Beliefs(self.held.priors, problem)
        self.estimates = np.empty_like(self.totals)
        self.estimate()

    def estimate(self) -> None:
        """Bring the posterior means, `estimates`, up to date."""
        self.beliefs.means(self.pulls, self.totals, self.estimates)

    def exploit(self, round: int) -> Ints:
        """Choose the highest of `estimates`."""
        pick_highest(self.estimates, self.keys, round, self.choice)
        return self.choice

    def theory(self, regret: Callable[[Any], Floats]) -> dict[str, Any]:
        """The facts that draw an exact regret curve, unless the planner's priors are wrong."""
        rounds = np.unique(np.linspace(0, self.held.rounds, 11).round().astype(int))[1:]
        curve = {"rounds": rounds, "values": regret(rounds)}
        return {"theory": {"regret": curve}} if self.is_right else {}

    def notes(self) -> Sequence[str]:
        return reasons(self.held)

    def sections(self) -> Sequence[str]:
        return ["incentives.growth", "incentives.plans"]

    def arm_bytes(self) -> int:
        return 20


class Wrapper(IncentivePolicy):
    """A planner that passes on some proposals of an `inner` one, and otherwise exploits."""

    inner: Policy = dataclasses.field(default_factory=Thompson)

    def check(self, problem: Problem) -> None:
        if problem.arms > MOST_ARMS:
            raise InputError(f"{self.kind} takes at most {MOST_ARMS} arms; use fewer", "kind")
        super().check(problem)
        with placed("inner"):
            self.inner.check(self.held)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.coins, self.decoys = streams.role("coins").keys(), streams.role("decoys").keys()
        self.blocked = np.isin(np.arange(problem.arms), list(blockers(self.held)))
        self.any_blocked = bool(self.blocked.any())
        self.prior_means = np.array([prior.expectation() for prior in priors_of(self.held)])

    def ask(self, turn: int) -> Ints:
        """The inner planner's proposals."""
        return checked(self.inner.recommend(turn), self.problem.arms, len(self.choice))

    def inform(self, proposal: Ints, arm: Ints, reward: Floats) -> None:
        """Tell the inner planner an outcome.

        One that proposes an arm which can never be explored might wait for it for ever, so it
        hears that the arm paid what its prior expects.
        """
        if self.any_blocked:
            refused, expected = self.blocked[proposal], self.prior_means[proposal]
            if self.held.law == "bernoulli":
                expected = 1.0 * (uniforms(self.decoys, self.observed) < expected)
            arm, reward = np.where(refused, proposal, arm), np.where(refused, expected, reward)
        self.inner.observe(arm, reward)

    def sections(self) -> Sequence[str]:
        return ["incentives.price", *super().sections()]

    def arm_bytes(self) -> int:
        return super().arm_bytes() + self.inner.arm_bytes()

    def stored_bytes(self, problem: Problem) -> int:
        return self.inner.stored_bytes(problem)


@lean_kernel
def _highest(arm: Ints) -> int:
    highest = np.uint32(0)
    for r in range(len(arm)):
        highest = max(highest, np.uint32(arm[r]))
    return int(highest)


def checked(arm: Ints, arms: int, size: int) -> Ints:
    """Another planner's recommendations, if they are safe to use as indices in a kernel."""
    if len(arm) != size or _highest(arm) >= arms:
        raise IndexError(f"expected {size} arms from 0 to {arms - 1}")
    return arm


def same_priors(one: Sequence[Distribution] | None, other: Sequence[Distribution] | None) -> bool:
    """Whether two lists of priors are the same."""
    ours, theirs = ([prior.describe() for prior in each or ()] for each in (one, other))
    return ours == theirs
