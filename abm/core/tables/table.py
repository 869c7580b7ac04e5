"""The wanted columns of a table, as text or numbers, with errors that name the row."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError
from abm.core.fields import LARGEST
from abm.core.tables.marks import as_text, may_mean_no_value, tidy, to_number

MOST_BYTES, MOST_ROWS, SEARCHED_ROWS = 2**31, 20_000_000, 100


def check_size(name: str, size: int, rows: int) -> None:
    """Refuse a source with too many bytes, once unpacked, or too many rows."""
    if size > MOST_BYTES or rows > MOST_ROWS:
        limit = "2 GiB" if size > MOST_BYTES else f"{MOST_ROWS:,} rows"
        raise InputError(f"{name} has over {limit}, the limit; use a sample, or fewer columns")


class Cells:
    """A column, as a pandas Series of texts or stored values, with the work on it that is kept."""

    def __init__(self, values: Any) -> None:
        self.values = values

    @functools.cached_property
    def coded(self) -> tuple[list[Any], Array]:
        """The distinct cells in order of appearance, and each row's index among them."""
        try:
            codes, distinct = self.values.factorize(use_na_sentinel=False)
            return np.where(distinct.isna(), "", distinct.to_numpy(object)).tolist(), codes
        except (TypeError, NotImplementedError, OverflowError):  # lists, or years past 9999
            kind = "utf8[pyarrow]" if self.values.dtype.kind == "M" else "string"
            return Cells(self.values.convert_dtypes(dtype_backend="pyarrow").astype(kind)).coded

    @functools.cached_property
    def plain(self) -> dict[str, Floats]:
        """The decimal mark and the numbers, if every cell is a bare number or is empty (NaN)."""
        for mark in {"U": ".,", "f": ".", "i": ".", "u": "."}.get(self.values.dtype.kind, ""):
            with contextlib.suppress(ValueError):
                for part in self.values.iloc[:100], self.values:  # a long column is slow to fail
                    part = part if mark == "." else part.str.replace(".", "?").str.replace(",", ".")
                    numbers = part.array.astype("double[pyarrow]").to_numpy(float, na_value=np.nan)
                if np.count_nonzero(abs(numbers) <= LARGEST) == self.values.count():
                    return {mark: numbers}
        return {}

    def map(self, convert: Callable[[str], Any], dtype: type) -> Array:
        """Convert every row's text, working on each distinct one once."""
        distinct, codes = self.coded
        return np.array([convert(as_text(cell)) for cell in distinct], dtype).take(codes)

    def holds(self, test: Callable[[str], Any]) -> Array:
        """Which rows pass a test for blanks or words, to which bare numbers need not be put."""
        for numbers in self.plain.values():
            return np.asarray(np.isnan(numbers) & bool(test("")))
        return self.map(lambda x: not x.replace(".", "").isdecimal() and bool(test(x)), bool)

    def parsed(self, mark: str) -> Floats:
        """The numbers, read with this decimal mark, and NaN for a cell that is none."""
        if mark in self.plain:
            return self.plain[mark]
        return np.array([to_number(cell, mark) for cell in self.coded[0]]).take(self.coded[1])


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of a user's table, and the `TableSource` whose `keys` say what they mean.

    `rows` has the number by which the user knows each row, and `notes` what to tell her.
    `derived` keeps work on the table that the cells of a sweep share.
    """

    path: Any
    rows: Array
    columns: dict[str | int, Cells]
    separator: str
    notes: tuple[str, ...]
    keys: Any = None
    derived: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def error(self, index: int | np.integer, message: str) -> InputError:
        """An error about the row at this index."""
        return InputError(f"{self.path.name}, row {self.rows[index]}: {message}")

    def where(self, keep: Array) -> "Table":
        """The rows that a mask or an array of indices selects."""
        if keep.dtype == bool and keep.all():
            return self
        columns = {column: Cells(cells.values.iloc[keep]) for column, cells in self.columns.items()}
        return replace(self, rows=self.rows[keep], columns=columns)

    def text(self, column: str | int, index: int | np.integer) -> str:
        """What one cell holds."""
        distinct, codes = self.columns[column].coded
        return as_text(distinct[codes[index]])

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
        first = Cells(cells.values.head(100))
        misses = {mark: np.isnan(first.parsed(mark)).sum() for mark in stated or ".,"}
        return [mark for mark, count in misses.items() if count == min(misses.values())]

    def numbers(self, column: str | int, whole: bool = False) -> Floats:
        """The column as finite numbers; with `whole`, as counts.

        One decimal mark must fit the whole column. Where both do and disagree, as with 1,234, the
        file is refused, but 1.234 is a fraction unless semicolons separate the columns.
        """
        cells = self.columns[column]
        blank = np.nan if self.keys.blank is None else self.keys.blank
        gaps = cells.holds(lambda x: not x.strip() or ("#" not in x and may_mean_no_value(x)))
        tried = [np.where(gaps, blank, cells.parsed(mark)) for mark in self.marks(column, whole)]
        faults = [(x < 0) | (x != np.floor(x)) if whole else np.isnan(x) for x in tried]
        fitting = [x for x, bad in zip(tried, faults, strict=True) if not bad.any()]
        if not fitting:
            index = min(faults, key=np.count_nonzero).argmax()
            fix = f"it should be {'a whole number, 0 or more' if whole else 'a number'}."
            if gaps[index]:
                fix = "fill it in, delete the row, or set blank = 0 if such cells mean 0"
            elif index == 0 and isinstance(column, int):
                fix += " If this row is a header, set header = true."
            raise self._cell_error(column, index, f"; {fix}")
        for index in np.flatnonzero(fitting[0] != fitting[-1]):
            if self.separator == ";" or "," in self.text(column, index):
                fix = 'say which mark is the decimal one, with decimal = "." or decimal = ","'
                raise self._cell_error(column, index, f", which is ambiguous; {fix}")
        return fitting[0]

    def _cell_error(self, column: str | int, index: np.integer, rest: str) -> InputError:
        text = self.text(column, index)
        content = f"holds {text[:40]!r}" if text.strip() else "is blank"
        return self.error(index, f"column {column!r} {content}{rest}")
