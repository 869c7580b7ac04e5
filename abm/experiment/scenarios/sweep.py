"""The `sweep` table: a grid of listed values and ranges, crossed with a space-filling sample."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats
from abm.core.errors import InputError, placed
from abm.core.fields import Count, Natural, Real
from abm.core.parts import Part, plain

MOST_CELLS = 200_000
Size = Annotated[Count, Field(le=MOST_CELLS)]


class Range(Part, family="range", kind="range"):
    """Values from `low` to `high`: `count` evenly spaced ones, or else those that `sample` draws.

    With `log` they are even on a logarithmic scale, and with `integer` they are whole numbers.
    """

    low: Real
    high: Real
    count: Size | None = None
    log: bool = False
    integer: bool = False

    def __post_init__(self) -> None:
        if self.high <= self.low:
            raise InputError(f"must be above low, which is {self.low:g}", "high")
        if self.log and self.low <= 0:
            raise InputError("must be above 0 on a logarithmic scale", "low")
        if self.integer and not (self.low.is_integer() and self.high.is_integer()):
            raise InputError("low and high must be whole numbers too", "integer")

    def grid(self) -> list[Any]:
        """The `count` values, both ends included, less any repeats that rounding makes."""
        values = self._between(self.low, self.high, np.linspace(0, 1, self.count or 1))
        return list(dict.fromkeys(map(round, values) if self.integer else values))

    def sampled(self, levels: Floats) -> list[Any]:
        """The values at these levels of [0, 1). Each whole number owns the stretch above it."""
        values = self._between(self.low, self.high + self.integer, levels)
        return [min(math.floor(v), int(self.high)) for v in values] if self.integer else values

    def _between(self, low: float, high: float, levels: Floats) -> list[float]:
        values = low * (high / low) ** levels if self.log else low + (high - low) * levels
        values[np.abs(values) < 1e-15 * -low] = 0  # not 5e-17
        return [float(f"{value:.12g}") for value in values]  # 0.3, not 0.30000000000000004


class Sample(Part, family="sample"):
    """A design that places `points` points among the ranges that have no `count`."""

    points: Size
    seed: Natural = 0

    def levels(self, dimensions: int) -> Floats:
        """The points in the unit cube, as (point, dimension)."""
        raise NotImplementedError


class LatinHypercube(Sample, kind="latin_hypercube"):
    """One point in each of `points` equal slices of every range."""

    def levels(self, dimensions: int) -> Floats:
        from scipy.stats import qmc

        return np.asarray(qmc.LatinHypercube(dimensions, rng=self.seed).random(self.points))


class Sobol(Sample, kind="sobol"):
    """A scrambled Sobol sequence, best at a power of two. More points keep the earlier ones."""

    def levels(self, dimensions: int) -> Floats:
        from scipy.stats import qmc

        power = math.ceil(math.log2(self.points))
        return np.asarray(qmc.Sobol(dimensions, rng=self.seed).random_base2(power)[: self.points])


class Saltelli(Sample, kind="saltelli"):
    """Saltelli's design for Sobol sensitivity indices, as SALib makes it.

    With d ranges it has `points` × (d + 2) points. `points` is a power of two.
    """

    def __post_init__(self) -> None:
        if self.points < 16 or self.points.bit_count() > 1:
            raise InputError("should be a power of two from 16 up, such as 256", "points")

    def levels(self, dimensions: int) -> Floats:
        from SALib.sample.sobol import sample

        cube = {"num_vars": dimensions, "bounds": [[0, 1]] * dimensions}
        return np.asarray(sample(cube, self.points, calc_second_order=False, seed=self.seed))


class Sweep:
    """The points of a sweep, each a value for every key."""

    def __init__(self, table: dict[str, Any], choices: Callable[[str], list[Any]]) -> None:
        paired = {k.removeprefix("points."): v for k, v in table.items() if k.startswith("points.")}
        crossed = [key for key in table if key != "sample" and not key.startswith("points.")]
        self.keys = [*paired, *crossed]
        self._axes: list[list[dict[str, Any]]] = []
        #: Each key's values in any Saltelli design, in order and with repeats, for its analysis.
        self.saltelli: dict[str, list[Any]] = {}
        sampled = {}
        if paired:
            self._axes.append(_rows(paired, crossed))
        for key in crossed:
            values = table[key]
            if isinstance(values, str) and values == "all":
                values = choices(key)
            elif isinstance(values, Mapping):
                with placed("sweep", key):
                    span = Range.build(values)
                if span.count is None:
                    sampled[key] = span
                    continue
                values = span.grid()
            self._axes.append([{key: value} for value in _listed(key, values)])
        if sampled or "sample" in table:
            self._axes.append(self._sample(sampled, table.get("sample")))
        self.size = math.prod(map(len, self._axes))

    def _sample(self, ranges: dict[str, Range], design: Any) -> list[dict[str, Any]]:
        if not ranges:
            fix = "add a range with no count"
            raise InputError(f"has nothing to draw from; {fix}", "sweep", "sample")
        if design is None:
            fix = 'add a count, or sample = { kind = "sobol", points = 64 } to the sweep'
            raise InputError(f"this range has no points; {fix}", "sweep", next(iter(ranges)))
        with placed("sweep", "sample"):
            sample = Sample.build(design)
        levels = sample.levels(len(ranges))
        columns = [span.sampled(each) for span, each in zip(ranges.values(), levels.T, strict=True)]
        if isinstance(sample, Saltelli):
            self.saltelli = dict(zip(ranges, columns, strict=True))
        return [dict(zip(ranges, point, strict=True)) for point in zip(*columns, strict=True)]

    def points(self) -> Iterator[dict[str, Any]]:
        """Every combination, with the last key changing fastest."""
        for choices in product(*self._axes):
            yield {key: value for choice in choices for key, value in choice.items()}


def flatten(table: Any, prefix: str = "") -> dict[str, Any]:
    """The sweep by dotted keys. TOML reads one that has no quotes as nested tables."""
    if not isinstance(table, Mapping):
        raise InputError('should be a table such as { "planner.epsilon" = [0.1] }', "sweep")
    flat: dict[str, Any] = {}
    for name, values in table.items():
        inner = list(values.values()) if isinstance(values, Mapping) else []
        if inner and (
            f"{prefix}{name}" == "points"
            or all(isinstance(value, Mapping | list) or value == "all" for value in inner)
        ):
            flat |= flatten(values, f"{prefix}{name}.")
        else:
            flat[f"{prefix}{name}"] = values
    return flat


def _rows(columns: dict[str, Any], crossed: list[str]) -> list[dict[str, Any]]:
    """The sweep's `points`, from a list for each key."""
    for key in columns.keys() & set(crossed):
        raise InputError("is among the points too; sweep it in one way", "sweep", key)
    lists = [plain(each) if isinstance(each, np.ndarray) else each for each in columns.values()]
    if not all(isinstance(x, list | tuple | range) and len(x) == len(lists[0]) > 0 for x in lists):
        forms = "a table's path, or equally long lists by key"
        raise InputError(f"should be {forms}", "sweep", "points")
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def identity(value: Any) -> Any:
    """What tells a plain swept value from the others. It is the same for 1 and 1.0."""
    return json.dumps(value, sort_keys=True) if isinstance(value, list | dict) else value


def _listed(key: str, values: Any) -> list[Any]:
    if not isinstance(values, list | tuple | range | np.ndarray) or not len(values):
        raise InputError("should be a list of the values to try, or a range", "sweep", key)
    if len(values) > MOST_CELLS:
        raise InputError(f"has more values than the limit of {MOST_CELLS:,} cells", "sweep", key)
    listed = values.tolist() if isinstance(values, np.ndarray) else list(values)
    seen = set()
    for value in map(plain, listed):
        if identity(value) in seen:
            raise InputError(f"lists {value!r} twice; remove one", "sweep", key)
        seen.add(identity(value))
    return listed
