"""Two rules that learn nothing: the best there is, and blind chance."""

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.choice import argmax
from abm.core.compiled import formula, kernel
from abm.core.streams import uniform
from abm.models.mdp.learners.base import LearnerRule
from abm.models.mdp.theory import Plan


class Random(LearnerRule, kind="random"):
    """Take every action with the same probability."""

    @kernel
    def act(self, round: int, step: int, state: Ints) -> Ints:
        for r in range(len(self.keys)):
            self.choice[r] = uniform(self.keys[r], round) * self.problem.actions
        return self.choice


@formula
def _advantage(given: tuple[Floats, Ints], action: int, r: int) -> float:
    gaps, state = given
    return float(-gaps[np.uint32(state[r]), action])


_best = argmax(_advantage)


class Optimal(LearnerRule, kind="optimal"):
    """Follow the exact optimal plan. This is the one rule that is told the environment."""

    def tell(self, plan: Plan) -> None:
        """Hand over the plan."""
        self.plan = plan

    @kernel
    def act(self, round: int, step: int, state: Ints) -> Ints:
        _best((self.plan.gaps[step], state), self.problem.actions, self.keys, round, self.choice, 4)
        return self.choice
