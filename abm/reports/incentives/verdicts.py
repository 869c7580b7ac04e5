"""An audit's findings, read from the cells' facts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from abm.core.words import counted
from abm.results.cell import Cell
from abm.results.export import to_csv
from abm.results.text import cell_names, number

if TYPE_CHECKING:
    from abm.results.results import Results

COLUMNS = ["round", "recommended", "alternative", "gain", "stderr", "verdict"]


def comparisons(cell: Cell) -> pd.DataFrame:
    """A row for each round, recommended arm and alternative, and the `worlds` that were told so."""
    return pd.DataFrame(cell.facts["audit"]["rows"])


def sentence(name: str, cell: Cell) -> str:
    """The verdict on one cell, in plain words."""
    rows, tolerance = comparisons(cell), cell.facts["audit"]["tolerance"]
    violated, unsure = (rows[rows["verdict"] == each] for each in ("violated", "inconclusive"))
    if len(violated):
        first = violated.sort_values(["round", "gain"]).iloc[0]
        return (
            f"{name} is not incentive compatible: obeying loses in "
            f"{violated['round'].nunique():,} of {counted(cell.rounds, 'round')}, first in round "
            f"{first['round']:,}, when a consumer who is told to take arm {first['recommended']} "
            f"would gain {number(-first['gain'], first['stderr'])} by taking arm "
            f"{first['alternative']}."
        )
    if len(unsure):
        return (
            f"{name} shows no violation: {len(rows) - len(unsure):,} of {len(rows):,} comparisons "
            f"hold to within {tolerance:.2g}, and the other {len(unsure):,} would need more worlds."
        )
    return f"{name} is incentive compatible to within {tolerance:.2g} in every round."


def sentences(cells: Sequence[Cell]) -> list[str]:
    """The verdict on each cell."""
    names = ["The planner" if name == "default" else name for name in cell_names(cells)]
    return [sentence(*each) for each in zip(names, cells, strict=True)]


@dataclass(frozen=True, repr=False)
class Findings:
    """An audit's `table`, its `sentences`, one for each cell, and the `results` of its run."""

    results: "Results"
    table: pd.DataFrame
    sentences: list[str]

    @classmethod
    def write(cls, results: "Results") -> "Findings":
        """Gather the findings of an audited run, and write its ``audit.csv``."""
        parts = [comparisons(cell)[COLUMNS] for cell in results.cells]
        rows = pd.concat(parts, ignore_index=True)
        table = results.labelled(results.cells, [len(part) for part in parts], rows)
        results.files.write_table("audit", to_csv(table))
        return cls(results, table, sentences(results.cells))

    def __repr__(self) -> str:
        return "\n".join(self.sentences)
