"""A checked scenario: its cells, and the columns of its records."""

import functools
import json
from dataclasses import dataclass
from typing import Any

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
    saltelli: list[dict[str, Any]]

    @functools.cached_property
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
