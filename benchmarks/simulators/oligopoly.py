"""Q-learning sellers in a scalar loop."""

import numpy as np

from benchmarks.peers.markets import sellers
from benchmarks.simulators import Draws


def rerun(rng: np.random.Generator) -> Draws:
    yield "two sellers' rounds", sellers(rng, 200)[2]
    yield "two myopic sellers' profit gain", sellers(rng, 200, decay=2e-5, discount=0)[0]
    yield "three sellers' profit gain", sellers(rng, 50, count=3)[0]
