"""The optimal planner for deterministic arms with finitely many values."""

import math
from typing import Any, ClassVar

import numpy as np

from abm.core.arrays import Floats, Ints, Keys
from abm.core.compiled import lean_kernel
from abm.core.streams import Streams, uniform
from abm.learners.problem import Problem
from abm.models.bandit.incentives.base import IncentivePolicy
from abm.models.bandit.incentives.theory.programme import Programme, supports


@lean_kernel
def _draw(chances: Floats, state: Ints, keys: Keys, round: int, out: Ints) -> None:
    """`chances` is (state, arm), summed along the arms."""
    for r in range(len(out)):
        row, coin, arm = np.uint32(state[r]), uniform(keys[r], round), 0
        for a in range(chances.shape[1] - 1):
            arm += chances[row, a] < coin
        out[r] = arm


@lean_kernel
def _learn(
    borders: Floats, strides: Ints, pulls: Ints, state: Ints, arm: Ints, paid: Floats
) -> None:
    for r in range(len(arm)):
        a = np.uint32(arm[r])
        if pulls[a, r] == 0:
            pulls[a, r] = 1
            for border in borders[a]:
                state[r] += strides[a] * (paid[r] > border)


class OptimalLp(IncentivePolicy, kind="optimal_lp"):
    """The incentive-compatible planner with the least regret, from a linear programme.

    A reward that its priors rule out counts as the nearest value that they allow, and in a state
    that its plan never reaches it is greedy.
    """

    needs: ClassVar[dict[str, bool]] = {"deterministic": True}

    def is_proved(self) -> bool:
        return True

    def check(self, problem: Problem) -> None:
        super().check(problem)
        supports(self.held)

    def prepare(self, problem: Problem, streams: Streams) -> None:
        super().prepare(problem, streams)
        self.plan = Programme(self.held).solve()
        self.chances = self.plan.chances.cumsum(axis=2)
        values = [values for values, _ in supports(self.held)]
        self.borders = np.full((len(values), max(map(len, values))), np.inf)
        for row, each in zip(self.borders, values, strict=True):
            row[: len(each)] = [-np.inf, *(each[1:] + each[:-1]) / 2]
        digits = [len(each) + 1 for each in values]
        self.strides = np.array([math.prod(digits[a + 1 :]) for a in range(len(digits))], np.int32)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.state = np.zeros_like(self.choice)

    def recommend(self, round: int) -> Ints:
        table = self.chances[min(round, len(self.chances)) - 1]
        _draw(table, self.state, self.keys, round, self.choice)
        return self.choice

    def observe(self, arm: Ints, reward: Floats) -> None:
        _learn(self.borders, self.strides, self.pulls, self.state, arm, reward)

    def facts(self) -> dict[str, Any]:
        plan = self.plan
        about = {"states": plan.chances.shape[1], "regret": plan.regret(self.held.rounds)}
        return {"programme": about, **self.theory(plan.regret)}
