"""The even split."""

import numpy as np

from abm.core.arrays import Floats, Ints, Keys
from abm.core.compiled import lean_kernel
from abm.core.streams import uniform
from abm.models.bandit.planners.base import BLIND, Policy


@lean_kernel
def explore(chance: float, on_offer: Ints, keys: Keys, round: int, choice: Ints) -> None:
    """With the given chance, replace each choice by one of the arms on offer, drawn uniformly."""
    arms = len(on_offer)
    stretch = arms / chance
    if on_offer[arms - 1] >= arms:  # they are not simply the first few, so they must be looked up
        for r in range(len(choice)):
            place = uniform(keys[r], round) * stretch
            if place < arms:
                choice[r] = on_offer[int(place)]
        return
    for r in range(len(choice)):
        scaled, kept = uniform(keys[r], round) * stretch, choice[r]
        choice[r] = int(min(scaled, arms)) if scaled < arms else kept


class Random(Policy, kind="random"):
    """Recommend an arm uniformly at random, and never learn."""

    handles = BLIND

    def recommend(self, round: int) -> Ints:
        explore(1.0, self.on_offer, self.keys, round, self.choice)
        return self.choice

    def choice_probabilities(self, pulls: Ints, totals: Floats, round: int) -> Floats:
        return np.full(pulls.shape, 1 / len(pulls))
