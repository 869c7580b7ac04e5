"""The consumer who does what is best for herself."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from abm.core.arrays import Ints
from abm.core.compiled import kernel
from abm.core.distributions import Distribution
from abm.core.errors import InputError
from abm.core.fields import NonNegative, Probability
from abm.core.streams import Streams
from abm.learners.posteriors import Beliefs
from abm.learners.priors import Priors, check_priors, held_by
from abm.learners.problem import Problem
from abm.models.bandit.consumers import ConsumerRule
from abm.models.bandit.incentives.base import same_priors
from abm.models.bandit.incentives.beliefs.grounds import FromOutcomes, Grounds
from abm.models.bandit.incentives.beliefs.inference import Inference
from abm.models.bandit.incentives.beliefs.messages import Messages, overhears
from abm.models.bandit.incentives.beliefs.samples import Worlds, check_size
from abm.models.bandit.incentives.theory import require
from abm.models.bandit.incentives.theory.priors import reasons

if TYPE_CHECKING:
    from abm.models.bandit.setup import Bandit

MOST_ARMS = 2000  # her beliefs have a number for every pair


def believed_by(
    consumer: ConsumerRule, priors: Sequence[Distribution] | None, problem: Problem
) -> Problem:
    """The problem as consumers see it: with these priors, and with their tastes, private or not."""
    tastes = consumer.described(problem.arms) if consumer.tastes else None
    return dataclasses.replace(problem, priors=priors, tastes=tastes)


def publishes_outcomes(setup: "Bandit") -> bool:
    """Whether the published outcomes hold all that a consumer can learn."""
    planner = setup.planner
    if planner.publishes == "a group's outcomes" and setup.consumer.sees:
        cause = "another group's pulls would hint at outcomes that are hidden"
        raise InputError(
            f"under {planner.kind}, {cause}, which is not modelled; remove this", "sees"
        )
    return planner.publishes in ("outcomes", "a group's outcomes")


def is_proved(setup: "Bandit", believed: Problem) -> bool:
    """Whether the planner's proof covers these consumers: they hold its priors, it knows any
    tastes of theirs, and they see nothing that it hides."""
    planner, problem = setup.planner, setup.problem
    alike = same_priors(held_by(planner, problem), believed.priors)
    peeks = bool(setup.consumer.sees) and planner.publishes != "outcomes"
    return alike and believed.tastes == problem.tastes and not peeks and planner.is_proved()


class Rational(ConsumerRule, kind="rational"):
    """Take the arm with the highest expected utility, given the round and all that she is told.

    She knows the priors (her own `priors`, if she has any), the planner's policy, and that a
    `share` of the earlier consumers reasoned as she does. She obeys a planner that is proved
    Bayesian incentive compatible (BIC), unless `exact` is false. Otherwise her beliefs are exact
    while the planner's possible histories can be enumerated, and then a Monte Carlo estimate from
    up to `worlds` samples. If no arm then leads by `clarity` standard errors, half of the
    replications resolve the choice each way, and the results are a range.
    """

    share: Probability = 1.0
    priors: Priors | None = None
    worlds: Worlds = 20_000
    clarity: NonNegative = 4.0
    exact: bool = True

    def check(self, setup: "Bandit") -> None:
        problem, planner = setup.problem, setup.planner
        check_priors(self.priors, problem)
        self.held = believed_by(self, held_by(self, problem), problem)
        require(self.held, "a rational consumer")
        if problem.arms > MOST_ARMS:
            raise InputError(f"a rational consumer takes at most {MOST_ARMS:,} arms", "kind")
        if publishes_outcomes(setup):
            Beliefs(self.held.priors, problem)
        else:
            messages = Messages.of(self, problem.arms, overhears(planner))
            check_size(problem, self.worlds, len(messages))

    def prepare(self, setup: "Bandit", streams: Streams) -> None:
        planner, proved = setup.planner, is_proved(setup, self.held)
        if proved and self.exact:
            self.grounds = Grounds(self.held)
        elif publishes_outcomes(setup):
            self.grounds = FromOutcomes(self.held, self.share)
        else:
            inference = Inference(self, planner, setup.problem)
            self.grounds = inference.solve(streams, trust=proved or not self.share)
        self.obeyed = self.grounds.always_obeys() or (proved and publishes_outcomes(setup))
        self.planned = planner.facts().get("ensembles", {}) if self.grounds.sides > 1 else {}

    def start(self, problem: Problem, streams: Streams, public: Any) -> None:
        super().start(problem, streams, public)
        self.grounds.start(self, streams, public)

    @kernel
    def choose(self, round: int, recommended: Ints) -> Ints:
        return self.grounds.choose(round, recommended)

    def responses(self, round: int) -> tuple[Ints, float] | None:
        return self.grounds.responses(round) if type(self).choose is Rational.choose else None

    def always_obeys(self) -> bool:
        return self.obeyed and type(self).choose is Rational.choose

    def facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"beliefs": self.grounds.facts}
        if self.grounds.sides > 1:
            facts["ensembles"] = {**self.planned, "unsettled": True, "sides": 2}
        return facts

    def notes(self) -> Sequence[str]:
        return reasons(self.held) if self.share == 1 else []

    def sections(self) -> Sequence[str]:
        return ["incentives.growth", "incentives.refusals"]
