"""The consumer who does what is best for herself."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.core.arrays import Array, Ints
from abm.core.errors import InputError
from abm.core.fields import NonNegative, Probability
from abm.core.streams import Streams
from abm.learners.posteriors import Beliefs
from abm.learners.priors import Priors, check_rates
from abm.learners.problem import Problem
from abm.models.bandit.consumers import Conduct
from abm.models.bandit.incentives.base import same_priors
from abm.models.bandit.incentives.beliefs.grounds import (
    FromMessages,
    FromOutcomes,
    FromProof,
    Grounds,
)
from abm.models.bandit.incentives.beliefs.inference import Inference
from abm.models.bandit.incentives.beliefs.samples import Worlds, check_size
from abm.models.bandit.incentives.theory import require
from abm.models.bandit.incentives.theory.reach import reasons

if TYPE_CHECKING:
    from abm.models.bandit.setup import Bandit

MOST_ARMS = 2000  # her beliefs have a number for every pair


class Rational(Conduct, kind="rational"):
    """Take the arm with the highest expected mean, given the round and the planner's message.

    She knows the priors (her own `priors`, if she has any), the planner's policy, and that a
    `share` of the earlier consumers reasoned as she does. She takes a planner's proof on trust,
    unless `exact` is false. Otherwise her beliefs are exact while the planner's possible records
    can be listed, and then a Monte Carlo estimate from up to `worlds` samples. A choice that these
    do not settle by `clarity` standard errors is played both ways, and the results are a range.
    """

    share: Probability = 1.0
    priors: Priors | None = None
    worlds: Worlds = 20_000
    clarity: NonNegative = 4.0
    exact: bool = True

    def check(self, setup: "Bandit") -> None:
        problem = setup.problem
        self.held = dataclasses.replace(problem, priors=self.priors or problem.priors)
        require(self.held, "a rational consumer")
        if self.priors and len(self.priors) != problem.arms:
            raise InputError(f"give one for each of the {problem.arms} arms", "priors")
        if self.priors and problem.law == "bernoulli":
            check_rates(self.priors)
        if problem.arms > MOST_ARMS:
            raise InputError(f"a rational consumer takes at most {MOST_ARMS:,} arms", "kind")
        check_size(problem, setup.planner, self.worlds)
        if setup.planner.publishes == "outcomes":
            Beliefs(self.held.priors, problem)

    def prepare(self, setup: "Bandit", streams: Streams) -> None:
        planner, problem, share = setup.planner, setup.problem, float(self.share)
        planned = getattr(planner, "priors", None) or problem.priors
        proved = same_priors(planned, self.held.priors) and planner.is_proved()
        self.grounds: Grounds
        if proved and self.exact:
            self.grounds = FromProof(self.held, share)
        elif planner.publishes == "outcomes":
            self.grounds = FromOutcomes(self.held, share)
        else:
            inference = Inference(self.held, planner, problem, share, self.clarity)
            found = inference.solve(self.worlds, streams, trust=proved or not share)
            self.grounds = FromMessages(self.held, share, found)
        self.obeys = self.grounds.always_obeys() or (proved and planner.publishes == "outcomes")
        self.planned = planner.facts().get("ensembles", {}) if self.grounds.sides > 1 else {}

    def start(self, problem: Problem, streams: Streams, public: Any) -> None:
        self.grounds.start(streams, public)
        self.refusals = np.zeros(len(streams), np.int32)

    def choose(self, round: int, recommended: Ints) -> Ints:
        arm = self.grounds.choose(round, recommended)
        if arm is not recommended:
            self.refusals += arm != recommended
        return arm

    def followed(self, round: int) -> Array | float:
        return 1 - self.refusals / round

    def facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"beliefs": self.grounds.facts()}
        if self.grounds.sides > 1:
            facts["ensembles"] = {**self.planned, "unsettled": True, "sides": 2}
        return facts if self.obeys else {**facts, "theory": {}}  # a planner's assumes obedience

    def notes(self) -> Sequence[str]:
        return reasons(self.held) if self.share == 1 else []

    def sections(self) -> Sequence[str]:
        return ["incentives.growth", "incentives.refusals"]
