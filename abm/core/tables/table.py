"""The wanted columns of a table, as text or numbers, with errors that name the row."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError
from abm.core.tables.marks import may_mean_no_value, tidy

if TYPE_CHECKING:
    from abm.core.tables.cells import Cells

MOST_BYTES, MOST_ROWS, SEARCHED_ROWS = 2**31, 20_000_000, 100


def check_size(name: str, size: int, rows: int) -> None:
    """Refuse a source with too many bytes, once unpacked, or too many rows."""
    if size > MOST_BYTES or rows > MOST_ROWS:
        limit = "2 GiB" if size > MOST_BYTES else f"{MOST_ROWS:,} rows"
        raise InputError(f"{name} has over {limit}, the limit; use a sample, or fewer columns")


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of a user's table, and the `TableSource` whose `keys` say what they mean.

    `rows` has the number by which the user knows each row, and `notes` what to tell her.
    `derived` keeps work on the table that the cells of a sweep share.
    """

    path: Path
    rows: Array
    columns: dict[str | int, "Cells"]
    separator: str
    keys: Any = None
    notes: tuple[str, ...] = ()
    derived: dict[str, Any] = field(default_factory=dict)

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
        texts, codes = self.columns[column].coded
        return str(texts[codes[index]])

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
        cells, stated = self.columns[column], self.keys.decimal
        if "." in cells.plain and not (stated or whole or self.separator == ";"):
            return "."
        first = cells.take(np.arange(min(len(self), 100)))
        misses = {mark: np.isnan(first.parsed(mark)).sum() for mark in stated or ".,"}
        return [mark for mark, count in misses.items() if count == min(misses.values())]

    def numbers(self, column: str | int, whole: bool = False) -> Floats:
        """The column as finite numbers; with `whole`, as counts.

        One decimal mark must fit the whole column. Where both do and disagree, as with 1,234, the
        file is refused, but 1.234 is a fraction unless semicolons separate the columns.
        """
        cells = self.columns[column]
        tried = [cells.parsed(mark) for mark in self.marks(column, whole)]
        if self.keys.blank is not None:
            tried = [np.where(cells.holds(_is_gap), self.keys.blank, x) for x in tried]
        faults = [(x < 0) | (x != np.floor(x)) if whole else np.isnan(x) for x in tried]
        fitting = [x for x, bad in zip(tried, faults, strict=True) if not bad.any()]
        if not fitting:
            index = min(faults, key=np.count_nonzero).argmax()
            fix = f"it should be {'a whole number, 0 or more' if whole else 'a number'}."
            if _is_gap(self.text(column, index)):
                fix = "fill it in, delete the row, or set blank = 0 if such cells mean 0"
            elif index == 0 and isinstance(column, int):
                fix += " If this row is a header, set header = true."
            elif not self.text(column, index).isascii():
                fix += " If that is garbled, set encoding."
            raise self._cell_error(column, index, f"; {fix}")
        for index in np.flatnonzero(fitting[0] != fitting[-1]):
            if self.separator == ";" or "," in self.text(column, index):
                fix = 'say which mark is the decimal one, with decimal = "." or decimal = ","'
                raise self._cell_error(column, index, f", which is ambiguous; {fix}")
        return fitting[0]

    def _cell_error(self, column: str | int, index: np.integer, rest: str) -> InputError:
        text = self.text(column, index)
        content = f"holds {reprlib.repr(text)}" if text.strip() else "is blank"
        return self.error(index, f"column {column!r} {content}{rest}")


def _is_gap(text: str) -> bool:
    return not text.strip() or (may_mean_no_value(text) and "#" not in text)
