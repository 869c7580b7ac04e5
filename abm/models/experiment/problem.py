"""What a design is told before the first day."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from abm.models.experiment.outcomes import Outcome

_LARGE = 200  # visitors for each unit of squared skewness; see `Sample.is_large_for`


class Calendar:
    """The traffic and the rates on each day, which counts from 1, and when orders arrive.

    `weekly` multiplies the rates, and is scaled so that it leaves their average as it is.
    ``delay[n]`` is the share of orders that arrive n days after the visit.
    """

    def __init__(
        self, traffic: Sequence[int], weekly: Sequence[float], delay: Sequence[float]
    ) -> None:
        period = math.lcm(len(traffic), len(weekly))
        visitors, factors = (np.resize(each, period) for each in (traffic, weekly))
        factors = factors / (math.fsum(visitors * factors) / visitors.sum())
        self._factors: list[float] = factors.tolist()
        self._visitors, self._exposure, self._squares = (
            [0, *np.cumsum(visitors * factors**power).tolist()] for power in range(3)
        )
        self.delay, self.peak = delay, max(self._factors)

    def factor(self, day: int) -> float:
        """The day's rates over the average ones."""
        return self._factors[(day - 1) % len(self._factors)]

    def _until(self, running: Sequence[float], day: int) -> float:
        periods, rest = divmod(max(day, 0), len(running) - 1)
        return periods * running[-1] + running[rest]

    def visitors(self, day: int) -> float:
        """The visitors up to the end of this day."""
        return self._until(self._visitors, day)

    def exposure(self, day: int) -> float:
        """The same, with each counted by the factor of her day."""
        return self._until(self._exposure, day)

    def information(self, day: int) -> float:
        """The same, with each also counted by the chance that an order of hers has arrived."""
        return math.fsum(share * self.exposure(day - n) for n, share in enumerate(self.delay))

    def moments(self, day: int | None) -> tuple[float, float]:
        """The mean and the mean square, over the visitors up to this day, of her day's factor times
        the share of its orders that have arrived. With no day, in the long run."""
        if day is None:
            return 1.0, self._squares[-1] / self._visitors[-1]
        steps = enumerate(itertools.pairwise([0, *itertools.accumulate(self.delay)]))
        squares = math.fsum(
            (b * b - a * a) * self._until(self._squares, day - n) for n, (a, b) in steps
        )
        visitors = self.visitors(day) or 1
        return self.information(day) / visitors, squares / visitors


class Sample(NamedTuple):
    """Each arm's visitors under an even split, and the two `Calendar.moments` of their days."""

    size: float
    seen: float
    square: float

    @property
    def information(self) -> float:
        """The visitors on average days, with no order still to come, who would tell as much."""
        return self.size * self.seen

    def is_large_for(self, arm: Outcome) -> bool:
        """Whether this arm's mean is so near to normal that a power is off by under half a point.

        As in Berry and Esseen's bound, that depends on E|x|³ / sd³. It takes about 200 orders at a
        low rate, and 20 times as many where their values are log-normal with a sigma of 1.
        """
        mean, square, cube = arm.values.moments if arm.values else [1] * 3
        varying = max(1 - arm.rate * self.square / (self.seen or 1) * mean * mean / square, 0)
        skew = cube / square / math.sqrt(square)
        return self.information * arm.rate * varying**3 >= _LARGE * skew * skew


@dataclass(frozen=True)
class Problem:
    """What is known beforehand. `baseline` is the control's past, and no variant's is told."""

    arms: int
    days: int
    calendar: Calendar
    baseline: Outcome
    correlation: float

    @property
    def variants(self) -> int:
        """The arms that are compared with the control."""
        return self.arms - 1

    def sample(self, day: int) -> Sample:
        """What each arm has by the end of this day."""
        return Sample(self.calendar.visitors(day) / self.arms, *self.calendar.moments(day))

    def bound_for(self, bound: float, sample: Sample) -> float:
        """The z that equal arms pass no more often than a standard normal passes `bound`.

        That is `bound` itself for many conversions at a low rate, where z takes many close values.
        Otherwise it has a continuity correction of half a success. From the usual bound of 1.96
        up, low rates reject too seldom, and the correction for a rate of 1/2 serves all.
        """
        rate = self.baseline.rate * sample.seen
        if rate < 0.25 and not self.baseline.values and sample.is_large_for(self.baseline):
            return bound
        variance = 0.25 if bound > 1.95 else rate * (1 - rate)
        return bound + 0.5 / math.sqrt(2 * max(sample.size * variance, 0.25))

    def drift(self, lift: float, sample: Sample) -> tuple[float, float]:
        """A lift in its true standard errors, and the test's standard error in the same.

        The test pools the arms, and counts the variance between days, though both arms share them.
        """
        (size, seen, square), old, new = sample, self.baseline, self.baseline.raised(lift)
        within = sum(max(seen * arm.mean_square - square * arm.mean**2, 0) for arm in (old, new))
        within = within * (1 - self.correlation**2) or 1e-300
        between = max(square - seen**2, 0) * (old.mean**2 + new.mean**2)
        gap = seen * (new.mean - old.mean)
        return gap * math.sqrt(size / within), math.sqrt(1 + (between + gap**2 / 2) / within)
