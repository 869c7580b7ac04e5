"""What the planners that reckon with their consumers' interests share."""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from abm.core.arrays import FloatMatrix, Floats, Ints, copy_checked, copy_into, spaced, zeros
from abm.core.compiled import Variable, kernel
from abm.core.distributions import Distribution
from abm.core.errors import InputError, placed
from abm.core.streams import Streams, uniform
from abm.learners.base import Ability, Policy, require_fit
from abm.learners.feedback import Feedback
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.learners.tallies import BayesianPolicy, tally
from abm.learners.thompson import Thompson
from abm.models.bandit.incentives.theory import require
from abm.models.bandit.incentives.theory.plan import Plan
from abm.models.bandit.incentives.theory.priors import blockers, prior_means, reasons

MOST_ARMS = 50  # under a wrapper


class Outcomes(NamedTuple):
    """What a planner that publishes outcomes keeps in `public`: each arm's pulls and reward
    totals, as (arm, replication), and the payment for following this round's recommendation."""

    pulls: FloatMatrix
    totals: FloatMatrix
    payment: Floats


class IncentivePolicy(BayesianPolicy):
    """A planner that aims to be obeyed. `held` is the problem with the priors that it holds."""

    needs: ClassVar[dict[str, bool]] = {}  # see `require`

    handles: ClassVar[tuple[Ability, ...]] = ()

    def check(self, problem: Problem) -> None:
        super().check(problem)
        self.hold(problem)
        require(self.held, self.kind, **self.needs)

    def stops_exploring(self) -> bool:
        return True

    def hold(self, problem: Problem) -> None:
        """Take on a problem."""
        self.held = dataclasses.replace(problem, priors=self.believed(problem))
        self.is_right = same_priors(self.held.priors, problem.priors)

    def prepare(self, problem: Problem, streams: Streams) -> None:
        self.hold(problem)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.beliefs = Beliefs(self.held.priors, problem)
        self.estimates = zeros(self.totals.shape)
        self.beliefs.means(self.pulls, self.totals, self.estimates)

    def posterior_means(self, pulls: Floats, totals: Floats) -> Floats:
        """Those of any records, as (arm, record)."""
        means = np.empty(pulls.shape)
        self.beliefs.means(pulls, totals, means)
        return means

    @kernel
    def exploit(self, round: int) -> Ints:
        """Bring the posterior means, `estimates`, up to date, and choose the highest."""
        self.beliefs.means(self.pulls, self.totals, self.estimates)
        return self.pick_best(self.estimates, round)

    def theory(self, plan: Plan) -> dict[str, Any]:
        """The facts that draw the plan's exact regret curve. There are none if the planner's priors
        are wrong, or if it is a subclass that plays otherwise, and so has lost our proof."""
        rounds = spaced(0, self.held.rounds, 11)[1:]
        holds = self.is_right and self.is_proved.__module__.startswith(__package__)
        curve = {"rounds": rounds, "values": plan.regret(rounds)}
        return {"theory": {"regret": curve}} if holds else {}

    def notes(self) -> Sequence[str]:
        return reasons(self.held)

    def sections(self) -> Sequence[str]:
        return ["incentives.growth", "incentives.plans"]


class Wrapper(IncentivePolicy):
    """A planner that passes on some proposals of an `inner` one, and otherwise exploits.

    An inner planner that proposes an arm which can never be explored might wait for it for ever,
    so it hears that the arm paid what its prior expects.
    """

    inner: Policy = dataclasses.field(default_factory=Thompson)

    heard = Variable()  # outcomes that the inner planner was told of

    def barred(self) -> list[int]:
        """The arms that this planner can never have tried."""
        return list(blockers(self.held))

    def check(self, problem: Problem) -> None:
        if problem.arms > MOST_ARMS:
            raise InputError(f"{self.kind} takes at most {MOST_ARMS} arms; use fewer", "kind")
        super().check(problem)
        if problem.lag and (barred := self.barred()):
            cause = f"{self.kind} takes no delay or batches while an arm can never be explored"
            raise InputError(f"{cause}; remove arm {barred[0]}", "kind")
        with placed("inner"):
            require_fit(self.inner, self.held)

    def inner_problem(self) -> Problem:
        """What the inner planner is told."""
        return self.held

    def prepare(self, problem: Problem, streams: Streams) -> None:
        super().prepare(problem, streams)
        self.blocked = np.isin(np.arange(problem.arms), self.barred())
        self.inner.prepare(self.inner_problem(), streams.role("inner"))

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.inner.start(self.inner_problem(), streams.role("inner"))
        self.coins, self.decoys = streams.role("coins").keys(), streams.role("decoys").keys()
        self.any_blocked, self.flips = bool(self.blocked.any()), problem.law == "bernoulli"
        self.prior_means = prior_means(self.held)
        self.proposal, self.told_arm = (zeros((len(streams),), np.int32) for _ in range(2))
        self.told_reward, self.heard = zeros((len(streams),)), 0
        self.offsets = np.array(problem.tastes.offsets if problem.tastes else [[0.0]])
        self.cost = zeros((len(streams),))

    def warm_up(self, arm: Ints, reward: Floats) -> None:
        tally(self.pulls, self.totals, self.who, arm, reward)
        self.inner.warm_up(arm, reward)

    @kernel
    def ask(self, turn: int) -> Ints:
        """Put the inner planner's proposals in `proposal`."""
        if len(self.taste):
            copy_into(self.inner.taste, self.taste)
        copy_checked(self.proposal, self.inner.recommend(turn), len(self.pulls))
        return self.proposal

    @kernel
    def weigh(self, round: int) -> None:
        """Get the `proposal`, put the arm that looks best in `choice`, and find the `cost`."""
        self.ask(round)
        self.exploit(round)
        self.find_cost()

    @kernel
    def find_cost(self) -> None:
        """What a consumer who knew every outcome would give up by taking the proposal."""
        estimates, best, proposal, cost = self.estimates, self.choice, self.proposal, self.cost
        for r in range(len(cost)):
            cost[r] = estimates[np.uint32(best[r]), r] - estimates[np.uint32(proposal[r]), r]
        for r in range(len(self.taste)):
            offsets = self.offsets[self.taste[r]]
            cost[r] = max(cost[r] + offsets[best[r]] - offsets[proposal[r]], 0.0)

    @kernel
    def inform(self, arm: Ints, reward: Floats) -> None:
        """Tell the inner planner the outcome that followed its proposal."""
        self.heard += 1
        if self.any_blocked:
            self.replace_blocked(arm, reward)
            self.inner.observe(self.told_arm, self.told_reward)
        else:
            self.inner.observe(arm, reward)

    @kernel
    def replace_blocked(self, arm: Ints, reward: Floats) -> None:
        """Write the outcomes that the inner planner is told."""
        for r in range(len(arm)):
            proposed = self.proposal[r]
            expected = self.prior_means[proposed]
            if self.flips:
                expected = 1.0 if uniform(self.decoys[r], self.heard) < expected else 0.0
            self.told_arm[r] = proposed if self.blocked[proposed] else arm[r]
            self.told_reward[r] = expected if self.blocked[proposed] else reward[r]

    @kernel
    def observe(self, arm: Ints, reward: Floats) -> None:
        self.note(arm)
        tally(self.pulls, self.totals, self.who, arm, reward)
        self.inform(arm, reward)

    @kernel
    def pulled(self, arm: Ints) -> None:
        self.note(arm)
        self.inner.pulled(arm)

    @kernel
    def receive(self, feedback: Feedback) -> None:
        tally(self.pulls, self.totals, feedback.who, feedback.arm, feedback.reward)
        self.inner.receive(feedback)

    @kernel
    def note(self, arm: Ints) -> None:
        """Learn which arm was pulled, whenever its reward comes."""

    def sections(self) -> Sequence[str]:
        return ["incentives.price", *super().sections()]


def same_priors(one: Sequence[Distribution] | None, other: Sequence[Distribution] | None) -> bool:
    """Whether two lists of priors are the same."""
    ours, theirs = ([prior.describe() for prior in each or ()] for each in (one, other))
    return ours == theirs
