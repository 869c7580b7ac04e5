"""Thompson sampling (Thompson, 1933)."""

import dataclasses

import numpy as np

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import kernel
from abm.core.streams import Streams, uniform
from abm.learners.base import CONTEXT_FREE
from abm.learners.feedback import Feedback
from abm.learners.highest import chance_highest
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.learners.tallies import BayesianPolicy, tally


class Thompson(BayesianPolicy, kind="thompson"):
    """Draw each arm's mean from its exact posterior, and take the highest draw.

    Without priors, a rate is uniform and any other mean has the flat prior. A table's numeric
    rewards follow no law, so each is scaled to [0, 1] and counted as a success with that chance,
    as in Agrawal and Goyal (2012).
    """

    handles = CONTEXT_FREE

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.flips = problem.law == "bounded"
        modelled = dataclasses.replace(problem, law="bernoulli") if self.flips else problem
        self.beliefs = Beliefs(self.believed(problem), modelled)
        self.arm_keys = streams.role("draws").grid(problem.arms)
        self.draws = np.zeros_like(self.totals)

    @kernel
    def recommend(self, round: int) -> Ints:
        return self.sample(round)

    @kernel
    def sample(self, round: int) -> Ints:
        """The arm whose draw is the highest."""
        who = self.who[: self.attended]
        self.beliefs.draw(self.pulls, self.totals, self.arm_keys, round, who, self.draws)
        return self.pick_best(self.draws, round)

    @kernel
    def receive(self, feedback: Feedback) -> None:
        who, arm, reward, age = feedback
        if self.flips:
            low, high, coins = self.problem.low, self.problem.high, np.empty(len(who))
            for i in range(len(who)):
                luck = uniform(self.keys[who[i]], self.observed - age[i])
                coins[i] = luck < (reward[i] - low) / (high - low)
            reward = coins
        tally(self.pulls, self.totals, who, arm, reward)

    def choice_probabilities(self, pulls: Array, totals: Floats, round: int) -> Floats | None:
        return chance_highest(self.believed(self.problem), self.problem, pulls, totals)
