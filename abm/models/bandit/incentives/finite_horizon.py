"""Our own index for a known horizon, which `calibrated` follows by default."""

import math

import numpy as np

from abm.core.arrays import Array, FloatMatrix, Floats, Ints
from abm.core.compiled import kernel
from abm.core.elementary import log
from abm.core.streams import Streams
from abm.learners.highest import share_ties
from abm.learners.problem import Problem
from abm.models.bandit.incentives.base import IncentivePolicy
from abm.models.bandit.incentives.theory.priors import prior_means, prior_variances

_PATIENCE = 10.0  # regret is flat between 5 and 20


class FiniteHorizon(IncentivePolicy, kind="finite_horizon"):
    """Take the highest posterior mean + posterior sd × √(2 ln(1 + m / (10 (n + 1)))).

    m is the rounds that can still use what this pull shows, and n the arm's pulls plus the number
    that its prior is worth. So it explores less as the end nears, and not at all in the last round.
    The form follows finite-horizon Gittins indices (Lattimore, 2016), and the 10 is our own choice.
    The sd is that of a Beta or normal prior with the same mean and variance.
    """

    handles = ("delay", "tastes")

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        means, self.variances = prior_means(self.held), prior_variances(self.held).clip(1e-300)
        self.coins, self.noise = problem.law == "bernoulli", problem.sd**2
        ratio = (means * (1 - means) if self.coins else self.noise) / self.variances
        self.worth = np.maximum(np.round(ratio - self.coins, 4), 0)  # rounded to keep ties
        self.last = problem.rounds - problem.lag

    @kernel
    def add_bonus(self, pulls: FloatMatrix, round: int, out: FloatMatrix) -> None:
        """Turn posterior means into indices."""
        left, coins, noise = max(self.last - round, 0) / _PATIENCE, self.coins, self.noise
        for a in range(len(pulls)):
            worth, prior = self.worth[a], self.variances[a]
            for r in range(pulls.shape[1]):
                mean, share = out[a, r], 1 / (pulls[a, r] + worth + 1)
                normal = prior * noise / (noise + prior * pulls[a, r]) if pulls[a, r] else prior
                variance = max(mean * (1 - mean), 0.0) * share if coins else normal
                out[a, r] = mean + math.sqrt(2 * variance * log(1 + left * share))

    @kernel
    def recommend(self, round: int) -> Ints:
        self.beliefs.means(self.pulls, self.totals, self.estimates)
        self.add_bonus(self.pulls, round, self.estimates)
        return self.pick_best(self.estimates, round)

    def choice_probabilities(self, pulls: Array, totals: Floats, round: int) -> Floats:
        self.add_bonus(pulls, round, indices := self.posterior_means(pulls, totals))
        return share_ties(indices)

    def notes(self) -> list[str]:
        return []

    def sections(self) -> list[str]:
        return []
