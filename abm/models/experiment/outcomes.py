"""What one visitor brings: nothing or, at some rate, an order of some value."""

import functools
import math
from dataclasses import dataclass, replace

import numpy as np

from abm.core.arrays import Floats, Shared


class OrderValues:
    """The distribution of an order's value, as the test records it: after any cap."""

    uncapped_mean: float  # the money that an order really brings

    def partial_moment(self, power: int, shares: Floats) -> Floats:
        """E[value^power], counting only each of these shares of the most extreme orders."""
        raise NotImplementedError

    @functools.cached_property
    def moments(self) -> list[float]:
        """The means of the value, of its square, and of its absolute value's cube."""
        return [float(self.partial_moment(power, np.ones(1))[0]) for power in (1, 2, 3)]


@dataclass(frozen=True)
class LogNormalValues(OrderValues):
    """Values whose logarithm has the standard deviation `sigma`."""

    uncapped_mean: float
    sigma: float
    cap: float | None = None

    def partial_moment(self, power: int, shares: Floats) -> Floats:
        from scipy import special

        whole = self.uncapped_mean**power * math.exp(power * (power - 1) * self.sigma**2 / 2)

        def of_top(share: Floats | float) -> Floats:
            return np.asarray(whole * special.ndtr(power * self.sigma + special.ndtri(share)))

        if self.cap is None:
            return of_top(shares)
        excess = math.log(self.uncapped_mean / self.cap) - self.sigma**2 / 2
        capped = np.minimum(shares, special.ndtr(excess / max(self.sigma, 1e-100)))
        return np.asarray(self.cap**power * capped + of_top(shares) - of_top(capped))


class ObservedValues(OrderValues, Shared):
    """Values that are drawn from a sample."""

    def __init__(self, sample: Floats, cap: float | None) -> None:
        self.uncapped_mean = float(sample.mean())
        values = np.sort(sample if cap is None else np.minimum(sample, cap))
        self._values = values[np.argsort(-abs(values - np.median(values)), kind="stable")]
        self.moments = [float(each.mean()) for each in (values, values**2, abs(values) ** 3)]

    def partial_moment(self, power: int, shares: Floats) -> Floats:
        sums = np.cumsum(np.append(0, self._values**power)) / len(self._values)
        return np.asarray(np.interp(shares, np.linspace(0, 1, len(sums)), sums))


@dataclass(frozen=True)
class Outcome:
    """A visitor orders with chance `rate`. The order counts 1, or `scale` times one of `values`."""

    rate: float
    values: OrderValues | None = None
    scale: float = 1.0

    @property
    def mean(self) -> float:
        """What the test records for a visitor, on average."""
        return self.rate * self.scale * (self.values.moments[0] if self.values else 1)

    @property
    def mean_square(self) -> float:
        """The average of its square."""
        return self.rate * self.scale**2 * (self.values.moments[1] if self.values else 1)

    @property
    def worth(self) -> float:
        """What a visitor really brings on average, with no cap. It is rounded, so that 10% of 3
        ties with 3% of 10."""
        worth = self.rate * self.scale * (self.values.uncapped_mean if self.values else 1)
        return float(f"{worth:.14g}")

    @property
    def largest_lift(self) -> float:
        """A conversion rate cannot pass 100%."""
        return math.inf if self.values else 1 / self.rate - 1

    def raised(self, lift: float) -> "Outcome":
        """With more orders or, if there are too few visitors left for that, larger ones."""
        if self.values and self.rate * (1 + lift) > 1:
            return replace(self, scale=self.scale * (1 + lift))
        return replace(self, rate=min(self.rate * (1 + lift), 1))
