"""Rival platforms in a scalar loop."""

import numpy as np

from abm.claims.competition import SHARES
from benchmarks.peers.markets import shares
from benchmarks.simulators import Draws


def rerun(rng: np.random.Generator) -> Draws:
    for duel in SHARES:  # only the list of cases comes from the product
        alone = duel.warm_start, duel.warm_start + duel.head_start
        planners = duel.first, duel.second
        yield str(duel), shares(rng, planners, 5000, duel.instance, alone, duel.noise, duel.rounds)
