"""What a design is told before the first day."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from abm.inference.sample_size import Effect
from abm.inference.unconditional import raised_bound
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
        days = range(math.lcm(len(traffic), len(weekly)))
        self._traffic = [traffic[day % len(traffic)] for day in days]
        factors = [weekly[day % len(weekly)] for day in days]
        weighted = [n * factor for n, factor in zip(self._traffic, factors, strict=True)]
        average = math.fsum(weighted) / sum(self._traffic)
        self._factors = [factor / average for factor in factors]
        self._visitors = [0, *itertools.accumulate(self._traffic)]
        self._exposure = [0, *itertools.accumulate(each / average for each in weighted)]
        squares = (n * factor**2 for n, factor in zip(self._traffic, self._factors, strict=True))
        self._squares = [0, *itertools.accumulate(squares)]
        self.delay, self.peak = delay, max(self._factors)

    def traffic(self, day: int) -> int:
        """The day's visitors."""
        return self._traffic[(day - 1) % len(self._traffic)]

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
        mean, square, cube = (*arm.values.moments, arm.values.mean_cube) if arm.values else [1] * 3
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
        """
        rate = self.baseline.rate * sample.seen
        if rate < 0.25 and not self.baseline.values and sample.is_large_for(self.baseline):
            return bound
        return raised_bound(bound, sample.size, rate)

    def effect(self, lift: float, sample: Sample) -> Effect:
        """A lift as the test sees it in this sample."""
        raised, (_, seen, square) = self.baseline.raised(lift), sample
        better, other = (  # within a day, which is all that a covariate can explain
            max(seen * arm.mean_square - square * arm.mean**2, 0) * (1 - self.correlation**2)
            for arm in (raised, self.baseline)
        )
        between = max(square - seen**2, 0) * (raised.mean**2 + self.baseline.mean**2) / 2
        return Effect(seen * (raised.mean - self.baseline.mean), better, other, between=between)
