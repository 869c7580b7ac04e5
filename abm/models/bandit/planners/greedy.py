"""Taking the arm that looks best, always or nearly always."""

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.fields import Probability
from abm.core.streams import Streams
from abm.models.bandit.highest import share_ties
from abm.models.bandit.planners.base import BLIND
from abm.models.bandit.planners.random import explore
from abm.models.bandit.planners.tallies import BayesianPolicy
from abm.models.bandit.posteriors import Beliefs
from abm.models.bandit.problem import Problem


class Greedy(BayesianPolicy, kind="greedy"):
    """Recommend the arm with the highest estimate.

    With priors, the estimate is the posterior mean. Without, every arm is first tried once, in
    random order, and the estimate is its average reward.
    """

    handles = BLIND

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        priors = self.believed(problem)
        self.beliefs = Beliefs(priors, problem) if priors else None
        self.estimates = np.empty(self.totals.shape)

    def only_picks(self, problem: Problem) -> bool:
        return not self.believed(problem)

    def recommend(self, round: int) -> Ints:
        if self.beliefs is None:
            return self.pick(None, round)
        self.beliefs.means(self.pulls, self.totals, self.estimates)
        return self.pick_best(self.estimates, round)

    def choice_probabilities(self, pulls: Ints, totals: Floats, round: int) -> Floats:
        estimates = np.where(pulls > 0, totals / np.maximum(pulls, 1), np.inf)
        if self.beliefs:
            self.beliefs.means(pulls, totals, estimates)
        return share_ties(estimates)


class EpsilonGreedy(Greedy, kind="epsilon_greedy"):
    """As `greedy`, but with chance `epsilon` recommend any arm, the best included.

    Without priors, this starts once every arm has had its first turn.
    """

    epsilon: Probability = 0.1

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.coins = streams.role("exploration").keys()
        self.opening = 0 if self.beliefs else problem.arms

    def offer(self, arms: Ints) -> None:
        super().offer(arms)
        if not self.observed:
            self.opening = min(self.opening, len(arms))

    def recommend(self, round: int) -> Ints:
        Greedy.recommend(self, round)  # `super` would add a twentieth to a lone step
        if self.epsilon and round > self.opening:
            explore(self.epsilon, self.on_offer, self.coins, round, self.choice)
        return self.choice

    def choice_probabilities(self, pulls: Ints, totals: Floats, round: int) -> Floats:
        epsilon = self.epsilon if round > self.opening else 0.0
        greedy = super().choice_probabilities(pulls, totals, round)
        return (1 - epsilon) * greedy + epsilon / len(pulls)
