"""The stored results of one variant at one point of the sweep."""

import copy
import functools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter, ValidationError

from abm.core.arrays import Array, Floats
from abm.core.folder import CONCLUDED, LAST, DamagedError, Folder, Shard
from abm.results.names import Names
from abm.results.sampling import Sampling
from abm.results.stats import Estimate, unseen_share, widened

T = TypeVar("T")
_ENOUGH_EQUAL = 30  # values, to show that a metric does not vary
_adapter = functools.cache(TypeAdapter)


class Cell:
    """A cell's records, facts and traces, read from the folder when they are asked for."""

    def __init__(
        self,
        entry: Mapping[str, Any],
        files: Folder,
        shards: Sequence[Shard],
        metrics: Mapping[str, Mapping[str, Any]],
        names: Names,
    ) -> None:
        self.id: int = entry["id"]
        self.labels: dict[str, Any] = entry["labels"]
        self.variant: str = self.labels["variant"]
        self.swept: dict[str, Any] = entry["swept"]
        self.setup: dict[str, Any] = entry["setup"]
        self.model: str = self.setup["kind"]
        self.rounds: int = self.setup["rounds"]
        self.world: str = entry["world"]
        self.sections: list[str] = entry["sections"]
        self.notes: list[str] = entry["notes"]
        self.metrics = {name: metrics[name] for name in entry["metrics"]}
        self.names = names
        self.replications = sum(len(shard.replications) for shard in shards)
        self._files, self._shards = files, shards
        self._read: dict[type, Any] = {}
        self._curves: dict[str, Estimate] = {}

    def __repr__(self) -> str:
        return f"Cell({self.id}, {self.variant!r}, {self.swept})"

    def shown(self, key: str) -> str:
        """The name of this cell's "variant", or of its value of a swept key. Else it is empty."""
        if key == "variant":
            return self.names.of(self.variant)
        return self.names.value(key, self.swept[key]) if key in self.swept else ""

    def renamed(self, names: Names) -> "Cell":
        """The same cell under other names."""
        other = copy.copy(self)
        other.names, other.metrics = names, names.metrics(self.metrics.values())
        return other

    def blocks(self, columns: Sequence[str]) -> Iterator[tuple[range, dict[str, Array]]]:
        """Shard by shard: its replications, and each column as (replication, checkpoint)."""
        for shard in self._shards:
            table = pq.ParquetFile(pa.BufferReader(shard.read())).read(columns, use_threads=False)
            size = len(shard.replications)
            yield shard.replications, {n: table[n].to_numpy().reshape(size, -1) for n in columns}

    def _last(self) -> dict[str, Array]:
        """Each metric's values in the last round, in whatever type they were stored."""
        joined = self._detail(LAST) if self._shards else np.empty((len(self.metrics), 0))
        return dict(zip(self.metrics, joined, strict=True))

    def numbers(self) -> Array:
        """The stored replications' numbers."""
        spans = [shard.replications for shard in self._shards] or [range(0)]
        return np.hstack([np.arange(span.start, span.stop) for span in spans])

    def finals(self, metrics: Iterable[str]) -> dict[str, Floats]:
        """These metrics in the last round, for each stored replication."""
        last = self._last()
        return {name: last[name].astype(float) for name in metrics}

    def final(self, metric: str) -> Floats:
        """A metric in the last round, for each stored replication."""
        return self.finals([metric])[metric]

    @functools.cached_property
    def sampling(self) -> Sampling:
        """What this cell's intervals allow for. An unfinished run may have no facts yet."""
        return Sampling.of(self.facts if self._files.facts(self.id).exists() else {})

    def estimate(self, values: Array, scale: str = "real") -> Estimate:
        """The mean of values that have a row for each stored replication."""
        return self.sampling.estimate([(self.numbers(), values)], scale)

    def completed(self, found: Estimate, metric: str, elapsed: Floats | float = 1.0) -> Estimate:
        """A metric's estimate, allowing for runs too rare to be seen, and within its range.

        In a heavy tail, such a run is taken to be twice the mean. Equal values say nothing of the
        spread if they are few, or if other runs have none, so like one value they get no interval.
        """
        about = self.metrics[metric]
        found = widened(found, *self.sampling.unseen(found, metric, elapsed))
        if about.get("heavy_tail"):
            found = widened(found, 0, unseen_share(found.count) * found.mean)
        unknown = (found.low == found.high) & (found.count < max(self.replications, _ENOUGH_EQUAL))
        low, high = np.where(unknown, np.nan, [found.low, found.high])
        return found._replace(low=low, high=high).within(about.get("least"))

    @functools.cached_property
    def summary(self) -> dict[str, Estimate]:
        """Each metric's mean in the last round."""
        return {
            name: self.completed(self.estimate(each, self.metrics[name]["scale"]), name)
            for name, each in self._last().items()
        }

    def mean(self, metric: str) -> float:
        """A metric's mean in the last round."""
        return float(self.summary[metric].mean)

    def minus(self, other: "Cell", metric: str) -> Estimate:
        """The paired difference in the last round, over the replications that both cells have."""
        numbers = np.intersect1d(self.numbers(), other.numbers())
        pair = side_by_side([self, other], metric)
        scale = self.metrics[metric]["scale"]
        return self.sampling.difference(other.sampling, metric, numbers, pair, scale)

    def curve(self, metric: str) -> tuple[Array, Estimate]:
        """The recorded rounds, and a metric's mean at each. One shard is in memory at a time."""
        if metric not in self._curves:
            blocks = ((np.array(span), block[metric]) for span, block in self.blocks([metric]))
            found = self.sampling.estimate(blocks, self.metrics[metric]["scale"])
            self._curves[metric] = self.completed(found, metric, self._recorded / self.rounds)
        return self._recorded, self._curves[metric]

    @functools.cached_property
    def _recorded(self) -> Array:
        return np.array(next(self.blocks(["round"]))[1]["round"][0])

    @functools.cached_property
    def facts(self) -> dict[str, Any]:
        """What the model stored about this cell beside the records."""
        return self._files.read_facts(self.id)

    def read(self, shape: type[T]) -> T:
        """The facts, checked against one of the types in `abm.facts`."""
        if shape not in self._read:
            try:
                self._read[shape] = _adapter(shape).validate_python(self.facts)  # type: ignore[arg-type]
            except ValidationError as error:
                key = ".".join(map(str, error.errors()[0]["loc"]))
                cause = f"{self._files.facts(self.id)} has no valid {key}"
                raise DamagedError(f"{cause}; run the study again, into a new folder") from None
        return self._read[shape]  # type: ignore[no-any-return]

    def conclusion(self, name: str) -> Array:
        """A detail that the model took at its end, with the replications on the last axis."""
        return self._detail(CONCLUDED + name)

    def _detail(self, key: str) -> Array:
        firsts = (shard.replications.start for shard in self._shards)
        parts = [self._files.read_details(self.id, first, [key])[key] for first in firsts]
        return np.concatenate(parts, axis=-1)

    @functools.cached_property
    def traces(self) -> dict[str, Array]:
        """Details of the first few replications, as (checkpoint, ..., replication), and `round`."""
        parts, reached = [], 0
        for shard in self._shards:
            details = self._files.read_details(self.id, shard.replications.start)
            details = {k: v for k, v in details.items() if k != LAST and CONCLUDED not in k}
            if shard.replications.start != reached or not details:
                break
            parts.append(details)
            reached = shard.replications.stop
        if not parts:
            return {}
        joined = {key: np.concatenate([part[key] for part in parts], axis=-1) for key in parts[0]}
        return {**joined, "round": parts[0]["round"]}


def described_sampling(cells: Iterable[Cell]) -> dict[str, str]:
    """The `attrs` from which `abm.results.analysis` learns what a frame's intervals allow for."""
    found = [
        ({k: v for k, v in cell.labels.items() if v is not None}, vars(cell.sampling))
        for cell in cells
        if cell.sampling != Sampling()
    ]
    return {"sampling": json.dumps(found)} if found else {}


def side_by_side(cells: Sequence[Cell], metric: str) -> Floats:
    """A metric's last values as (cell, replication), for the replications that all cells have."""
    stored = np.bincount(np.hstack([cell.numbers() for cell in cells]))
    return np.array([cell.final(metric)[stored[cell.numbers()] == len(cells)] for cell in cells])
