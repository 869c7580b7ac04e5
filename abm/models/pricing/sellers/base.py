"""What every seller's rule provides."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

import numpy as np

from abm.core.arrays import Array, Bools, FloatMatrix, Floats
from abm.core.compiled import kernel
from abm.core.fields import NonNegative
from abm.core.setup import Rule
from abm.core.streams import Streams
from abm.models.pricing.problem import Problem

_ANGLES = np.linspace(0, 2 * np.pi, 120, endpoint=False)
CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])  # for drawing a set in the plane


class SellerRule(Rule, family="seller", default="robust"):
    """A rule for posting prices, in many replications at once.

    It is told the `Problem`, the items' features and the answers, and has no path to anything
    else. With `objective = "estimate"` it posts its best guess of the value.

    >>> from abm.models.pricing import Pricing
    >>> class Half(SellerRule):
    ...     def price(self, round, features):
    ...         return np.full(features.shape[1], 0.5)
    >>> market = {"kind": "orthant", "dimension": 1, "length": 0.8}
    >>> model = Pricing.build({"rounds": 10, "market": market, "seller": Half}).model(2)
    >>> model.advance(10)
    >>> model.measure()["revenue"].tolist()
    [5.0, 5.0]
    """

    objective: Literal["revenue", "estimate"] = "revenue"

    #: Whether it keeps a set or a belief about θ, which `shape` describes.
    has_shape: ClassVar[bool] = False

    def earns(self, problem: Problem) -> bool:
        """Whether it prices for revenue."""
        return self.objective == "revenue" and problem.has_revenue

    def assumed_noise(self, sd: float) -> float:
        """The noise that it allows for, if the buyers' is `sd`. Most rules are not told."""
        return 0.0

    def check(self, problem: Problem) -> None:
        """Raise `InputError` if this rule cannot handle the problem."""

    def notes_on(self, problem: Problem) -> Sequence[str]:
        """Sentences that users must see beside the results."""
        return []

    def prepare(self, problem: Problem, streams: Streams) -> None:
        """Work out once what every batch must know beforehand."""

    def start(self, problem: Problem, streams: Streams) -> None:
        """Begin knowing nothing, in ``len(streams)`` replications."""
        self.problem, self.earning = problem, self.earns(problem)
        self.offer = np.zeros(len(streams))

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        """A price for each replication, from features as (coordinate, replication).

        The market clips it to the range of values, and the rule learns as if it had not.
        """
        raise NotImplementedError

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        """Learn whether each item just priced was sold."""

    def shape(self) -> Floats:
        """A matrix for its uncertainty about θ, as (replication, row, column), if it has one."""
        raise NotImplementedError

    def trace(self, count: int) -> Mapping[str, Array]:
        """In two dimensions, the first replications' `estimate` of θ, and any `outline` of it."""
        return {}


class KnowsNoise(SellerRule):
    """A rule whose paper assumes a known `noise`: by default the buyers' true sd, if any."""

    noise: NonNegative | None = None

    def assumed_noise(self, sd: float) -> float:
        return sd if self.noise is None else self.noise
