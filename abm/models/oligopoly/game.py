"""The game of one round: the prices that each seller may post, and what every combination pays.

A price is named by its number on the seller's grid, from 0 for the lowest. A `profile` numbers a
combination of prices, with the first seller's as its leading digit. A `state` numbers the profiles
of the rounds that a seller remembers, with the latest as its last digit.
"""

import functools
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from abm.core.arrays import Array, FloatMatrix, Floats, IntMatrix
from abm.core.errors import InputError, placed
from abm.core.fields import Integer, NonNegative
from abm.core.parts import Part, plain
from abm.models.oligopoly.demand import Demand

MOST_PAYOFFS = 2**22  # profiles times sellers


class Prices(Part, family="prices", kind="grid"):
    """`count` evenly spaced prices for each seller, from its Nash price to its monopoly price,
    extended at each end by `margin` times their gap."""

    count: Annotated[Integer, Field(ge=2)] = 15
    margin: Annotated[NonNegative, Field(le=100)] = 0.1

    @classmethod
    def build(cls, value: Any, folder: Path | None = None) -> Self:
        if isinstance(plain(value), int | float | list):
            cause = "prices are evenly spaced, from the Nash price to the monopoly price"
            raise InputError(f"{cause}; give a table such as {{ count = 15, margin = 0.1 }}")
        return super().build(value, folder)


class Game:
    """`grids` has the prices as (seller, number). The larger tables are made when first needed."""

    def __init__(self, demand: Demand, prices: Prices, sellers: int) -> None:
        self.demand, self.sellers, self.count = demand, sellers, prices.count
        self.profiles: int = self.count**sellers
        if self.profiles * sellers > MOST_PAYOFFS:
            most = int((MOST_PAYOFFS / sellers) ** (1 / sellers))
            cause = f"{self.count:,} prices make too many combinations among {sellers} sellers"
            raise InputError(f"{cause}; give at most {most:,}", "prices", "count")
        with placed("demand"):
            self.nash, self.monopoly = demand.benchmarks(sellers)
        low, high = self.nash.prices, self.monopoly.prices
        extra = prices.margin * (high - low)
        self.grids = np.linspace(low - extra, high + extra, self.count).T.copy()
        self.strides = self.count ** np.arange(sellers - 1, -1, -1)

    @functools.cached_property
    def numbers(self) -> IntMatrix:
        """Each seller's price number, as (seller, profile)."""
        return np.indices([self.count] * self.sellers, np.int32).reshape(self.sellers, -1)

    @functools.cached_property
    def prices(self) -> FloatMatrix:
        """Each seller's price, as (seller, profile)."""
        return np.take_along_axis(self.grids, self.numbers, axis=1)

    @functools.cached_property
    def _payoffs(self) -> tuple[FloatMatrix, Floats]:
        return self.demand.profits(self.prices)

    @property
    def profits(self) -> FloatMatrix:
        """Each seller's expected profit, as (seller, profile)."""
        return self._payoffs[0]

    @property
    def surplus(self) -> Floats:
        """The customers' surplus at each profile."""
        return self._payoffs[1]

    def profits_by_price(self, seller: int) -> FloatMatrix:
        """A seller's expected profits, as (own price, the rivals' prices)."""
        table = self.profits[seller].reshape(-1, self.count, self.strides[seller])
        return np.asarray(table.swapaxes(0, 1).reshape(self.count, -1))

    def gain(self, total: Array) -> Array:
        """The profit gain of a joint profit: 0 at the Nash prices, and 1 at the monopoly prices."""
        low, high = self.nash.profits.sum(), self.monopoly.profits.sum()
        return np.asarray((total - low) / (high - low))
