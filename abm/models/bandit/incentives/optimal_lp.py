"""The incentive-compatible planner with the least regret."""

import math
from typing import Any, Self

import numpy as np

from abm.core.arrays import Array, FloatMatrix, Floats, Ints
from abm.core.choice import pick_weighted
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.streams import Streams
from abm.facts.incentives import Least
from abm.learners.problem import Problem
from abm.models.bandit.consumers import ConsumerRule
from abm.models.bandit.incentives.base import IncentivePolicy
from abm.models.bandit.incentives.theory import check_solvable, optimum, require
from abm.models.bandit.incentives.theory.programme import Programme, Solution, supports


class _Table:
    """A solved programme. It never changes, so the copies of a planner share it."""

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    @kernel
    def look_up(
        self, pulls: FloatMatrix, totals: FloatMatrix, round: int, out: FloatMatrix
    ) -> None:
        """Write the chance of each recommendation after each record."""
        raise NotImplementedError


class _BernoulliTable(_Table):
    def __init__(self, plan: optimum.Plan) -> None:
        self.favourite, self.warm, self.starts, self.moves, self.split, self.chance = plan

    @kernel
    def look_up(
        self, pulls: FloatMatrix, totals: FloatMatrix, round: int, out: FloatMatrix
    ) -> None:
        one, other, starts = self.favourite, 1 - self.favourite, self.starts[round - 1]
        for r in range(pulls.shape[1]):
            within = totals[one, r] * (pulls[other, r] + 1) + totals[other, r]
            place = starts[int(pulls[one, r]) - self.warm] + int(within)
            move = float(self.moves[place >> 3] >> (place & 7) & 1)
            out[other, r] = self.chance[round - 1] if place == self.split[round - 1] else move
            out[one, r] = 1 - out[other, r]


class _RevealedTable(_Table):
    def __init__(self, solution: Solution, problem: Problem) -> None:
        values = [values for values, _ in supports(problem)]
        self.chances = solution.chances
        self.borders = np.full((len(values), max(map(len, values))), np.inf)
        for row, each in zip(self.borders, values, strict=True):
            row[: len(each)] = [-np.inf, *(each[1:] + each[:-1]) / 2]
        digits = [len(each) + 1 for each in values]
        self.strides = np.array([math.prod(digits[a + 1 :]) for a in range(len(digits))], np.int32)

    @kernel
    def look_up(
        self, pulls: FloatMatrix, totals: FloatMatrix, round: int, out: FloatMatrix
    ) -> None:
        chances = self.chances[min(round, len(self.chances)) - 1]
        states = np.zeros(pulls.shape[1], np.int32)
        for a in range(len(pulls)):
            for border in self.borders[a]:
                for r in range(len(states)):  # with no pulls, an infinite border gives NaN
                    states[r] += self.strides[a] * np.int32(totals[a, r] > border * pulls[a, r])
        for a in range(len(pulls)):
            for r in range(len(states)):
                out[a, r] = chances[np.uint32(states[r]), a]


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
        self.table: _Table
        if problem.law == "bernoulli":
            best = optimum.best_plan(self.held)
            self.table, states = _BernoulliTable(best.plan), int(best.plan.starts[-1, 0])
            regret = best.regret
        else:
            solution = Programme(self.held).solve()
            self.table, states = _RevealedTable(solution, self.held), solution.chances.shape[1]
            regret = solution.regret
        least = float(regret(problem.rounds))
        self.found = {"programme": {"states": states, "regret": least}, **self.theory(regret)}
        self.found |= {"least": {"regret": least, "attained": True}} if self.is_right else {}

    @kernel
    def recommend(self, round: int) -> Ints:
        self.table.look_up(self.pulls, self.totals, round, self.estimates)
        pick_weighted(self.estimates, self.keys, round, self.choice)
        return self.choice

    def choice_probabilities(self, pulls: Array, totals: Floats, round: int) -> Floats:
        chances = np.empty(pulls.shape)
        self.table.look_up(pulls, totals, round, chances)
        return chances

    def facts(self) -> dict[str, Any]:
        return self.found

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
        regret, solved = float(Programme(problem).solve().regret(problem.rounds)), True
    return {"regret": regret, "attained": solved and not problem.lag}  # a delay cannot help
