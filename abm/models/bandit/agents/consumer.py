"""The agent that pulls an arm."""

from typing import Any

import numpy as np

from abm.core.arrays import Array, Floats, Ints, copy_into, zeros
from abm.core.compiled import formula, kernel
from abm.core.model import BatchAgent, BatchModel
from abm.learners.problem import Problem
from abm.models.bandit.agents.nature import Nature
from abm.models.bandit.agents.planner import Planner
from abm.models.bandit.consumers import ConsumerRule


class Consumer(BatchAgent):
    """The person whose turn it is: she hears a recommendation, pulls an arm and reports back."""

    def __init__(
        self,
        model: BatchModel[Any],
        rule: ConsumerRule,
        problem: Problem,
        planner: Planner,
        nature: Nature,
    ) -> None:
        super().__init__(model, "consumer")
        self.rule, self.planner, self.nature = rule, planner, nature
        self.recommended, self.arm = planner.recommended, nature.arm  # in the latest round
        rule.start(problem, self.streams, getattr(planner.policy, "public", None))
        self.refusals = zeros((0 if rule.obeys else len(self.streams),), np.int32)
        self.shown_taste = planner.policy.taste if problem.tastes else np.zeros_like(rule.taste)

    @kernel
    def arrive(self) -> None:
        """Take on a taste, and tell the planner if it may know."""
        copy_into(self.shown_taste, self.rule.arrive(self.model.round))

    @formula
    def step(self) -> None:
        self.planner.observe(self.arm, self.pull())

    @kernel
    def pull(self) -> Floats:
        """Choose and pull an arm. This stays compiled beside a planner in plain Python."""
        arm = self.rule.choose(self.model.round, self.recommended)
        reward = self.nature.pull(arm)
        if len(self.refusals):
            self.count_refusals(arm)
        self.rule.observe(arm, reward)
        if self.rule.histories > 1:
            self.rule.leave(arm)
        return reward

    @kernel
    def count_refusals(self, arm: Ints) -> None:
        """Note where this pull is not the recommended one."""
        for r in range(len(self.refusals)):
            self.refusals[r] += arm[r] != self.recommended[r]

    def followed(self) -> Array | float:
        """The share of the recommendations so far that were followed."""
        return 1.0 if self.rule.obeys else 1 - self.refusals / self.model.round
