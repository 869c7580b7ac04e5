"""Where the candidates come from.

A candidate is a `level` between 0 and 1, and her value is that quantile of the distribution. Equal
values have different levels, which puts them in a random order.
"""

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


class Candidates(Reporting, distributions.Distribution, family="candidates", default="uniform"):
    """The values of the candidates."""

    has_ties = False  # whether two candidates can be equal
    in_random_order = True  # whether every order is as likely as any other

    def split(self, threshold: float) -> tuple[float, float]:
        """The chance that a value is below a threshold, and E[value if it is not, else 0]."""
        raise NotImplementedError

    def ceiling(self, levels: Floats) -> Floats:
        """The highest levels that have the same values as these."""
        return levels

    def deal(self, streams: Streams) -> Floats | None:
        """The levels as (replication, candidate), or None if each is an independent draw."""
        return None


class Uniform(Candidates, distributions.Uniform, kind="uniform"):
    """Independent values, uniform between `low` and `high`."""

    def split(self, threshold: float) -> tuple[float, float]:
        cut = min(max(threshold, self.low), self.high)
        below = (cut - self.low) / (self.high - self.low)
        return below, (1 - below) * (cut + self.high) / 2


class Beta(Candidates, distributions.Beta, kind="beta"):
    """Independent values from Beta(`a`, `b`)."""

    def split(self, threshold: float) -> tuple[float, float]:
        from scipy import special

        cut = min(max(threshold, 0), 1)
        above = self.expectation() * special.betainc(self.b, self.a + 1, 1 - cut)
        return float(special.betainc(self.a, self.b, cut)), float(above)


class Normal(Candidates, distributions.Normal, kind="normal"):
    """Independent normal values, with standard deviation `sd`."""

    def split(self, threshold: float) -> tuple[float, float]:
        z = (threshold - self.mean) / self.sd
        below, above = (math.erfc(x / math.sqrt(2)) / 2 for x in (-z, z))
        return below, self.mean * above + self.sd * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)


class Finite(Candidates):
    """Candidates with finitely many values. Each value has a band of levels."""

    def band(self, values: Floats, probs: Floats) -> None:
        """Take the distinct values in rising order, and their probabilities."""
        self._distinct, self._edges = values, np.concatenate([[0], np.cumsum(probs)[:-1], [1]])
        self._above = np.append(np.cumsum((values * probs)[::-1])[::-1], 0)  # E[value; beyond edge]

    def quantile(self, levels: Floats) -> Floats:
        return self._distinct[np.searchsorted(self._edges[1:-1], levels)]

    def ceiling(self, levels: Floats) -> Floats:
        return self._edges[np.searchsorted(self._edges[1:-1], levels) + 1]

    def split(self, threshold: float) -> tuple[float, float]:
        rounding = 1e-13 * max(-self._distinct[0], self._distinct[-1])  # of the threshold's sum
        index = np.searchsorted(self._distinct, threshold - rounding)
        return float(self._edges[index]), float(self._above[index])


class Discrete(Finite, distributions.Discrete, kind="discrete"):
    """Independent draws of finitely many `values`, with probabilities `probs`."""

    has_ties = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.band(*self.atoms())


class Given(Finite):
    """Candidates who are given one by one."""

    shuffle: bool = False

    def line_up(self, listed: Floats) -> None:
        """Take their values, in the given order."""
        values, self._bands, counts = np.unique(listed, return_inverse=True, return_counts=True)
        self.listed, self.has_ties = listed, len(values) < len(listed)
        self.in_random_order = self.shuffle
        self.band(values, counts / counts.sum())

    def deal(self, streams: Streams) -> Floats:
        band, edges = self._bands, self._edges
        luck, places = (
            uniforms(streams.role(role).grid(len(band)).T.ravel(), 0).reshape(len(streams), -1)
            for role in ("ties", "order")
        )
        if self.shuffle:
            band = band[places.argsort(axis=1)]
        return np.asarray(edges[band] + (0.25 + luck / 2) * np.diff(edges)[band])


class Listed(Given, kind="list"):
    """These `values`, in this order or, with `shuffle`, in a new one in each replication."""

    values: Annotated[list[Real], Field(min_length=1, max_length=MOST_LISTED)]

    def __post_init__(self) -> None:
        self.line_up(np.array(self.values))


class Table(Given, TableSource, kind="table"):
    """The column `value` of a file, in its order or, with `shuffle`, in random ones."""

    value: Column

    def __post_init__(self) -> None:
        table = without_totals(self.read(self.value, telling=CURRENCY), [], [])
        values, self._notes = amounts(table, self.value), table.notes
        found = find_totals(table, [], [self.value], least=2) & (self.totals is None)
        for row in np.flatnonzero(found):
            fix = f"set totals = [{table.rows[row]}] to leave it out, or totals = [] if it is data"
            raise table.error(row, f"this is the sum of the others, so it may be a total; {fix}")
        if len(values) > MOST_LISTED:
            limit = f"{len(values):,} candidates, above the limit of {MOST_LISTED:,}"
            raise InputError(f"{self.path.name} has {limit}; use a sample", "path")
        self.line_up(values)

    def notes(self) -> Sequence[str]:
        return self._notes
