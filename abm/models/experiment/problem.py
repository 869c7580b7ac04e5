"""What a design is told before the first day."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from abm.inference.sample_size import Effect, power
from abm.inference.search import least_real
from abm.models.experiment.outcomes import Outcome
from abm.models.experiment.percent import MOST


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

    def size(self, day: int) -> float:
        """Each arm's visitors by this day, under an even split."""
        return self.calendar.visitors(day) / self.arms

    def effect(self, lift: float, day: int | None = None) -> Effect:
        """A lift as the test sees it on this day or, by default, once all orders have arrived."""
        raised, (seen, square) = self.baseline.raised(lift), self.calendar.moments(day)
        better, other = (  # within a day, which is all that a covariate can explain
            max(seen * arm.mean_square - square * arm.mean**2, 0) * (1 - self.correlation**2)
            for arm in (raised, self.baseline)
        )
        between = max(square - seen**2, 0) * (raised.mean**2 + self.baseline.mean**2) / 2
        return Effect(seen * (raised.mean - self.baseline.mean), better, other, between=between)

    def lift_with_power(self, wanted: float, bound: float, day: int) -> float | None:
        """The least lift whose z reaches `bound` on this day with the `wanted` chance, if any."""

        def is_found(logarithm: float) -> bool:
            return power(self.effect(math.exp(logarithm), day), self.size(day), bound) >= wanted

        most = math.log(min(self.baseline.largest_lift, MOST))
        return math.exp(least_real(is_found, most - 40, most)) if is_found(most) else None
