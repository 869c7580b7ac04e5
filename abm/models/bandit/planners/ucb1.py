"""UCB1, from Auer, Cesa-Bianchi and Fischer, "Finite-time analysis of the multiarmed bandit
problem" (2002)."""

import math

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.streams import Streams
from abm.models.bandit.highest import share_ties
from abm.models.bandit.planners.base import BLIND, require_tails
from abm.models.bandit.planners.tallies import TallyPolicy
from abm.models.bandit.problem import Problem


class Ucb1(TallyPolicy, kind="ucb1"):
    """Try each arm once, then take the highest mean + s √(2 ln t / n).

    n is the arm's pulls and t all pulls so far. The paper has rewards in [0, 1] and s = 1. Here s
    is the width of the rewards' range, or 2 sd for Gaussian rewards, which gives the same tail
    bound.
    """

    handles = BLIND

    def check(self, problem: Problem) -> None:
        require_tails(problem, self.kind)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.scale = 2 * problem.noise

    def only_picks(self, problem: Problem) -> bool:
        return True

    def recommend(self, round: int) -> Ints:
        width = self.scale * math.sqrt(2 * math.log(self.observed or 1))
        return self.pick(width, round)

    def choice_probabilities(self, pulls: Ints, totals: Floats, round: int) -> Floats:
        width, seen = self.scale * math.sqrt(2 * math.log(max(round - 1, 1))), np.maximum(pulls, 1)
        return share_ties(np.where(pulls > 0, totals / seen + width / np.sqrt(seen), np.inf))
