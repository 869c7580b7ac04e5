"""The default seller. It is a heuristic of our own, with no proof; docs/pricing.md explains it."""

from collections.abc import Mapping

from abm.core.arrays import Array, Bools, FloatMatrix, Floats
from abm.core.compiled import kernel
from abm.core.fields import NonNegative
from abm.core.streams import Streams
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.base import SellerRule
from abm.models.pricing.sellers.robust.demand import DemandLearning
from abm.models.pricing.sellers.robust.search import Search


class Robust(SellerRule, kind="robust"):
    """Learn through lies and noise, being told of neither.

    On a table it learns a demand curve, and how the features shift it. Where values are known to
    be linear in the features, it searches for θ. Some prices only check that buyers are not all
    feigning low values, or that no single price beats the curve. `vigilance` scales how many.
    """

    vigilance: NonNegative = 1.0

    has_shape = True

    def start(self, problem: Problem, streams: Streams) -> None:
        method = Search if problem.linear else DemandLearning
        self.inner: SellerRule = method(objective=self.objective, vigilance=self.vigilance)
        self.inner.start(problem, streams)

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        return self.inner.price(round, features)

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        self.inner.observe(features, sold)

    def shape(self) -> Floats:
        return self.inner.shape()

    def trace(self, count: int) -> Mapping[str, Array]:
        return self.inner.trace(count)
