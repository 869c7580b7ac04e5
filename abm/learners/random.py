"""The even split."""

import numpy as np

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import kernel
from abm.learners.base import CONTEXT_FREE, Policy


class Random(Policy, kind="random"):
    """Recommend an arm uniformly at random, and never learn."""

    handles = CONTEXT_FREE

    @kernel
    def recommend(self, round: int) -> Ints:
        return self.explore(1.0, 0, self.keys, round)

    def choice_probabilities(self, pulls: Array, totals: Floats, round: int) -> Floats:
        return np.full(pulls.shape, 1 / len(pulls))
