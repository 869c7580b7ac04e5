"""CorPV for a known budget of lies, from Krishnamurthy, Lykouris, Podimata and Schapire,
"Contextual search in the presence of irrational agents" (2021)."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, cast

import numpy as np

from abm.core.arrays import Array
from abm.core.errors import InputError
from abm.core.fields import Natural
from abm.core.setup import Metric
from abm.models.pricing.geometry.body import Body
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.base import KnowsNoise
from abm.models.pricing.sellers.epochs import EpochSearch, Plan, epoch_length
from abm.models.pricing.sellers.sampling import SamplingRule, Search

MOST_PROGRAMS = 256  # linear programs in one search of the protected region
LONGEST_EPOCH = 200_000
_METHODS = {"perceptron": "the perceptron", "certificate": "the group certificate"}


class EpochRule(KnowsNoise, SamplingRule):
    """`separation` finds each cut: the paper's "perceptron", the group "certificate", or ("auto")
    the first where it is feasible. With `early`, the certificate may end an epoch sooner."""

    separation: Literal["auto", "perceptron", "certificate"] = "auto"
    early: bool = False

    def lies(self, problem: Problem) -> int:
        """The lies that an epoch must withstand."""
        raise NotImplementedError

    def plan(self, problem: Problem) -> Plan:
        """How each replication searches."""
        lies = self.lies(problem)
        feasible = lies * math.log(max(problem.dimension, 1.2)) <= math.log(MOST_PROGRAMS) + 1e-9
        noise = math.sqrt(2) * problem.noise * math.log(problem.rounds)
        perceptron = feasible and self.separation != "certificate"
        return Plan(lies, self.narrow(problem), noise, self.earns(problem), perceptron, self.early)

    def check(self, problem: Problem) -> None:
        super().check(problem)
        d, lies = problem.dimension, self.lies(problem)
        if (length := epoch_length(d, lies)) > LONGEST_EPOCH:
            cause = f"each cut would take {length:,} rounds, above the limit of {LONGEST_EPOCH:,}"
            most = (LONGEST_EPOCH - 1) // (2 * d * (d + 1))
            raise InputError(f"{cause}; use at most {most:,} at d = {d}, or robust", "budget")
        if self.separation == "perceptron" and not self.plan(problem).perceptron:
            cause = f"the perceptron would take too long with a budget of {lies} at d = {d}"
            raise InputError(f'{cause}; use "auto" or "certificate"', "separation")

    def thin(self, problem: Problem) -> float:
        return self.narrow(problem) / (4 * (problem.dimension + math.sqrt(problem.dimension)))

    def notes_on(self, problem: Problem) -> Sequence[str]:
        d, plan = problem.dimension, self.plan(problem)
        length, needed = epoch_length(d, plan.budget), math.ceil(d * math.log2(d / plan.narrow))
        name = f"{self.kind}, with a budget of {plan.budget:,} at d = {d},"
        notes = [f"{name} cuts by {_METHODS['perceptron' if plan.perceptron else 'certificate']}."]
        if length * needed > problem.rounds:
            notes.append(
                f"{name} needs about {needed} cuts in epochs of length {length:,}, so it may still "
                f"be learning in round {problem.rounds:,}."
            )
        if 8 * math.sqrt(d) * (math.sqrt(d) + 1) * plan.noise > plan.narrow:
            notes.append(f"{name} has more noise than its analysis allows, and may stop learning.")
        return notes

    def metrics(self) -> Sequence[Metric]:
        return [Metric(f"{name}_cuts", f"Cuts by {label}") for name, label in _METHODS.items()]

    def measure(self) -> Mapping[str, Array | float]:
        searches = cast(Sequence[EpochSearch], self.searches)
        return {f"{name}_cuts": np.array([s.cuts[name] for s in searches]) for name in _METHODS}


class CorPV(EpochRule, kind="corpv"):
    """ProjectedVolume with one safe cut for every 2 d (d + 1) `budget` + 1 answers.

    It never loses θ to `budget` lies or fewer, but it needs long horizons.
    """

    budget: Natural

    def lies(self, problem: Problem) -> int:
        return self.budget

    def search(self, body: Body, rng: np.random.Generator) -> Search:
        return EpochSearch(body, rng, self.plan(self.problem))
