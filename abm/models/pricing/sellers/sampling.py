"""What the sellers that keep a polytope share. Each replication has a search of its own."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import Array, Bools, FloatMatrix, Floats
from abm.core.errors import InputError
from abm.core.fields import Count, Positive
from abm.core.streams import Streams
from abm.models.pricing.geometry.body import THINNEST, Body
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.base import CIRCLE, SellerRule

MOST_DIMENSIONS = 25


class Search:
    """One replication's knowledge set, which is cut at every price that tests it."""

    def __init__(self, body: Body, rng: np.random.Generator) -> None:
        self.body, self.rng = body, rng
        self.tested: float | None = None

    def price(self, item: Floats) -> float:
        """A price, which is also kept as `tested` if its answer is to be used."""
        raise NotImplementedError

    def observe(self, item: Floats, sign: int) -> None:
        """Learn of a sale (+1) or a refusal (−1). One that would empty the set is ignored."""
        if self.tested is not None:
            self.body = self.body.cut(sign * item, sign * self.tested, self.rng) or self.body


class SamplingRule(SellerRule):
    """Volumes and centroids come from `samples` points, and widths from linear programs.

    An item whose range of values is within `precision`, in the market's units, is not tested.
    """

    samples: Annotated[Count, Field(ge=100, le=100_000)] = 500
    precision: Positive | None = None

    has_shape = True

    def check(self, problem: Problem) -> None:
        if problem.dimension > MOST_DIMENSIONS:
            cause = f"{self.kind} would take too long in {problem.dimension} dimensions"
            fix = f"use at most {MOST_DIMENSIONS}, or robust or ellipsoid"
            raise InputError(f"{cause}; {fix}", "kind")

    def default_precision(self, problem: Problem) -> float:
        """d / rounds for revenue, and otherwise the market's tolerance."""
        revenue = min(problem.dimension / problem.rounds, problem.tolerance)
        return revenue if self.earns(problem) else problem.tolerance

    def narrow(self, problem: Problem) -> float:
        """The precision in force, as a share of the highest price."""
        given = self.precision and self.precision / problem.unit
        return max(given or self.default_precision(problem), 100 * THINNEST)

    def thin(self, problem: Problem) -> float:
        """The width below which a direction is cylindrified."""
        return 0.0

    def search(self, body: Body, rng: np.random.Generator) -> Search:
        """A new replication's search."""
        raise NotImplementedError

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        generators = map(np.random.default_rng, streams.keys())
        self.searches: Sequence[Search] = [self.search(self._prior(g), g) for g in generators]

    def _prior(self, rng: np.random.Generator) -> Body:
        """A polytope around the unit ball, or around its part in the orthant."""
        d, orthant = self.problem.dimension, self.problem.orthant
        cube = Body.cube(d, 0.0 if orthant else -1.0, self.samples, self.thin(self.problem), rng)
        return (orthant and cube.cut(-np.ones(d), -math.sqrt(d), rng)) or cube

    def price(self, round: int, features: FloatMatrix) -> Floats:
        self.items = features.T.copy()
        self.offer[:] = [s.price(item) for s, item in zip(self.searches, self.items, strict=True)]
        return self.offer

    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        for search, item, sale in zip(self.searches, self.items, sold.tolist(), strict=True):
            search.observe(item, 1 if sale else -1)

    def shape(self) -> Floats:
        return np.array([np.atleast_2d(np.cov(search.body.cloud.T)) for search in self.searches])

    def trace(self, count: int) -> Mapping[str, Array]:
        bodies = [search.body for search in self.searches[:count]]
        outlines = [[body.lowest(direction) for direction in CIRCLE] for body in bodies]
        centres = [body.centre for body in bodies]
        return {"estimate": np.stack(centres, axis=-1), "outline": np.stack(outlines, axis=-1)}
