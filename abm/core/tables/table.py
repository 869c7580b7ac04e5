"""The wanted columns of a table, as text or numbers, with errors that name the row."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError
from abm.core.tables.marks import may_mean_no_value, tidy

if TYPE_CHECKING:
    from abm.core.tables.cells import Cells

MOST_BYTES, MOST_ROWS = 2**31, 20_000_000


def check_size(name: str, size: int, rows: int) -> None:
    """Refuse a source with too many bytes, once unpacked, or too many rows."""
    if size > MOST_BYTES or rows > MOST_ROWS:
        limit = "2 GiB" if size > MOST_BYTES else f"{MOST_ROWS:,} rows"
        raise InputError(f"{name} has over {limit}, the limit; use a sample, or fewer columns")


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of a user's table, with the keys of its `TableSource` that say what they mean.

    `rows` has the number by which the user knows each row, and `notes` what to tell her.
    """

    path: Path
    rows: Array
    columns: dict[str | int, "Cells"]
    separator: str
    decimal: str | None
    blank_value: float | None
    currencies: Sequence[tuple[str, float]] | None
    totals: Sequence[str | int] | None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def error(self, index: int | np.integer, message: str) -> InputError:
        """An error about the row at this index."""
        return InputError(f"{self.path.name}, row {self.rows[index]}: {message}")

    def noting(self, *notes: str) -> "Table":
        """The table with more notes."""
        return replace(self, notes=self.notes + notes)

    def where(self, keep: Array) -> "Table":
        """The rows that a mask or an array of indices selects."""
        if keep.dtype == bool and keep.all():
            return self
        rows = np.flatnonzero(keep) if keep.dtype == bool else keep
        columns = {column: cells.take(rows) for column, cells in self.columns.items()}
        return replace(self, rows=self.rows[rows], columns=columns)

    def text(self, column: str | int, index: int | np.integer) -> str:
        """What one cell holds."""
        return self.columns[column].take(np.array([index])).coded[0][0]

    def blank(self, column: str | int) -> Array:
        """Which rows leave the column empty."""
        return self.columns[column].holds(lambda text: not text.strip())

    def labels(self, column: str | int, blanks: bool = False) -> tuple[list[str], Array]:
        """The column's trimmed texts in order of appearance, and each row's index among them."""
        index: dict[str, int] = {}
        codes = self.columns[column].map(lambda x: index.setdefault(tidy(x), len(index)), np.int32)
        if "" in index and not blanks:
            fix = "fill it in or delete the row"
            raise self.error((codes == index[""]).argmax(), f"column {column!r} is blank; {fix}")
        return list(index), codes

    def marks(self, column: str | int, whole: bool = False) -> Sequence[str]:
        """The decimal marks worth trying: not one that suits fewer of the first rows."""
        if not (self.decimal or whole or self.separator == ";" or self.columns[column].words()[1]):
            return "."
        first = self.columns[column].take(slice(100))
        misses = {mark: np.isnan(first.parsed(mark)).sum() for mark in self.decimal or ".,"}
        return [mark for mark, count in misses.items() if count == min(misses.values())]

    def numbers(self, column: str | int, whole: bool = False) -> Floats:
        """The column as finite numbers; with `whole`, as counts.

        One decimal mark must fit the whole column. Where both do and disagree, as with 1,234, the
        file is refused, but 1.234 is a fraction unless semicolons separate the columns.
        """
        cells, tried = self.columns[column], []
        for mark in self.marks(column, whole):
            values = cells.parsed(mark)
            if self.blank_value is not None:
                values = np.where(cells.holds(_is_gap), self.blank_value, values)
            bad = (values < 0) | (values != np.floor(values)) if whole else np.isnan(values)
            tried.append((values, bad))
            if mark == "." and self.separator != ";" and not (cells.words()[1] or bad.any()):
                return values
        fitting = [values for values, bad in tried if not bad.any()]
        if not fitting:
            index = min((bad for _, bad in tried), key=np.count_nonzero).argmax()
            need = "a whole number, 0 or more" if whole else "a number"
            fix = f"it should be {need}."
            if _is_gap(self.text(column, index)):
                fix = "fill it in, delete the row, or set blank = 0 if such cells mean 0"
            elif index == 0 and isinstance(column, int):
                fix += " If this row is a header, set header = true."
            raise self.error(index, f"{self._quote(column, index)}; {fix}")
        if (differ := fitting[0] != fitting[-1]).any():
            differ &= (self.separator == ";") | cells.holds(lambda text: "," in text)
        for index in np.flatnonzero(differ)[:1]:
            fix = 'say which mark is the decimal one, with decimal = "." or decimal = ","'
            raise self.error(index, f"{self._quote(column, index)}, which is ambiguous; {fix}")
        return fitting[0]

    def _quote(self, column: str | int, index: np.integer) -> str:
        text = self.text(column, index)
        return f"column {column!r} " + (
            f"holds {reprlib.repr(text)}" if text.strip() else "is blank"
        )


def _is_gap(text: str) -> bool:
    return not text.strip() or (may_mean_no_value(text) and "#" not in text)
