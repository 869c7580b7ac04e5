"""What every kind of market provides."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from abm.core.arrays import Array, FloatMatrix, Floats
from abm.core.compiled import kernel
from abm.core.setup import Reporting
from abm.core.streams import Streams
from abm.models.pricing.problem import Problem

MOST_DIMENSIONS = 500

#: Gives the matrix of the seller's uncertainty about θ, as (replication, row, column).
Shape = Callable[[], Floats]


class Decoy(NamedTuple):
    """A false valuation: ⟨x, `theta`⟩, over as many features as that has, + `share` × the value."""

    theta: FloatMatrix
    share: float


class Market(Reporting, family="market"):
    """The items on sale, and what they are worth."""

    def problem(self, rounds: int) -> Problem:
        """What everyone knows about this market."""
        raise NotImplementedError

    def watches_seller(self) -> bool:
        """Whether the items depend on what the seller knows."""
        return False

    def start(self, problem: Problem, streams: Streams, shape: Shape) -> None:
        """Draw whatever is hidden, in ``len(streams)`` replications."""
        raise NotImplementedError

    @kernel
    def show(self, round: int, features: FloatMatrix, value: Floats) -> None:
        """Fill in this round's features, as (coordinate, replication), and true values."""
        raise NotImplementedError

    def decoy(self, streams: Streams) -> Decoy:
        """A false but consistent valuation, about half the true one."""
        raise NotImplementedError

    def trace(self) -> Mapping[str, Array]:
        """Details for the report."""
        return {}
