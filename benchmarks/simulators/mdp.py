"""RiverSwim's learners, in NumPy."""

import numpy as np

from benchmarks.peers.mdp import model_based, q_learning
from benchmarks.simulators import Draws


def rerun(rng: np.random.Generator) -> Draws:
    job, batches = (rng, 30, 10_000, "river_swim"), range(10)
    yield "q_learning's regret on RiverSwim", [q_learning(*job) for _ in batches]
    for learner, sampling in ("posterior_sampling", True), ("ucb_vi", False):
        yield f"{learner}'s regret on RiverSwim", [model_based(*job, sampling) for _ in batches]
