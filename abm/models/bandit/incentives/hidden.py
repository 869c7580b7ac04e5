"""Hidden exploration, from Mansour, Slivkins and Syrgkanis, "Bayesian incentive-compatible bandit
exploration" (2015)."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats, Ints
from abm.core.compiled import Variable, kernel
from abm.core.fields import Natural, Probability
from abm.core.streams import Streams, uniform
from abm.core.words import counted
from abm.learners.problem import Problem
from abm.learners.tallies import tally
from abm.models.bandit.incentives.base import Wrapper
from abm.models.bandit.incentives.theory.safety import MOST_WARMUP, Safety, Stages


class Stage(NamedTuple):
    """Rounds after `start`, of which a share `rate` explore `arm`, or with None the inner
    planner's proposals. They come in phases of `length` rounds. A rate up to `safe` is proved."""

    start: int
    arm: int | None
    rate: float
    length: int
    safe: float


class HiddenExploration(Wrapper, kind="hidden_exploration"):
    """After a warm-up, follow `inner` in a share `epsilon` of the rounds, and otherwise exploit.

    Rounds come in phases of ⌈1/ε⌉. The inner planner makes one proposal a phase and hears one
    outcome, and each round explores with probability ε exactly. With three or more arms, each is
    first brought in for `warmup` phases of its own, whose other rounds exploit earlier stages'
    samples.
    """

    warmup: Annotated[Natural, Field(le=MOST_WARMUP)] | None = None
    epsilon: Probability | None = None

    stage = Variable()  # the present one's number
    ends_phase = Variable(bool)  # whether this round does

    def hold(self, problem: Problem) -> None:
        before = getattr(self, "held", None)
        super().hold(problem)
        if self.held != before:  # as when a wrapper gives this planner only some of its rounds
            vars(self).pop("plan", None)

    @functools.cached_property
    def plan(self) -> Stages:
        """The warm-up and the safe rates."""
        safety = Safety(self.held)
        return safety.best(self.epsilon) if self.warmup is None else safety.stages(self.warmup)

    def _schedule(self) -> list[Stage]:
        plan = self.plan
        arms, rounds = [*plan.order[1 : len(plan.entries) + 1], None], self.held.rounds
        stages, start = [Stage(0, plan.order[0], 1.0, 1, 1.0)], plan.warmup
        for arm, safe in zip(arms, [*plan.entries, plan.last], strict=True):
            rate = safe if self.epsilon is None else self.epsilon
            length = math.ceil(min(1 / rate, rounds + 1)) if rate else rounds + 1
            stages.append(Stage(start, arm if rate else None, rate, length, safe))
            if not rate:
                break
            start += plan.warmup * length
        return stages

    def inner_problem(self) -> Problem:
        last = self._schedule()[-1]
        turns = max(1, math.ceil((self.held.rounds - last.start) / last.length))
        return dataclasses.replace(self.held, rounds=turns)

    def is_proved(self) -> bool:
        return len(self.plan.order) == 1 or (self.epsilon or 0) <= self.plan.safe * (1 + 1e-9)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        stages, self.stage = self._schedule(), -1
        self.exploring, self.kept_arm = np.zeros((2, len(streams)), np.int32)
        self.clock, self.kept_reward = np.zeros((2, len(streams)))
        self.sample_pulls, self.sample_totals = np.zeros((2, *self.pulls.shape))
        rows = [(s.start, -1 if s.arm is None else s.arm, s.length) for s in stages]
        self.schedule = np.array([*rows, (problem.rounds, -1, 1)]).clip(max=problem.rounds + 1)
        self.rates = np.array([stage.rate for stage in stages], float)
        self.order = np.array(self.plan.order)

    @kernel
    def recommend(self, round: int) -> Ints:
        opened = self.stage
        while self.schedule[self.stage + 1, 0] < round:
            self.stage += 1
        start, arm, length = self.schedule[self.stage]
        phase, place = divmod(round - 1 - start, length)
        self.ends_phase = place == length - 1
        if arm < 0:
            if place == 0:
                self.ask(phase + 1)
            self.exploit(round)
        else:
            if self.stage != opened:
                self.beliefs.means(self.sample_pulls, self.sample_totals, self.estimates)
                self.bring_in(arm)
            self.pick_best(self.estimates, round)
        self.hide(round, place == 0)
        return self.choice

    @kernel
    def bring_in(self, arm: int) -> None:
        """Propose this arm, and leave out those whose stages are still to come."""
        self.proposal[:], later = arm, False
        for other in self.order:
            if later:
                self.estimates[other] = -np.inf
            later |= other == arm

    @kernel
    def hide(self, round: int, new_phase: bool) -> None:
        """Explore where the clock passes a whole number, unless the arm can never be explored."""
        clock, choice, rate = self.clock, self.choice, self.rates[self.stage]
        for r in range(len(choice) if new_phase else 0):
            clock[r] = uniform(self.coins[r], round)
        for r in range(len(choice)):
            time, proposed, kept = clock[r] + rate, self.proposal[r], choice[r]
            due = time >= 1
            clock[r], self.exploring[r] = time - due, due
            choice[r] = proposed if due and not self.blocked[np.uint32(proposed)] else kept

    @kernel
    def observe(self, arm: Ints, reward: Floats) -> None:
        tally(self.pulls, self.totals, self.who, arm, reward)
        self.keep(arm, reward)
        if self.ends_phase and self.schedule[self.stage, 1] < 0:
            self.inform(self.kept_arm, self.kept_reward)
        elif self.ends_phase:
            tally(self.sample_pulls, self.sample_totals, self.who, self.kept_arm, self.kept_reward)

    @kernel
    def keep(self, arm: Ints, reward: Floats) -> None:
        """Hold on to the outcome of a round that explored, until the phase ends."""
        for r in range(len(arm)):
            new, old, paid, held = arm[r], self.kept_arm[r], reward[r], self.kept_reward[r]
            self.kept_arm[r] = new if self.exploring[r] else old
            self.kept_reward[r] = paid if self.exploring[r] else held

    def facts(self) -> dict[str, Any]:
        stages = [stage._asdict() for stage in self._schedule()]
        return {"hidden": {"warmup": self.plan.warmup, "stages": stages}}

    def notes(self) -> Sequence[str]:
        plan, rounds, found = self.plan, self.held.rounds, list(super().notes())
        last, name = self._schedule()[-1], f"{self.kind} with a warm-up of {plan.warmup:,}"
        if not self.is_proved():
            found.append(
                f"{name} has epsilon = {self.epsilon:g}, which is above the safe bound of "
                f"{plan.safe:.6g}, so consumers may have reason to refuse it."
            )
        elif self.epsilon is None and len(plan.order) > 1 and not plan.safe:
            when, more = f"in {counted(rounds, 'round')}", "more rounds"
            if self.warmup is not None:
                when, more = "after that warm-up", "a longer warmup"
            found.append(
                f"{self.kind if self.warmup is None else name} cannot explore: on these priors no "
                f"epsilon above 0 is safe {when}, so it is plain greedy. Use calibrated, or {more}."
            )
        elif last.start >= rounds:
            found.append(
                f"{name} is still warming up after {counted(rounds, 'round')}, and never follows "
                "its inner planner. Use calibrated, or more rounds."
            )
        return found
