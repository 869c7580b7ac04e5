"""A platform's part of a scenario."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from abm.core.errors import InputError, placed
from abm.core.fields import Natural
from abm.core.parts import Part
from abm.core.setup import Rounds
from abm.core.streams import Streams
from abm.learners import Policy, require_fit
from abm.learners.apart import for_idle_rounds
from abm.learners.problem import Problem

MOST_ALONE = 10**7
Alone = Annotated[Natural, Field(le=MOST_ALONE)]


class Firm(Part, family="platform", kind="platform"):
    """A platform, whose `planner` picks an arm for each customer who comes to it.

    It opens in the round `enters`, and first serves `head_start` and then `warm_start` customers
    alone. They count for its data and its reputation, and not for its share.

    When the last platform enters, an incumbent `loses` its "data", its "reputation" or "both", and
    then serves its warm start anew. If all enter at once, that comes after its head start.
    """

    planner: Policy
    warm_start: Alone = 0
    head_start: Alone = 0
    enters: Rounds = 1
    loses: Literal["nothing", "data", "reputation", "both"] = "nothing"

    @classmethod
    def named_in(cls, table: Mapping[str, Any], folder: Path | None = None) -> type[Self]:
        if table.get("kind", cls) not in (cls, cls.kind):
            raise InputError('should be a table such as { planner = "thompson", warm_start = 20 }')
        return cls

    def pose(self, market: Problem, last_entry: int) -> None:
        """Check that this platform fits the market, and set the `problem` that it is told."""
        if self.enters > market.rounds:
            raise InputError(f"is after the last round, {market.rounds:,}; lower it", "enters")
        self.is_early = self.enters < last_entry
        if self.loses != "nothing" and not (self.is_early or self.head_start):
            fix = "give it a head_start, or let a rival enter later"
            raise InputError(f"this platform has nothing to lose; {fix}", "loses")
        warm_starts = 1 + (self.is_early and self.loses != "nothing")
        most = self.head_start + warm_starts * self.warm_start + market.rounds - self.enters + 1
        self.problem = dataclasses.replace(market, rounds=most, idle=True)
        with placed("planner"):
            self.policy = for_idle_rounds(self.planner)
            require_fit(self.policy, self.problem)

    def prepare(self, streams: Streams) -> None:
        """Let the planner work out what every batch must know."""
        self.policy.prepare(self.problem, streams)
