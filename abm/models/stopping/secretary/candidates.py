"""Where the candidates come from.

A candidate is a `level` between 0 and 1, and her value is that quantile of the distribution. Equal
values have different levels, which puts them in a random order.
"""

import functools
import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core import distributions
from abm.core.arrays import Floats
from abm.core.errors import InputError
from abm.core.fields import Real
from abm.core.observed.money import CURRENCY, amounts
from abm.core.observed.totals import find_totals, without_totals
from abm.core.setup import Reporting
from abm.core.streams import Streams, uniforms
from abm.core.tables import Column, TableSource

MOST_LISTED = 10_000


class Candidates(Reporting, family="candidates", default="uniform"):
    """The values of the candidates."""

    def check(self, rounds: int) -> None:
        """Raise `InputError` if there cannot be this many."""

    def worth(self, levels: Floats) -> Floats:
        """The values at these levels."""
        raise NotImplementedError

    def split(self, threshold: float) -> tuple[float, float]:
        """The chance that a value is below a threshold, and E[value if it is not, else 0]."""
        raise NotImplementedError

    def ceiling(self, levels: Floats) -> Floats:
        """The highest levels that have the same values as these."""
        return levels

    def deal(self, streams: Streams) -> Floats | None:
        """The levels as (replication, candidate), or None if each is an independent draw."""
        return None

    def has_ties(self) -> bool:
        """Whether two candidates can be equal."""
        return False

    def in_random_order(self) -> bool:
        """Whether every order is as likely as any other."""
        return True


class Continuous(Candidates, distributions.Distribution):
    """Independent draws that are never equal."""

    def worth(self, levels: Floats) -> Floats:
        return self.quantile(levels)


class Uniform(Continuous, distributions.Uniform, kind="uniform"):
    """Independent values, uniform between `low` and `high`."""

    def split(self, threshold: float) -> tuple[float, float]:
        cut = min(max(threshold, self.low), self.high)
        below = (cut - self.low) / (self.high - self.low)
        return below, (1 - below) * (cut + self.high) / 2


class Beta(Continuous, distributions.Beta, kind="beta"):
    """Independent values from Beta(`a`, `b`)."""

    def split(self, threshold: float) -> tuple[float, float]:
        from scipy import special

        cut = min(max(threshold, 0), 1)
        above = self.expectation() * special.betainc(self.b, self.a + 1, 1 - cut)
        return float(special.betainc(self.a, self.b, cut)), float(above)


class Normal(Continuous, distributions.Normal, kind="normal"):
    """Independent normal values, with standard deviation `sd`."""

    def split(self, threshold: float) -> tuple[float, float]:
        z = (threshold - self.mean) / self.sd
        below, above = (math.erfc(x / math.sqrt(2)) / 2 for x in (-z, z))
        return below, self.mean * above + self.sd * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)


class Finite(Candidates):
    """Candidates with finitely many values. Each value has a band of levels."""

    def weighted(self) -> tuple[Floats, Floats]:
        """The distinct values in rising order, and their probabilities."""
        raise NotImplementedError

    @functools.cached_property
    def _bands(self) -> tuple[Floats, Floats, Floats]:
        """The values, the edges of their bands, and the expectation above each edge."""
        values, probs = self.weighted()
        edges = np.concatenate([[0], np.cumsum(probs)[:-1], [1]])
        return values, edges, np.append(np.cumsum((values * probs)[::-1])[::-1], 0)

    def worth(self, levels: Floats) -> Floats:
        values, edges, _ = self._bands
        return values[np.searchsorted(edges[1:-1], levels)]

    def ceiling(self, levels: Floats) -> Floats:
        _, edges, _ = self._bands
        return edges[np.searchsorted(edges[1:-1], levels) + 1]

    def split(self, threshold: float) -> tuple[float, float]:
        values, edges, above = self._bands
        rounding = 1e-13 * max(-values[0], values[-1])  # of the sum behind a threshold
        index = np.searchsorted(values, threshold - rounding)
        return float(edges[index]), float(above[index])


class Discrete(Finite, distributions.Discrete, kind="discrete"):
    """Independent draws of finitely many `values`, with probabilities `probs`."""

    def weighted(self) -> tuple[Floats, Floats]:
        return self.atoms()

    def has_ties(self) -> bool:
        return True


class Given(Finite):
    """Candidates who are given one by one."""

    shuffle: bool = False

    def listed(self) -> Floats:
        """Their values, in the given order."""
        raise NotImplementedError

    def check(self, rounds: int) -> None:
        if rounds != (count := len(self.listed())):
            raise InputError(f"the number of candidates is {count:,}; set rounds = {count}")

    def weighted(self) -> tuple[Floats, Floats]:
        values, counts = np.unique(self.listed(), return_counts=True)
        return values, counts / counts.sum()

    def deal(self, streams: Streams) -> Floats:
        values, edges, _ = self._bands
        band = np.searchsorted(values, self.listed())
        luck, places = (
            uniforms(streams.role(role).grid(len(band)).T.ravel(), 0).reshape(len(streams), -1)
            for role in ("ties", "order")
        )
        if self.shuffle:
            band = band[places.argsort(axis=1)]
        return np.asarray(edges[band] + (0.25 + luck / 2) * np.diff(edges)[band])

    def has_ties(self) -> bool:
        return len(self._bands[0]) < len(self.listed())

    def in_random_order(self) -> bool:
        return self.shuffle


class Listed(Given, kind="list"):
    """These `values`, in this order or, with `shuffle`, in a new one in each replication."""

    values: Annotated[list[Real], Field(min_length=1, max_length=MOST_LISTED)]

    def listed(self) -> Floats:
        return np.array(self.values)


class Table(Given, TableSource, kind="table"):
    """The column `value` of a file, in its order or, with `shuffle`, in random ones."""

    value: Column

    def __post_init__(self) -> None:
        table = without_totals(self.read(self.value, telling=CURRENCY), [], [])
        self._values, self._notes = amounts(table, self.value), table.notes
        found = find_totals(table, [], [self.value], least=2) & (self.totals is None)
        for row in np.flatnonzero(found):
            fix = f"set totals = [{table.rows[row]}] to leave it out, or totals = [] if it is data"
            raise table.error(row, f"this is the sum of the others, so it may be a total; {fix}")
        if len(self._values) > MOST_LISTED:
            limit = f"{len(self._values):,} candidates, above the limit of {MOST_LISTED:,}"
            raise InputError(f"{self.path.name} has {limit}; use a sample", "path")

    def listed(self) -> Floats:
        return self._values

    def notes(self) -> Sequence[str]:
        return self._notes
