"""What every rater's rule provides."""

import math
from typing import Annotated, ClassVar

from pydantic import Field

from abm.core.arrays import Array, Floats
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import Count
from abm.core.setup import Rule
from abm.models.peer_prediction.game import Game, Page, Seat
from abm.models.peer_prediction.labels import LabelMatrix
from abm.models.peer_prediction.raters.effort import Effort, InformedEffort
from abm.models.peer_prediction.signals.base import MOST_RATERS

MOST_LISTED_LABELS = 5  # for a rule that keeps a number for each of the m^m pure strategies


class RaterRule(Rule, family="rater"):
    """A way to choose a pure strategy in each round, in many replications at once.

    It sees the rater's own page, and has no path to anyone else's.

    >>> import abm
    >>> class Contrary(RaterRule):
    ...     def choose(self, round, strategy):
    ...         strategy[0], strategy[1] = 1, 0
    >>> signals = {"kind": "joint", "matrix": [[0.4, 0.1], [0.1, 0.4]]}
    >>> study = {"model": "peer_prediction", "rounds": 5, "signals": signals, "raters": Contrary}
    >>> float(abm.run(study, workers=1).cells[0].summary["permuted"].mean)
    1.0
    """

    count: Annotated[Count, Field(le=MOST_RATERS)] | None = None

    #: Whether it reads her page's `payment`, which is filled in only then.
    reads_payment: ClassVar[bool] = False
    #: Whether what she plays depends on what she is paid.
    learns: ClassVar[bool] = True

    def check(self, game: Game) -> None:
        """Raise `InputError` if this rule cannot play the game."""

    def mixture(self, game: Game) -> Floats | None:
        """Her mixed strategy as (signal, report), if it is always the same and hers alone."""
        return None

    def looks(self, game: Game) -> bool:
        """Whether she looks at her signal, when that costs nothing."""
        return True

    def start(self, game: Game, seat: Seat, page: Page, totals: Array) -> None:
        """Begin knowing nothing, in ``len(seat.streams)`` replications, and make her `effort`.

        `totals` are for an `InformedRule` alone.
        """
        self.game, self.keys, self.page = game, seat.streams.keys(), page
        self.effort = Effort(page, self.looks(game))

    @kernel
    def choose(self, round: int, strategy: LabelMatrix) -> None:
        """Fill in the report for each signal, as (signal, replication)."""
        raise NotImplementedError

    @kernel
    def learn(self) -> None:
        """Learn from the round that is on her page."""


class InformedRule(RaterRule):
    """A rule that is told what every report would have paid, in place of the payment alone.

    ``totals[x, a]`` has the points that reporting a would have earned in the rounds in which she
    saw x. A pure strategy's total is a sum of one entry from each row, so the m^m need no listing.
    """

    def start(self, game: Game, seat: Seat, page: Page, totals: Array) -> None:
        super().start(game, seat, page, totals)
        self.totals = totals
        if game.effort_cost:
            self.effort = effort = InformedEffort(game, seat, page, totals)
            self.totals = effort.totals


class ListingRule(RaterRule):
    """A rule that must list every pure strategy, unless it learns for each signal by itself."""

    per_signal: bool = False

    def check(self, game: Game) -> None:
        if game.labels > MOST_LISTED_LABELS and not self.per_signal:
            cause = f"{self.kind} lists every pure strategy, for up to {MOST_LISTED_LABELS} labels"
            raise InputError(f"{cause}, and there are {game.labels}; set it to true", "per_signal")


def require_range(game: Game, kind: str) -> None:
    """Refuse a mechanism whose payments have no known range."""
    if math.isinf(game.high - game.low):
        fix = "give the mechanism's class the attributes low and high"
        raise InputError(f"{kind} needs payments in a known range; {fix}", "kind")
