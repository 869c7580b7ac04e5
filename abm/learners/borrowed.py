"""Planners borrowed from River and MABWiser, one object of theirs for each replication."""

import importlib
import importlib.util
from dataclasses import field
from random import Random
from typing import Any, ClassVar, Literal

from abm.core.errors import InputError
from abm.learners.plain import PlainPolicy
from abm.learners.problem import Problem


class _Borrowed(PlainPolicy):
    """`options` are the keyword arguments of the library's class that `policy` names."""

    policy: Any
    options: dict[str, bool | int | float] = field(default_factory=dict)

    handles = ("idle rounds",)
    needs_coins: ClassVar[tuple[str, ...]]  # the policies that take only rewards of 0 and 1
    needs_unit_range: ClassVar[tuple[str, ...]] = ()

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if not importlib.util.find_spec(self.kind):
            raise InputError(f"this needs a package; run: pip install {self.kind}", "kind")
        if self.policy in self.needs_coins and problem.law != "bernoulli":
            raise InputError("this takes only rewards of 0 and 1; use our thompson", "policy")
        if self.policy in self.needs_unit_range and (problem.low, problem.high) != (0, 1):
            raise InputError("this takes only rewards from 0 to 1; use our exp3", "policy")
        try:
            self.user(problem.arms, Random(0), self.policy, self.options)
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.kind} refuses these: {error}", "options") from None

    def contents(self) -> list[Any]:
        return [*super().contents(), importlib.import_module(self.kind)]  # its version matters too


class _RiverRule:
    def __init__(self, arms: int, random: Random, policy: str, options: dict[str, Any]) -> None:
        make = getattr(importlib.import_module("river.bandit"), policy)
        self.arms, self.policy = list(range(arms)), make(**options, seed=random.getrandbits(31))

    def recommend(self, round: int) -> Any:
        return self.policy.pull(self.arms)

    def observe(self, arm: int, reward: float) -> None:
        self.policy.update(arm, reward)


class River(_Borrowed, kind="river"):
    """A policy of `river.bandit`, with `options` as its arguments. It keeps River's conventions."""

    policy: Literal[
        "BayesUCB", "EpsilonGreedy", "Exp3", "RandomPolicy", "ThompsonSampling", "UCB"
    ] = "ThompsonSampling"

    user = _RiverRule
    needs_coins = ("BayesUCB", "ThompsonSampling")
    needs_unit_range = ("Exp3",)


class _MabwiserRule:
    def __init__(self, arms: int, random: Random, policy: str, options: dict[str, Any]) -> None:
        library = importlib.import_module("mabwiser.mab")
        rule = getattr(library.LearningPolicy, policy)(**options)
        self.policy = library.MAB(list(range(arms)), rule, seed=random.getrandbits(31))
        self.policy.fit([], [])
        self.untried = [] if policy == "ThompsonSampling" else random.sample(range(arms), arms)

    def recommend(self, round: int) -> Any:
        return self.untried.pop() if self.untried else self.policy.predict()

    def observe(self, arm: int, reward: float) -> None:
        self.policy.partial_fit([arm], [reward])


class Mabwiser(_Borrowed, kind="mabwiser"):
    """A context-free learning policy of MABWiser, with `options` as its arguments.

    MABWiser values an untried arm at 0 and may never try it, so all but ThompsonSampling first
    recommend each arm once.
    """

    policy: Literal["EpsilonGreedy", "Random", "Softmax", "ThompsonSampling", "UCB1"] = "UCB1"

    user = _MabwiserRule
    needs_coins = ("ThompsonSampling",)
