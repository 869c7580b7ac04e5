"""Sellers who answer last round's prices by a rule that never changes."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import PlainValidator

from abm.core.arrays import FloatMatrix, Floats, Ints
from abm.core.compiled import kernel
from abm.core.errors import InputError, suggest
from abm.core.fields import Count
from abm.core.parts import plain
from abm.core.streams import Streams
from abm.models.oligopoly.sellers.base import Seat, Strategist

_OVER_HALF = 0.5 + 1e-6  # of a step, so that rounding errors do not decide a tie


class FixedRule(Strategist):
    """A subclass gives `respond`. It then runs compiled, and takes part in the test of collusion.

    >>> class Follower(FixedRule):
    ...     def respond(self, seat, own, rivals):
    ...         return rivals.mean(axis=0)
    """

    def respond(self, seat: Seat, own: Floats, rivals: FloatMatrix) -> Floats | float:
        """The price after each combination of its `own` last price and the rivals', which are
        given as (rival, combination). The nearest price on the seller's grid is posted, or the
        lower of two that are equally near."""
        raise NotImplementedError

    def prepare(self, seat: Seat, streams: Streams) -> None:
        if self.memory != 1:
            raise InputError(f"{self.kind} responds to the last round alone; remove its memory")
        prices, grid = seat.game.prices, seat.game.grids[seat.seller]
        wanted = self.respond(seat, prices[seat.seller], np.delete(prices, seat.seller, axis=0))
        if np.shape(wanted) not in ((), prices.shape[1:]) or np.isnan(wanted).any():
            raise InputError(f"{self.kind}'s respond must give a price for each combination")
        nearest = np.searchsorted(grid[:-1] + _OVER_HALF * np.diff(grid), wanted)
        self.responses = np.full(seat.game.profiles, nearest, np.int32)

    def strategy(self, r: int) -> Ints:
        return self.responses

    @kernel
    def post(self, round: int) -> None:
        for r in self.stall.playing():
            self.stall.posted[r] = self.responses[self.stall.state[r]]


class Match(FixedRule, kind="match"):
    """Post the lowest price that a rival posted in the last round."""

    def respond(self, seat: Seat, own: Floats, rivals: FloatMatrix) -> Floats:
        return np.asarray(rivals.min(axis=0))


class Undercut(FixedRule, kind="undercut"):
    """Post `steps` prices below the lowest that a rival posted in the last round, but stop at the
    price nearest to its Nash price."""

    steps: Count = 1

    def respond(self, seat: Seat, own: Floats, rivals: FloatMatrix) -> Floats:
        grid = seat.game.grids[seat.seller]
        lower = rivals.min(axis=0) - self.steps * (grid[1] - grid[0])
        return np.asarray(np.maximum(lower, seat.game.nash.prices[seat.seller]))


def _named_or_number(value: Any) -> Any:
    if (value := plain(value)) not in ("nash", "monopoly") and type(value) not in (int, float):
        raise InputError(f"should be a number or a name; {suggest(value, ['nash', 'monopoly'])}")
    return value


_Price = Literal["nash", "monopoly"] | float


class Constant(FixedRule, kind="constant"):
    """Always post the price nearest to `price`: a number, "nash" or "monopoly"."""

    price: Annotated[_Price, PlainValidator(_named_or_number, _Price)] = "nash"

    def check(self, seat: Seat) -> None:
        grid = seat.game.grids[seat.seller]
        reach = (grid[1] - grid[0]) / 2
        if (
            not isinstance(self.price, str)
            and not grid[0] - reach <= self.price <= grid[-1] + reach
        ):
            cause = f"this seller's prices run from {grid[0]:.4g} to {grid[-1]:.4g}"
            raise InputError(f"{cause}; give one between, or raise prices.margin", "price")

    def respond(self, seat: Seat, own: Floats, rivals: FloatMatrix) -> float:
        if isinstance(self.price, str):
            return float(getattr(seat.game, self.price).prices[seat.seller])
        return self.price
