"""What sellers sell at given prices."""

import functools
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, PlainValidator, TypeAdapter, ValidationError

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError
from abm.core.fields import NonNegative, Positive, Probability, Real
from abm.core.parts import Part, explain, plain
from abm.models.oligopoly import theory

_LEAST_GAIN = 1e-6  # of the monopoly profit; below this the profit gain would be mostly rounding


@functools.cache
def _checker(is_list: bool) -> TypeAdapter[Any]:
    return TypeAdapter(list[Real] if is_list else Real)


def _one_or_each(value: Any) -> Any:
    try:
        return _checker(isinstance(value := plain(value), list)).validate_python(value)
    except ValidationError as error:
        raise explain(error) from None


Each = Annotated[float | list[float], PlainValidator(_one_or_each, float | list[float])]


class Outcome(NamedTuple):
    """Each seller's price and expected profit in a round, and the customers' surplus."""

    prices: Floats
    profits: Floats
    surplus: float


class Demand(Part, family="demand", default="logit"):
    """`quality` and `cost` are one number for all sellers, or a list with one for each.

    With `noise`, each seller's sales in each round are multiplied by a uniform draw between
    1 − noise and 1 + noise. Expected profits stay as they are.
    """

    quality: Each = 2.0
    cost: Each = 1.0
    noise: Probability = 0.0

    def sales(self, prices: Array) -> tuple[Array, Floats]:
        """Expected sales at prices given as (seller, market), and each market's surplus."""
        raise NotImplementedError

    def nash_prices(self) -> Floats:
        """The prices at which no seller gains by changing its own for one round."""
        raise NotImplementedError

    def monopoly_prices(self) -> Floats:
        """The prices with the highest joint profit."""
        raise NotImplementedError

    def profits(self, prices: Array) -> tuple[Array, Floats]:
        """As `sales`, with the expected profits."""
        sales, surplus = self.sales(prices)
        return (prices - self.costs[:, None]) * sales, surplus

    def benchmarks(self, sellers: int) -> tuple[Outcome, Outcome]:
        """Set `qualities` and `costs` for so many sellers; give the Nash and monopoly outcomes."""
        for key in ("quality", "cost"):
            if isinstance(given := getattr(self, key), list) and len(given) != sellers:
                raise InputError(f"give one number, or one for each of the {sellers} sellers", key)
        self.qualities = np.full(sellers, self.quality, float)
        self.costs = np.full(sellers, self.cost, float)
        prices = np.column_stack([self.nash_prices(), self.monopoly_prices()])
        profits, surplus = self.profits(prices)
        nash, monopoly = (Outcome(prices[:, i], profits[:, i], float(surplus[i])) for i in (0, 1))
        if not nash.profits.sum() < (1 - _LEAST_GAIN) * monopoly.profits.sum():
            raise self.no_rivalry()
        return nash, monopoly

    def no_rivalry(self) -> InputError:
        """The error for a market in which collusion would gain nothing."""
        return InputError(f"{_NO_GAIN}; make the sellers' goods closer substitutes")


_NO_GAIN = "the Nash profit is already the monopoly profit, so there is no profit gain to measure"
_logit_nash = functools.lru_cache(maxsize=64)(theory.logit_nash)  # a sweep's cells often share it


class Logit(Demand, kind="logit"):
    """A seller's sales are exp((quality − price) / spread), over the sum of all such terms and
    exp(outside / spread).

    `outside` is the worth of buying nothing, and a larger `spread` makes the goods more distinct.
    The defaults are those of Calvano, Calzolari, Denicolò and Pastorello (2020).
    """

    outside: Real = 0.0
    spread: Positive = 0.25

    def sales(self, prices: Array) -> tuple[Array, Floats]:
        return theory.logit_sales(prices, self.qualities, self.outside, self.spread)

    def nash_prices(self) -> Floats:
        if np.abs([*self.qualities, *self.costs, self.outside]).max() > 1e8 * self.spread:
            cause = "is too small beside the qualities and costs for an equilibrium to be found"
            raise InputError(f"{cause}; raise it", "spread")
        return _logit_nash(tuple(self.qualities), tuple(self.costs), self.outside, self.spread)

    def monopoly_prices(self) -> Floats:
        return theory.logit_monopoly(self.qualities, self.costs, self.outside, self.spread)

    def no_rivalry(self) -> InputError:
        fix = "let at least two sellers' quality, less cost, come near demand.outside or above it"
        return InputError(f"{_NO_GAIN}; {fix}", "quality")


class Linear(Demand, kind="linear"):
    """A seller's price is its quality, less its sales, less `substitution` times the others' sales.

    No seller's sales fall below 0. A substitution near 1 makes the goods nearly the same.
    """

    substitution: Annotated[NonNegative, Field(json_schema_extra={"exclusiveMaximum": 1})] = 0.5

    def __post_init__(self) -> None:
        if self.substitution > 1 - 1e-6:
            cause = "from 1 up, this demand has no Nash equilibrium at which sellers make a profit"
            raise InputError(f"{cause}; give a number between 0 and 1", "substitution")

    def sales(self, prices: Array) -> tuple[Array, Floats]:
        return theory.linear_sales(prices, self.qualities, self.substitution)

    def nash_prices(self) -> Floats:
        prices = theory.linear_nash(self.qualities, self.costs, self.substitution)
        if (prices <= self.costs).any():
            seller = (prices - self.costs).argmin()
            cause = f"there is no equilibrium in which seller {seller} sells anything"
            raise InputError(f"{cause}; lower its cost, or raise its quality", "cost")
        return prices

    def monopoly_prices(self) -> Floats:
        return theory.linear_monopoly(self.qualities, self.costs)

    def no_rivalry(self) -> InputError:
        return InputError(f"{_NO_GAIN}; raise it", "substitution")
