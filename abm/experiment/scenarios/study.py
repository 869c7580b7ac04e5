"""A checked scenario: its cells, and the columns of its records."""

import functools
import json
from dataclasses import dataclass
from typing import Any

from abm.core.errors import InputError
from abm.core.folder import RECORD_COLUMNS
from abm.core.labels import read_labels, swept_values
from abm.core.setup import Metric, Setup
from abm.experiment.scenarios.checkpoints import Record, checkpoints


@dataclass(frozen=True)
class Cell:
    """One variant at one point of the sweep. `swept` has only the keys that apply to it."""

    variant: str
    swept: dict[str, Any]
    setup: Setup

    def __str__(self) -> str:
        point = ", ".join(f"{key} = {json.dumps(value)}" for key, value in self.swept.items())
        return f"variant {self.variant!r}" + (f" with {point}" if point else "")


@dataclass(frozen=True)
class Study:
    """All that a run needs. `scenario` is what was asked for, in plain values."""

    scenario: dict[str, Any]
    replications: int
    record: Record
    swept: list[str]
    cells: list[Cell]
    saltelli: dict[str, list[Any]]

    @property
    def metrics(self) -> list[Metric]:
        """Every metric that some cell records."""
        return list({m.name: m for cell in self.cells for m in cell.setup.metrics()}.values())

    @functools.cached_property
    def swept_types(self) -> dict[str, str]:
        """The type of each swept key's column: bool, int64, double, string or json."""
        names = {bool: "bool", int: "int64", float: "double", str: "string"}
        types = {}
        for key in self.swept:
            values = [cell.swept[key] for cell in self.cells if key in cell.swept]
            found = {type(value) for value in values}
            found = {float} if found == {int, float} else found
            huge = found == {int} and max(map(abs, values)) >= 2**63
            types[key] = "json" if huge or len(found) > 1 else names.get(found.pop(), "json")
        return types

    def labels(self, cell: Cell) -> dict[str, Any]:
        """What a cell has in the columns that identify it."""
        labels: dict[str, Any] = {"variant": cell.variant}
        for key, kind in self.swept_types.items():
            value = cell.swept.get(key)
            as_text = kind == "json" and key in cell.swept
            labels[key] = json.dumps(value, ensure_ascii=False) if as_text else value
        return labels

    def rows(self, cell: Cell) -> int:
        """The records that one replication of a cell leaves."""
        return len(checkpoints(self.record, cell.setup.rounds)) + 1

    def check_columns(self) -> None:
        """Refuse metrics that clash with other columns, and labels for what the study lacks."""
        metrics = [metric.name for metric in self.metrics]
        refuse_collisions(self.swept, metrics)
        for cell in self.cells:
            names = [*RECORD_COLUMNS, *(metric.name for metric in cell.setup.metrics())]
            if twice := [name for name in names if names.count(name) > 1]:
                raise InputError(f"{cell} has two columns named {twice[0]!r}; rename your metric")
        if "labels" in self.scenario:
            named = dict.fromkeys(["round", *self.scenario["variants"], *metrics], 0)
            values = swept_values(cell.swept for cell in self.cells)
            read_labels(self.scenario["labels"], named | {k: len(v) for k, v in values.items()})


def refuse_collisions(swept: list[str], columns: list[str]) -> None:
    """A swept key becomes a column, so it must not have another's name."""
    for key in swept:
        if key in columns:
            cause = "this cannot be swept, since the output has a column of that name"
            raise InputError(f"{cause}; give each value a run of its own", "sweep", key)
