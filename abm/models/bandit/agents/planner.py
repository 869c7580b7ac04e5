"""The agent that recommends."""

from typing import Any

import numpy as np

from abm.core.arrays import Floats, Ints, copy_into, zeros
from abm.core.compiled import formula
from abm.core.model import BatchAgent, BatchModel
from abm.learners import Policy
from abm.learners.problem import Problem
from abm.models.bandit.delays import queue_for


class Planner(BatchAgent):
    """Recommends an arm, and learns from what the consumer did."""

    def __init__(self, model: BatchModel[Any], policy: Policy, problem: Problem) -> None:
        super().__init__(model, "planner")
        self.policy, self.recommended = policy, zeros((len(self.streams),), np.int32)
        policy.start(problem, self.streams)

    @formula
    def step(self) -> None:
        """Choose the arms that are `recommended` in this round."""
        copy_into(self.recommended, self.policy.recommend(self.model.round))

    @formula
    def observe(self, arm: Ints, reward: Floats) -> None:
        """Hear what the consumer pulled, and what it paid."""
        self.policy.observe(arm, reward)


class DelayedPlanner(Planner):
    """A planner whose rewards wait in a queue."""

    def __init__(self, model: BatchModel[Any], policy: Policy, problem: Problem) -> None:
        super().__init__(model, policy, problem)
        self.queue = queue_for(
            model.setup.arms, problem.rounds, model.nature.streams.role("delays")
        )

    @formula
    def observe(self, arm: Ints, reward: Floats) -> None:
        self.policy.pulled(arm)
        due = self.queue.pass_on(self.model.round, arm, reward)
        if len(due.who):
            self.policy.receive(due)
