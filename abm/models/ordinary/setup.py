"""The setup of a study of an ordinary Mesa model."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from abm.core.errors import placed
from abm.core.setup import Metric, Setup
from abm.core.streams import Streams
from abm.models.ordinary.simulation import Simulation

_DRAWN = 6  # metrics that get a curve in the report


def seeds(streams: Streams) -> list[int]:
    """Seeds of 32 bits, as NumPy's older functions need. They count up, so none comes twice."""
    first = int(streams.over(range(1)).role("simulation").keys()[0])
    return [(first + replication) % 2**32 for replication in streams.replications]


@dataclass(frozen=True)
class Reporters:
    """The names of what a model collects, and what its first step needed and took."""

    metrics: list[Metric]
    other: list[str]
    undecided: set[str]  # the metrics that have given only None
    agents: list[str]
    tables: list[str]
    needs: set[str]
    step_seconds: float


class Ordinary(Setup, kind="mesa"):
    """Any Mesa model with a DataCollector. A round is a step, and its reporters are the metrics.

    `simulation` has the model's class as its `kind`, and the model's arguments as its other keys.
    `keep` may list "agents", for each agent's values in the recorded rounds, and "tables", for
    the collector's tables.
    """

    simulation: Simulation
    keep: list[Literal["agents", "tables"]] = field(default_factory=list)

    played_by = "abm.models.ordinary.model:OrdinaryModel"

    @functools.cached_property
    def reporters(self) -> Reporters:
        """What the model collects. Finding out runs it, so a study has that done on a worker."""
        from abm.models.ordinary.recording import find_reporters

        with placed("simulation"):
            return find_reporters(self)

    def kept_tables(self) -> list[str]:
        """The tables that are stored beside the records."""
        return [name for kind in dict.fromkeys(self.keep) for name in getattr(self.reporters, kind)]

    def metrics(self) -> Sequence[Metric]:
        return self.reporters.metrics

    def sections(self) -> Sequence[str]:
        curves = [f"curve:{metric.name}" for metric in self.metrics()[:_DRAWN]]
        return list(dict.fromkeys([*curves, *super().sections()]))

    def notes(self) -> Sequence[str]:
        other, tables = (", ".join(each) for each in (self.reporters.other, self.reporters.tables))
        notes = [f"Not recorded, since they are not single numbers: {other}."] * bool(other)
        if tables and "tables" not in self.keep:
            notes.append(f'These tables are stored only with keep = ["tables"]: {tables}.')
        return notes
