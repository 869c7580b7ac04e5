"""EllipsoidPricing and ShallowPricing, from Cohen, Lobel and Paes Leme, "Feature-based dynamic
pricing" (2020)."""

import math

import numpy as np

from abm.core.arrays import Bools, FloatMatrix, Floats
from abm.core.compiled import kernel
from abm.core.streams import Streams
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.base import KnowsNoise
from abm.models.pricing.sellers.elliptical import EllipticalRule, aim, look, parts, reshape


class Ellipsoid(KnowsNoise, EllipticalRule, kind="ellipsoid"):
    """Keep an ellipsoid around θ, post its centre's value, and cut away the refuted half.

    For revenue, post the lowest value instead once the item's range is within d² / rounds. With
    `noise`, cuts are shallow by δ = noise √(4 ln rounds), and stop at a range of 4 d δ. The paper's
    δ is noise √2 ln rounds.
    """

    outline_radius = 1.0

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        d = problem.dimension
        self.begin(streams, [0.0] * d, 1.0, 1)
        self.buffer = problem.noise * math.sqrt(4 * math.log(problem.rounds))
        self.narrow = max(d * d / problem.rounds if self.earning else 1e-9, 4 * d * self.buffer)
        self.side = self.own[0]  # the side to keep, or 0 for no cut

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        look(self.state, features)
        mean, spread, offer = self.mean, self.spread, self.offer
        for r in range(len(offer)):
            safe = mean[r] - spread[r] - self.buffer
            offer[r] = mean[r] if 2 * spread[r] > self.narrow else safe
        return offer if self.earning else mean

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        spread, side, cuts = self.spread, self.side, 0
        for r in range(len(spread)):
            side[r] = (1.0 if sold[r] else -1.0) if 2 * spread[r] > self.narrow else 0.0
            cuts += side[r] != 0
        self.update(side, cuts)

    @kernel
    def learn(self, state: FloatMatrix) -> None:
        """The least ellipsoid around the kept part, with the cut `buffer` short of the centre."""
        d = self.d
        centre, axis, factor, _, spread, side = parts(state, d)
        change = np.empty((3, len(spread)))
        for r in range(len(spread)):
            depth = -self.buffer / spread[r]
            across = d * math.sqrt((1 - depth * depth) / max(d * d - 1, 1))
            change[0, r] = side[0, r] * (1 + d * depth) / (d + 1) if side[0, r] else 0.0
            change[1, r] = d * (1 - depth) / (d + 1) if side[0, r] else 1.0
            change[2, r] = across if side[0, r] else 1.0
        reshape(centre, factor, axis, aim(factor, spread, axis), change)
