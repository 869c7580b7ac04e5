"""What every kind of arms provides."""

import dataclasses
from typing import Any

from abm.core.arrays import Floats, Keys
from abm.core.setup import Reporting
from abm.core.streams import Streams
from abm.models.bandit.arms.availability import Availability
from abm.models.bandit.arms.payment import Pull
from abm.models.bandit.arms.timing import Timing
from abm.models.bandit.problem import Problem

MOST_ARMS = 100_000


class Arms(Timing, Availability, Reporting, family="arms"):
    """The options, and how they pay. Their `facts` give any `names` and fixed `means`."""

    def problem(self, rounds: int) -> Problem:
        """What everyone knows about these arms' rewards."""
        raise NotImplementedError

    def posed(self, rounds: int) -> Problem:
        """The `problem`, with when its rewards are seen and its arms are on offer."""
        problem = self.problem(rounds)
        return dataclasses.replace(
            problem,
            lag=self.lag(rounds),
            overtaking=not isinstance(self.delay, int),
            rotating=bool(self.offers(problem)),
        )

    def luck(self, streams: Streams) -> Streams:
        """The streams of the whole model. Each of a table's many tests has its own."""
        return streams

    def records_saving(self) -> bool:
        """Whether to record `saved`, because an even split's regret varies with the replication."""
        return False

    def true_means(self, streams: Streams) -> Floats:
        """The means, as (arm, replication), or as (arm, 1) if all replications share them."""
        raise NotImplementedError

    def move(self, means: Floats, keys: Keys, round: int) -> bool:
        """Make `means` those of this round, and say whether they moved."""
        return False

    def context(self) -> Floats | None:
        """What the planner is shown in this round, as (dimension, replication)."""
        return None

    def payment(self) -> tuple[Pull, Any]:
        """The kernel for these arms' law of rewards, and the parameters that it needs."""
        raise NotImplementedError

    def state_bytes(self) -> int:
        """Roughly the memory that a round touches for each replication."""
        return 0
