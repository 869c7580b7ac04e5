"""The logistic demand model that practitioners start from."""

import math
from collections.abc import Mapping

import numpy as np

from abm.core.arrays import Array, Bools, FloatMatrix, Floats
from abm.core.compiled import Variable, kernel
from abm.core.elementary import exp, log
from abm.core.fields import NonNegative
from abm.core.streams import Streams, normal
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.elliptical import EllipticalRule, aim, look, parts, reshape
from abm.models.pricing.vectors import dot

MIDDLE = -1.5  # the log price is measured from here


class Logistic(EllipticalRule, kind="logistic"):
    """Fit P(sale) = 1 / (1 + exp(b ln p − a − ⟨w, x⟩)), and post the price that earns most.

    That has ln p = (a + ⟨w, x⟩ − ln(b − 1)) / b. The log price gets normal noise with sd `dither`,
    which falls as t^−¼ from round 100. The fit is an extended Kalman filter (Spiegelhalter and
    Lauritzen, 1990) with fading memory, so it approximates the regression and stores no history.
    """

    dither: NonNegative = 0.1

    has_shape = False  # its belief is not about θ
    age = Variable()

    def check(self, problem: Problem) -> None:
        problem.require_revenue(self.kind)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        d, self.keys = problem.dimension, streams.keys()
        self.begin(streams, [*[0.0] * (d + 1), 2.0], 3.0, 3)
        self.factor[:d] /= 1 if problem.linear else math.sqrt(d)
        self.inputs = np.ones((d + 2, len(streams)))  # the features, 1 and −ln p
        self.lowest, self.age = math.log(max(problem.low, 1e-9)), 0

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        inputs, offer, noise = self.inputs, self.offer, self.dither * min(100 / round, 1.0) ** 0.25
        self.age = round
        for i in range(len(features)):
            for r in range(len(offer)):
                inputs[i, r] = features[i, r]
        dot(inputs[:-1], self.centre, offer)
        for r in range(len(offer)):
            slope = max(self.centre[-1, r], 0.1)
            odds = log(max(slope - 1, 0.1)) if self.earning else 0.0
            wanted = MIDDLE + (offer[r] - odds) / slope + noise * normal(self.keys[r], round)
            wanted = min(max(wanted, self.lowest), 0.0)
            inputs[-1, r] = MIDDLE - wanted
            offer[r] = exp(wanted) if wanted > self.lowest else self.problem.low
        return offer

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        look(self.state, self.inputs)
        centre, axis, factor, mean, spread, change = parts(self.state, self.d)
        growth = math.sqrt(1 + 1 / (self.age + 10))  # round t weighs t
        for r in range(len(sold)):
            chance = 1 / (1 + exp(-mean[r] / math.sqrt(1 + math.pi / 8 * spread[r] ** 2)))
            kept = 1 / (1 + chance * (1 - chance) * spread[r] ** 2)
            change[0, r] = spread[r] * kept * (sold[r] - chance)
            change[1, r], change[2, r] = growth * math.sqrt(kept), growth
        reshape(centre, factor, axis, aim(factor, spread, axis), change)

    def trace(self, count: int) -> Mapping[str, Array]:
        return {}
