"""What every seller's rule provides."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, cast

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats, Ints
from abm.core.compiled import formula, kernel
from abm.core.errors import InputError
from abm.core.fields import Count, Probability
from abm.core.setup import Rule
from abm.core.streams import Streams
from abm.learners import Policy
from abm.models.oligopoly.game import Game

if TYPE_CHECKING:
    from abm.core.ending import EndingModel

MOST_SELLERS = 16


@dataclass(frozen=True)
class Seat:
    """What a seller is told before the first round: the game, and its own number in it."""

    game: Game
    seller: int
    rounds: int


class Stall:
    """What a seller sees and does in each replication: the number of the price that it `posted`,
    its `profit`, and the `state`, which has all prices in the rounds that it remembers."""

    def __init__(
        self, model: "EndingModel[Any]", state: Ints, posted: Ints, profit: Floats
    ) -> None:
        self._model, self.state, self.posted, self.profit = model, state, posted, profit

    @formula
    def playing(self) -> Ints:
        """The replications that have not ended. Prices for the others are ignored."""
        return self._model.playing()


class SellerRule(Rule, family="oligopolist"):
    """A rule for setting prices, in many replications at once. `count` sellers each hold a copy.

    It finds its `stall` set before `start`. The state there covers the last `memory` rounds; see
    `abm.models.oligopoly.game`.

    >>> import abm
    >>> class Dear(SellerRule):
    ...     def post(self, round):
    ...         self.stall.posted[:] = 14
    >>> study = {"model": "oligopoly", "rounds": 4, "prices": {"margin": 0}, "sellers": Dear}
    >>> round(float(abm.run(study, workers=1).cells[0].summary["profit_gain"].mean), 9)
    1.0
    """

    count: Annotated[Count, Field(le=MOST_SELLERS)] | None = None

    memory = 1
    stall = cast(Stall, None)

    @classmethod
    def named_in(cls, table: Mapping[str, Any], folder: Path | None = None) -> type[Self]:
        kind = table.get("kind")
        if isinstance(kind, str) and kind in Policy.kinds.keys() - cls.kinds.keys():
            fix = f'write {{ kind = "bandit", planner = {{ kind = "{kind}" }} }}'
            raise InputError(
                f"{kind} is a bandit's planner; for a seller that uses it, {fix}", "kind"
            )
        return super().named_in(table, folder)

    def check(self, seat: Seat) -> None:
        """Raise `InputError` if this rule cannot play in this seat. This must be quick."""

    def prepare(self, seat: Seat, streams: Streams) -> None:
        """Work out once, and keep in attributes, what every batch must know beforehand."""

    def table_size(self, game: Game) -> int:
        """The entries of any Q-table, in one replication."""
        return 0

    def start(self, seat: Seat, streams: Streams) -> None:
        """Begin, in ``len(streams)`` replications."""
        self.keys = streams.keys()

    @kernel
    def post(self, round: int) -> None:
        """Write the number of each replication's price in `stall.posted`."""
        raise NotImplementedError

    @kernel
    def observe(self, round: int) -> None:
        """Learn what the price earned. The state now ends with this round's prices."""


class Strategist(SellerRule):
    """A rule that has a `strategy`: a greedy price for each state.

    `changed` has the round in which each replication's strategy last changed. Where all the
    sellers are of this sort, a replication can converge, and is then tested for collusion.
    `discount` is what a profit one round later is worth to the seller.
    """

    discount: Annotated[Probability, Field(lt=1)] = 0.95

    def start(self, seat: Seat, streams: Streams) -> None:
        super().start(seat, streams)
        self.changed = np.zeros(len(streams), np.int32)

    def strategy(self, r: int) -> Ints:
        """One replication's greedy price in each state."""
        raise NotImplementedError
