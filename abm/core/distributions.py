"""The distributions that a scenario can name."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats, Keys
from abm.core.errors import InputError
from abm.core.fields import Positive, Probability, Real, check_sums_to_one
from abm.core.parts import Part
from abm.core.streams import uniforms

Shape = Annotated[Real, Field(ge=1e-3, le=1e10)]  # where Beta draws are tested to be exact


class Distribution(Part, family="distribution"):
    """A distribution on the real line."""

    def support(self) -> tuple[float, float]:
        """The least and the greatest value, which may be infinite."""
        raise NotImplementedError

    def expectation(self) -> float:
        """The mean."""
        raise NotImplementedError

    def variance(self) -> float:
        """The variance, by default that of many evenly spaced quantiles."""
        return float(self.quantile((np.arange(2**16) + 0.5) / 2**16).var())

    def quantile(self, levels: Floats) -> Floats:
        """The inverse of the distribution function."""
        raise NotImplementedError

    def frozen(self) -> Any:
        """The same distribution in `scipy.stats`, for densities and integrals."""
        raise NotImplementedError

    def draw(self, keys: Keys, position: int) -> Floats:
        """One draw for each key, by inversion."""
        return self.quantile(uniforms(keys, position))


class Uniform(Distribution, kind="uniform"):
    """Uniform between `low` and `high`."""

    low: Real = 0.0
    high: Real = 1.0

    def __post_init__(self) -> None:
        if self.low >= self.high:
            raise InputError(f"must be above low, which is {self.low:g}", "high")

    def support(self) -> tuple[float, float]:
        return self.low, self.high

    def expectation(self) -> float:
        return (self.low + self.high) / 2

    def variance(self) -> float:
        return (self.high - self.low) ** 2 / 12

    def quantile(self, levels: Floats) -> Floats:
        return self.low + (self.high - self.low) * levels

    def frozen(self) -> Any:
        from scipy import stats

        return stats.uniform(self.low, self.high - self.low)


class Beta(Distribution, kind="beta"):
    """Beta on [0, 1], with mean a / (a + b)."""

    a: Shape
    b: Shape

    def support(self) -> tuple[float, float]:
        return 0.0, 1.0

    def expectation(self) -> float:
        return self.a / (self.a + self.b)

    def variance(self) -> float:
        return self.a * self.b / (self.a + self.b) ** 2 / (self.a + self.b + 1)

    def quantile(self, levels: Floats) -> Floats:
        from scipy import special

        # SciPy 1.17 is far out if a shape is exactly 1,000 and the other is huge.
        a, b = (math.nextafter(x, 0) if x == 1000 else x for x in (self.a, self.b))
        return np.asarray(special.betaincinv(a, b, levels))

    def frozen(self) -> Any:
        from scipy import stats

        return stats.beta(self.a, self.b)


class Normal(Distribution, kind="normal"):
    """Normal, with standard deviation `sd`."""

    mean: Real = 0.0
    sd: Positive = 1.0

    def support(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def expectation(self) -> float:
        return self.mean

    def variance(self) -> float:
        return self.sd**2

    def quantile(self, levels: Floats) -> Floats:
        from scipy import special

        return np.asarray(self.mean + self.sd * special.ndtri(levels))

    def frozen(self) -> Any:
        from scipy import stats

        return stats.norm(self.mean, self.sd)


class Discrete(Distribution, kind="discrete"):
    """Finitely many `values`, with probabilities `probs`."""

    values: Annotated[list[Real], Field(min_length=1)]
    probs: list[Probability]

    def __post_init__(self) -> None:
        if len(self.probs) != len(self.values):
            raise InputError(f"give one for each of the {len(self.values)} values", "probs")
        check_sums_to_one(math.fsum(self.probs), "probs")

    def atoms(self) -> tuple[Floats, Floats]:
        """The distinct values that can occur, in rising order, and their probabilities."""
        values, index = np.unique(self.values, return_inverse=True)
        probs = np.bincount(index, self.probs) / math.fsum(self.probs)
        return values[probs > 0], probs[probs > 0]

    def support(self) -> tuple[float, float]:
        values, _ = self.atoms()
        return float(values[0]), float(values[-1])

    def expectation(self) -> float:
        values, probs = self.atoms()
        return math.fsum(values * probs)

    def variance(self) -> float:
        values, probs = self.atoms()
        return math.fsum(probs * (values - self.expectation()) ** 2)

    def quantile(self, levels: Floats) -> Floats:
        values, probs = self.atoms()
        return values[np.searchsorted(np.cumsum(probs)[:-1], levels)]

    def frozen(self) -> Any:
        from scipy import stats

        return stats.rv_discrete(values=self.atoms())
