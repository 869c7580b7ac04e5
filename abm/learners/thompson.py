"""Thompson sampling (Thompson, 1933)."""

import numpy as np

from abm.core.arrays import Array, Floats, Ints, zeros
from abm.core.compiled import kernel
from abm.core.streams import Streams
from abm.learners.base import CONTEXT_FREE
from abm.learners.feedback import Feedback
from abm.learners.highest import chance_highest
from abm.learners.posteriors import Beliefs
from abm.learners.posteriors.bootstrap import BootstrapMeans
from abm.learners.problem import Problem
from abm.learners.tallies import BayesianPolicy, tally


class Thompson(BayesianPolicy, kind="thompson"):
    """Draw each arm's mean from its exact posterior, and take the highest draw.

    Without priors, a rate is uniform and any other mean has the flat prior. A table's numeric
    rewards follow no known distribution, so their posterior is normal, with the mean and the
    variance of the Bayesian bootstrap's.
    """

    handles = (*CONTEXT_FREE, "tastes")

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.squares = zeros((problem.arms * (problem.law == "bounded"), len(streams)))
        self.beliefs: Beliefs | BootstrapMeans
        if len(self.squares):
            self.beliefs = BootstrapMeans(problem, self.squares)
        else:
            self.beliefs = Beliefs(self.believed(problem), problem)
        self.arm_keys = streams.role("draws").grid(problem.arms)
        self.draws = np.zeros_like(self.totals)

    @kernel
    def sample(self, round: int) -> Ints:
        """The arm whose draw is the highest."""
        who = self.who[: self.attended]
        self.beliefs.draw(self.pulls, self.totals, self.arm_keys, round, who, self.draws)
        return self.pick_best(self.draws, round)

    recommend = sample

    @kernel
    def receive(self, feedback: Feedback) -> None:
        who, arm, reward, _ = feedback
        for i in range(len(who) if len(self.squares) else 0):
            self.squares[arm[i], who[i]] += reward[i] ** 2
        tally(self.pulls, self.totals, who, arm, reward)

    def choice_probabilities(self, pulls: Array, totals: Floats, round: int) -> Floats | None:
        return chance_highest(self.believed(self.problem), self.problem, pulls, totals)
