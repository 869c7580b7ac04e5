"""Posterior sampling for reinforcement learning (Osband, Russo and Van Roy, 2013)."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats, Ints, Keys
from abm.core.compiled import formula, kernel
from abm.core.elementary import exp, log
from abm.core.fields import Real
from abm.core.streams import Streams, bits, normal, uniform
from abm.models.mdp.learners.model_based import ModelBased, induce
from abm.models.mdp.process import Problem


@formula
def _attempt(shape: float, x: float, luck: float) -> float:
    """One try of Marsaglia and Tsang (2000) for a shape of at least 1: a draw, or -1."""
    d = shape - 1 / 3
    root = 1 + x / math.sqrt(9 * d)
    v = root * root * root
    accepted = (root > 0) & (luck < x * x / 2 + d * (1 - v + log(abs(v))))
    return d * v if accepted else -1.0


@kernel
def fill_gamma(shapes: Floats, keys: Keys, position: int, scratch: Floats, out: Floats) -> None:
    """Gamma draws, each a function of its key and the position. `scratch` has two rows.

    A draw for shape a is one for a + 1, times a uniform to the power 1 / a. The loops are kept
    short so that the processor overlaps their iterations.
    """
    x, luck = scratch[0], scratch[1]
    for r in range(len(keys)):
        x[r] = normal(bits(keys[r], position), 1)
    for r in range(len(keys)):
        luck[r] = log(uniform(bits(keys[r], position), 2))
    for r in range(len(keys)):
        out[r] = _attempt(shapes[r] + 1, x[r], luck[r])
    for r in range(len(keys)):
        used = 2
        while out[r] < 0:
            key = bits(keys[r], position)
            out[r] = _attempt(shapes[r] + 1, normal(key, used + 1), log(uniform(key, used + 2)))
            used += 2
    for r in range(len(keys)):
        luck[r] = log(uniform(bits(keys[r], position), 0)) / shapes[r]
    for r in range(len(keys)):
        out[r] *= exp(max(luck[r], -300.0))  # far smaller chances would slow the planning down


@kernel
def _draw_chances(counts: Ints, prior: float, keys: Keys, first: int, out: Floats) -> None:
    pairs, states, size = counts.shape
    shapes, total, scratch = np.empty(size), np.empty(size), np.empty((2, size))
    for pair in range(pairs):
        for r in range(size):
            total[r] = 0.0
        for t in range(states):
            j = pair * states + t
            for r in range(size):
                shapes[r] = prior + counts[pair, t, r]
            fill_gamma(shapes, keys, first + j, scratch, out[j])
            for r in range(size):
                total[r] += out[j, r]
        for r in range(size):
            total[r] = 1 / total[r]
        for j in range(pair * states, (pair + 1) * states):
            for r in range(size):
                out[j, r] *= total[r]


@kernel
def _draw_rewards(sums: Floats, keys: Keys, first: int, out: Floats) -> None:
    """The prior counts as one reward of 1, with a precision that is Gamma(1, 1)."""
    pairs, size = out.shape
    shapes, scratch = np.empty(size), np.empty((2, size))
    for pair in range(pairs):
        position = 2 * (first + pair)
        for r in range(size):
            shapes[r] = 1 + sums[0, pair, r] / 2
        fill_gamma(shapes, keys, position, scratch, out[pair])
        for r in range(size):
            count, total = sums[0, pair, r] + 1, sums[1, pair, r] + 1
            rate = 1 + (sums[2, pair, r] + 1 - total * total / count) / 2
            spread = math.sqrt(rate / (count * out[pair, r]))
            out[pair, r] = total / count + spread * normal(keys[r], position + 1)


class PosteriorSampling(ModelBased, kind="posterior_sampling"):
    """Before each episode, draw a whole process from the posterior, and follow its optimal plan.

    Next states have a Dirichlet prior, worth `concentration` observations in all. Rewards, scaled
    to [0, 1], are taken to be normal, with a normal-gamma prior worth one observation of 1.
    """

    concentration: Annotated[Real, Field(ge=0.1, le=1e9)] = 1.0

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        pairs, states, size = self.counts.shape
        self.chance_keys, self.reward_keys = streams.role("draws").grid(2)
        self.chances, self.rewards = np.empty((pairs * states, size)), np.empty((pairs, size))
        self.starts, self.targets = np.arange(pairs + 1) * states, np.tile(np.arange(states), pairs)

    @kernel
    def replan(self, episode: int) -> None:
        prior = self.concentration / self.problem.states
        chances, rewards = self.chances, self.rewards
        _draw_chances(self.counts, prior, self.chance_keys, episode * len(chances), chances)
        _draw_rewards(self.sums, self.reward_keys, episode * len(rewards), rewards)
        induce(self.starts, self.targets, chances, rewards, None, self.keys, episode, self.policy)
