"""What every kind of arms provides."""

import dataclasses

from abm.arms.availability import Availability
from abm.arms.rewards import Rewards
from abm.arms.timing import Timing
from abm.core.arrays import FloatMatrix, Floats, Keys
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import Natural
from abm.core.setup import Reporting
from abm.core.streams import Streams
from abm.learners.problem import Problem

MOST_FREE_PULLS = 10**6


class Arms(Timing, Availability, Reporting, family="arms"):
    """The options, and how they pay. Their `facts` give any `names` and fixed `means`.

    The planner sees `warm_start` free rewards from each arm before round 1.
    """

    warm_start: Natural = 0

    def problem(self, rounds: int) -> Problem:
        """What everyone knows about these arms' rewards."""
        raise NotImplementedError

    def posed(self, rounds: int) -> Problem:
        """The `problem`, with when its rewards are seen and its arms are on offer."""
        problem = self.problem(rounds)
        first, gone = self.lifetimes(problem)
        if self.warm_start * problem.arms > MOST_FREE_PULLS:
            limit = f"may be at most {MOST_FREE_PULLS // problem.arms:,} with {problem.arms:,} arms"
            raise InputError(f"{limit}; lower it", "warm_start")
        if self.warm_start and (problem.dimension or first.max() > 1):
            cause = "needs arms that are all there from the start, and have no contexts"
            raise InputError(f"{cause}; remove it", "warm_start")
        return dataclasses.replace(
            problem,
            warm_start=self.warm_start,
            delay=self.delay,
            batch=self.batch,
            lag=self.lag(rounds),
            usual=float(f"{self.average_mean():.1g}"),
            overtaking=not isinstance(self.delay, int),
            rotating=bool(first.max() > 1 or gone.min() <= rounds),
        )

    def average_mean(self) -> float:
        """The average of the arms' means where one would know it before a test, or else 0."""
        return 0.0

    def extremes(self, problem: Problem) -> dict[str, list[float]]:
        """What a run's metrics come to if bad luck settles it on the worst arm, or if it keeps to
        the best. There are none unless the means are fixed, and rewards noisy."""
        means, rounds = self.facts().get("means"), problem.rounds
        if means is None or problem.law == "deterministic" or problem.moving or len({*means}) == 1:
            return {}
        least, most, even = (rounds * x for x in (min(means), max(means), sum(means) / len(means)))
        ends = {"regret": [0, most - least], "reward": [least, most]}
        return {**ends, "worse_pulls": [0, rounds], "saved": [least - even, most - even]}

    def luck(self, streams: Streams) -> Streams:
        """The streams of the whole model. Each of a table's many tests has its own."""
        return streams

    def records_saving(self) -> bool:
        """Whether to record `saved`, because an even split's regret varies with the replication."""
        return False

    def true_means(self, streams: Streams) -> Floats:
        """The means, as (arm, replication), or as (arm, 1) if all replications share them."""
        raise NotImplementedError

    @kernel
    def move(self, means: FloatMatrix, keys: Keys, round: int) -> bool:
        """Make `means` those of this round, and say whether they moved."""
        return False

    def context(self) -> FloatMatrix:
        """The array in which `move` puts each round's context, as (dimension, replication)."""
        raise NotImplementedError

    def rewards(self) -> Rewards:
        """How a pull's reward scatters around the mean."""
        raise NotImplementedError
