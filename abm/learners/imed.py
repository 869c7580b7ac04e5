"""IMED, from Honda and Takemura, "Non-asymptotic analysis of a new bandit algorithm for
semi-bounded rewards" (2015)."""

import math

import numpy as np

from abm.core.arrays import FloatMatrix, Floats
from abm.core.compiled import formula, kernel
from abm.core.elementary import log
from abm.learners.index import ScorePolicy


@formula
def negentropy(p: float) -> float:
    """p ln p + (1 - p) ln(1 - p), for p in [0, 1]."""
    return p * log(p) + (1 - p) * log(1 - p)


class Imed(ScorePolicy, kind="imed"):
    """Try each arm once, then take the lowest n·kl(mean, highest mean) + ln n.

    Gaussian rewards use their own divergence. Others are scaled to [0, 1] and use Bernoulli's,
    which is the paper's only where they are 0 or 1.
    """

    @kernel
    def score(self, pulls: FloatMatrix, totals: FloatMatrix, t: Floats, out: FloatMatrix) -> None:
        size, sd, on_offer = pulls.shape[1], self.problem.sd, self.offer_list[: self.arms_offered]
        low, width = (0.0, 1.0) if sd else (self.problem.low, self.problem.high - self.problem.low)
        floor, ceiling = (-math.inf, math.inf) if sd else (0.0, 1.0)
        top, log_odds, log_miss = np.full(size, -math.inf), np.empty(size), np.empty(size)
        for a in on_offer:
            for r in range(size):
                mean = (totals[a, r] / max(pulls[a, r], 1) - low) / width
                out[a, r] = min(max(mean, floor), ceiling)
                top[r] = max(top[r], out[a, r] if pulls[a, r] > 0 else floor)
        for r in range(0 if sd else size):
            log_miss[r] = log(1 - top[r])
            log_odds[r] = log(top[r]) - log_miss[r]
        for a in on_offer:
            if sd:
                for r in range(size):
                    out[a, r] = ((top[r] - out[a, r]) / sd) ** 2 / 2
            else:
                for r in range(size):
                    p = out[a, r]
                    divergence = negentropy(p) - p * log_odds[r] - log_miss[r]
                    out[a, r] = divergence if p < top[r] else 0.0
            for r in range(size):
                index = pulls[a, r] * out[a, r] + log(pulls[a, r])
                out[a, r] = -index if pulls[a, r] > 0 else math.inf
