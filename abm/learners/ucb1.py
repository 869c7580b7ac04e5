"""UCB1, from Auer, Cesa-Bianchi and Fischer, "Finite-time analysis of the multiarmed bandit
problem" (2002)."""

import math

from abm.core.elementary import log
from abm.learners.base import CONTEXT_FREE, require_tails
from abm.learners.estimates import Arm
from abm.learners.index import IndexPolicy
from abm.learners.problem import Problem


class Ucb1(IndexPolicy, kind="ucb1"):
    """Try each arm once, then take the highest mean + s √(2 ln t / n).

    n is the arm's pulls and t all pulls so far. The paper has rewards in [0, 1] and s = 1. Here s
    is the width of the rewards' range, or 2 sd for Gaussian rewards, which gives the same tail
    bound.
    """

    handles = (*CONTEXT_FREE, "tastes")

    def check(self, problem: Problem) -> None:
        require_tails(problem, self.kind)

    def index(self, arm: Arm, t: float) -> float:
        return arm.mean + self.scale * math.sqrt(2 * log(t)) * arm.inverse_root
