"""Markets in which an item's value is the inner product of its features with a hidden θ."""

import math
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from abm.core.arrays import Array, FloatMatrix, Floats
from abm.core.compiled import kernel
from abm.core.fields import Count, Positive
from abm.core.streams import Streams, uniforms
from abm.models.pricing.markets.base import MOST_DIMENSIONS, Decoy, Market, Shape
from abm.models.pricing.markets.directions import directions
from abm.models.pricing.problem import Problem
from abm.models.pricing.vectors import dot


class LinearMarket(Market):
    """θ has a random direction and the given `length`, which the seller knows only to be at most 1.

    By default that is 1, but uniform on [0, 1] in one dimension, where θ would otherwise be known.
    """

    dimension: Annotated[Count, Field(le=MOST_DIMENSIONS)]
    tolerance: Positive = 0.05
    length: Annotated[Positive, Field(le=1)] | None = None

    orthant: ClassVar[bool] = True

    def problem(self, rounds: int) -> Problem:
        guess = (0.75 * self.orthant / math.sqrt(self.dimension),) * self.dimension
        low = 0.0 if self.orthant else -1.0
        return Problem(self.dimension, rounds, low, self.tolerance, guess, self.orthant)

    def _draw_theta(self, streams: Streams) -> Floats:
        theta = np.empty((self.dimension, len(streams)))
        directions(streams.keys(), 0, self.orthant, theta, theta, np.empty(len(streams)))
        drawn = uniforms(streams.role("length").keys(), 0) if self.dimension == 1 else 1.0
        return theta * (self.length or drawn)

    def start(self, problem: Problem, streams: Streams, shape: Shape) -> None:
        self.theta = self._draw_theta(streams.role("theta"))
        self.keys = streams.role("items").keys()

    @kernel
    def show(self, round: int, features: FloatMatrix, value: Floats) -> None:
        directions(self.keys, round, self.orthant, features, self.theta, value)

    def decoy(self, streams: Streams) -> Decoy:
        return Decoy(self._draw_theta(streams) / 2, 0.0)

    def trace(self) -> Mapping[str, Array]:
        return {"theta": self.theta} if self.dimension == 2 else {}


class Orthant(LinearMarket, kind="orthant"):
    """Random unit vectors with no negative coordinate, so that values lie in [0, 1]."""


class Sphere(LinearMarket, kind="sphere"):
    """Random unit vectors in every direction. Values lie in [-1, 1], so there is no revenue."""

    orthant = False


class Adversary:
    """One who may replace the item after looking at the seller. This one never does."""

    @kernel
    def replace(self, features: FloatMatrix, theta: FloatMatrix, work: Floats) -> None:
        """Change the features in place."""


class LeastKnown(Adversary):
    """Show the top eigenvector of the seller's uncertainty."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape

    def replace(self, features: FloatMatrix, theta: FloatMatrix, work: Floats) -> None:
        features[:] = np.linalg.eigh(self.shape()).eigenvectors[:, :, -1].T
        dot(features, theta, work)
        features *= np.where(work < 0, -1, 1)


class Adversarial(LinearMarket, kind="adversarial"):
    """Items in an order that hinders learning. θ is as in `orthant`.

    `blocks` shows each feature alone for an equal stretch of the rounds. `repeat` shows one random
    item throughout. `least_known` shows the longest axis of the seller's uncertainty, with the
    sign that makes its value positive.
    """

    pattern: Literal["blocks", "repeat", "least_known"] = "blocks"

    def watches_seller(self) -> bool:
        return self.pattern == "least_known"

    def start(self, problem: Problem, streams: Streams, shape: Shape) -> None:
        super().start(problem, streams, shape)
        self.rounds, self.repeats = problem.rounds, self.pattern == "repeat"
        self.adversary = LeastKnown(shape) if self.watches_seller() else Adversary()

    @kernel
    def show(self, round: int, features: FloatMatrix, value: Floats) -> None:
        if self.repeats:
            directions(self.keys, 1, self.orthant, features, self.theta, value)
        else:
            features[:] = 0
            features[(round - 1) * self.dimension // self.rounds] = 1
        self.adversary.replace(features, self.theta, value)
        dot(features, self.theta, value)
