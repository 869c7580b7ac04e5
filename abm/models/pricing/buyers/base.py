"""What every buyer's rule provides."""

from typing import ClassVar, NamedTuple

from abm.core.arrays import Bools, FloatMatrix, Floats
from abm.core.compiled import kernel
from abm.core.setup import Rule
from abm.core.streams import Streams
from abm.models.pricing.markets import Market
from abm.models.pricing.problem import Problem


class Offer(NamedTuple):
    """An item, its true value, its price, and whether it is sold."""

    features: FloatMatrix
    value: Floats
    price: Floats
    sold: Bools


class BuyerRule(Rule, family="buyer", default="rational"):
    """A buyer's rule. She sees the whole `Offer`.

    >>> from abm.models.pricing import Pricing
    >>> class Absent(BuyerRule):
    ...     def answer(self, round, offer):
    ...         offer.sold[:] = False
    >>> market = {"kind": "orthant", "dimension": 2}
    >>> model = Pricing.build({"rounds": 10, "market": market, "buyer": Absent}).model(2)
    >>> model.advance(10)
    >>> model.measure()["revenue"].tolist()
    [0.0, 0.0]
    """

    #: Whether her wrong answers are deliberate, and are counted as lies.
    may_lie: ClassVar[bool] = True

    def noise(self) -> float:
        """The standard deviation of her errors about the value, in the market's own units."""
        return 0.0

    def check(self, problem: Problem) -> None:
        """Raise `InputError` if this rule cannot handle the problem."""

    def prepare(self, problem: Problem, streams: Streams) -> None:
        """Work out once what every batch must know beforehand."""

    def start(self, problem: Problem, market: Market, streams: Streams) -> None:
        """Begin, in ``len(streams)`` replications."""
        self.problem, self.keys = problem, streams.keys()

    @kernel
    def answer(self, round: int, offer: Offer) -> None:
        """Set `offer.sold`, which arrives saying whether the price is at most the value."""


class Rational(BuyerRule, kind="rational"):
    """Buy if the price is at most the value."""

    may_lie = False


class Strategic(BuyerRule):
    """A buyer who acts for her own surplus."""

    def check(self, problem: Problem) -> None:
        problem.require_revenue(self.kind)
