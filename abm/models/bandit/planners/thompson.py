"""Thompson sampling (Thompson, 1933)."""

import dataclasses

import numpy as np

from abm.core.arrays import Floats, Ints, Keys
from abm.core.streams import Streams
from abm.models.bandit.arms.payment import flip_coins
from abm.models.bandit.highest import chance_highest
from abm.models.bandit.news import News
from abm.models.bandit.planners.base import BLIND
from abm.models.bandit.planners.tallies import BayesianPolicy
from abm.models.bandit.posteriors import Beliefs
from abm.models.bandit.problem import Problem


class Thompson(BayesianPolicy, kind="thompson"):
    """Draw each arm's mean from its exact posterior, and take the highest draw.

    Without priors, a rate is uniform and any other mean has the flat prior. A table's numeric
    rewards follow no law, so each is scaled to [0, 1] and counted as a success with that chance,
    as in Agrawal and Goyal (2012).
    """

    handles = BLIND

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.coins = streams.role("coins").keys() if problem.law == "bounded" else None
        modelled = problem if self.coins is None else dataclasses.replace(problem, law="bernoulli")
        self.beliefs = Beliefs(self.believed(problem), modelled)
        self.arm_keys = streams.role("draws").grid(problem.arms)
        self.draws = np.empty_like(self.totals)

    def recommend(self, round: int) -> Ints:
        self.beliefs.draw(self.pulls, self.totals, self.arm_keys, round, self.draws)
        return self.pick_best(self.draws, round)

    def choice_probabilities(self, pulls: Ints, totals: Floats, round: int) -> Floats | None:
        return chance_highest(self.believed(self.problem), self.problem, pulls, totals)

    def observe(self, arm: Ints, reward: Floats) -> None:
        if self.coins is not None:
            reward = self._flipped(self.coins, reward)
        super().observe(arm, reward)

    def receive(self, news: News) -> None:
        if self.coins is not None:  # rewards that arrive together differ in age
            keys = self.coins[news.who] + news.age.astype(np.uint64)
            news = news._replace(reward=self._flipped(keys, news.reward))
        super().receive(news)

    def _flipped(self, keys: Keys, reward: Floats) -> Floats:
        coins = (reward - self.problem.low) / (self.problem.high - self.problem.low)
        flip_coins(keys, self.observed, coins)
        return coins

    def arm_bytes(self) -> int:
        return 52
