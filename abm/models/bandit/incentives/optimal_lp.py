"""The incentive-compatible planner with the least regret."""

from typing import Any

import numpy as np

from abm.core.arrays import Array, Floats, Ints
from abm.core.choice import pick_weighted
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.streams import Streams
from abm.facts.incentives import Least
from abm.learners.problem import Problem
from abm.models.bandit.consumers import ConsumerRule
from abm.models.bandit.incentives.base import IncentivePolicy
from abm.models.bandit.incentives.theory import check_solvable, optimum, require, solve


class OptimalLp(IncentivePolicy, kind="optimal_lp"):
    """The incentive-compatible planner with the least regret, from a linear program over the
    probabilities of (round, history, recommendation). It takes two Bernoulli arms, or deterministic
    arms with discrete priors.

    A deterministic reward that its priors rule out counts as the nearest value that they allow.
    """

    def check(self, problem: Problem) -> None:
        super().check(problem)
        check_solvable(self.held, self.kind)

    def is_proved(self) -> bool:
        return True

    def prepare(self, problem: Problem, streams: Streams) -> None:
        super().prepare(problem, streams)
        self.plan = solve(self.held)

    @kernel
    def recommend(self, round: int) -> Ints:
        self.plan.look_up(self.pulls, self.totals, round, self.estimates)
        pick_weighted(self.estimates, self.keys, round, self.choice)
        return self.choice

    def choice_probabilities(self, pulls: Array, totals: Floats, round: int) -> Floats:
        self.plan.look_up(pulls, totals, round, chances := np.empty(pulls.shape))
        return chances

    def facts(self) -> dict[str, Any]:
        least = float(self.plan.regret(self.held.rounds))
        facts = {"programme": {"states": self.plan.states, "regret": least}}
        facts |= {"least": {"regret": least, "attained": True}} if self.is_right else {}
        return facts | self.theory(self.plan)

    def sections(self) -> list[str]:
        return ["incentives.optimum", *super().sections()]


def check_least(problem: Problem, consumer: ConsumerRule) -> None:
    """Refuse a problem for which `least_regret_of` has neither the optimum nor a bound."""
    require(problem, "the optimum")
    if consumer.tastes:
        raise InputError("the optimum is for consumers who are alike; remove their tastes")
    if problem.law != "bernoulli" or problem.arms != 2:
        check_solvable(problem, "the optimum")


def least_regret_of(problem: Problem) -> Least:
    """The least regret of any incentive-compatible planner or, beyond reach, a lower bound."""
    if problem.law == "bernoulli":
        regret = optimum.lower_bound(problem)
        solved = problem.rounds <= optimum.solvable_rounds(problem)
    else:
        regret, solved = float(solve(problem).regret(problem.rounds)), True
    return {"regret": regret, "attained": solved and not problem.lag}  # a delay cannot help
