"""What the pricing model stores beside its records."""

from typing import Any, NotRequired

from abm.facts import TypedDict


class SinglePrice(TypedDict):
    """The best single price with hindsight, and the share of the value that it earns."""

    price: float
    share: float


class MarketFacts(TypedDict, total=False):
    """Only a table has these."""

    rows: int
    dropped: int
    single_price: SinglePrice


class Plan(TypedDict):
    """A patient buyer understates her values by the share `shade`, for `length` rounds."""

    discount: float
    shade: float
    length: int


class PricingFacts(TypedDict):
    """`problem` is what the seller was told."""

    market: MarketFacts
    problem: dict[str, Any]
    plan: NotRequired[Plan]
