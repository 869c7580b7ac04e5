"""MOSS, from Audibert and Bubeck, "Minimax policies for adversarial and stochastic bandits"
(2009)."""

import math

from abm.core.elementary import log
from abm.learners.base import require_tails
from abm.learners.estimates import Arm
from abm.learners.index import IndexPolicy
from abm.learners.problem import Problem


class Moss(IndexPolicy, kind="moss"):
    """Try each arm once, then take the highest mean + s √(max(0, ln(T / (K n))) / n).

    T is the horizon, K the number of arms and n the arm's pulls. s is as for `ucb1`.
    """

    def check(self, problem: Problem) -> None:
        require_tails(problem, self.kind)

    def index(self, arm: Arm, t: float) -> float:
        room = log(self.problem.rounds / self.problem.arms) - log(arm.pulls)
        return arm.mean + self.scale * math.sqrt(max(room, 0.0)) * arm.inverse_root
