"""One column of a table, held by Arrow, as text or as numbers."""

import contextlib
import datetime
import functools
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from abm.core.arrays import Array, Floats
from abm.core.fields import LARGEST
from abm.core.tables.numbers import to_number


def as_text(cell: Any) -> str:
    """What a stored value reads as. A workbook's errors read as it shows them."""
    if isinstance(cell, float):
        return "" if cell != cell else str(int(cell) if cell.is_integer() else cell)
    midnight = " 00:00:00" * (type(cell) is datetime.date)
    return "" if cell is None else f"{getattr(cell, 'value', cell)}{midnight}"


class Cells:
    """A column. Arrow converts its plain numbers, and each other distinct text is read once."""

    def __init__(self, values: Any, plain: dict[str, Floats] | None = None) -> None:
        self.values, self._plain = values, plain or {}
        self._words: dict[str, tuple[Any, Cells | None]] = {}

    @classmethod
    def of(cls, cells: Sequence[Any]) -> "Cells":
        """A column of Python's values. No decimal mark bears on those stored as numbers."""
        stored = np.array([c if isinstance(c, int | float | Decimal) else None for c in cells], "d")
        texts = pa.chunked_array([list(map(as_text, cells))], pa.string())
        return cls(texts, dict.fromkeys(".,", np.where(abs(stored) <= LARGEST, stored, np.nan)))

    def take(self, rows: Array | slice) -> "Cells":
        """The cells at these indices."""
        if isinstance(rows, slice):
            return Cells(self.values[rows], {mark: x[rows] for mark, x in self._plain.items()})
        return Cells(self._whole.take(rows), {mark: x[rows] for mark, x in self._plain.items()})

    @functools.cached_property
    def _whole(self) -> Any:
        return pa.chunked_array([self.values.combine_chunks()])

    @functools.cached_property
    def coded(self) -> tuple[list[str], Array]:
        """The distinct texts in order of appearance, and each row's index among them."""
        coded = self.values.dictionary_encode(null_encoding="encode").combine_chunks()
        return list(map(as_text, coded.dictionary.to_pylist())), coded.indices.to_numpy()

    def map(self, convert: Callable[[str], Any], dtype: type) -> Array:
        """Convert every row's text."""
        texts, codes = self.coded
        return np.array([convert(text) for text in texts], dtype).take(codes)

    def words(self, mark: str = ".") -> tuple[Any, "Cells | None"]:
        """Where the cells are that are not plain numbers, and those cells if there are any."""
        if mark not in self._words:
            odd = np.isnan(self.plain(mark))
            rows = slice(None) if odd.all() else np.flatnonzero(odd)
            self._words[mark] = rows, self.take(rows) if odd.any() else None
            if isinstance(rows, slice) and (same := self._words[mark][1]):
                same.coded = self.coded
        return self._words[mark]

    def map_words(self, convert: Callable[[str], Any], out: Array, mark: str = ".") -> Array:
        """Convert into `out` the texts that are not plain numbers."""
        rows, cells = self.words(mark)
        if cells:
            out[rows] = cells.map(convert, out.dtype.type)
        return out

    def holds(self, test: Callable[[str], Any]) -> Array:
        """Which rows pass a test that no plain number passes."""
        found, cells = np.zeros(len(self.values), bool), self.words()[1]
        passing = set(filter(test, cells.coded[0] if cells else ()))
        return self.map_words(passing.__contains__, found) if passing else found

    def parsed(self, mark: str) -> Floats:
        """The numbers, read with this decimal mark, and NaN for a cell that is none."""
        numbers = self.plain(mark).copy() if self.words(mark)[1] else self.plain(mark)
        return self.map_words(lambda text: to_number(text, mark), numbers, mark)

    def plain(self, mark: str) -> Floats:
        """The numbers that are stored as such or written in bare digits, and NaN for the rest."""
        if mark not in self._plain:
            values, numbers = self.values, np.broadcast_to(np.nan, len(self.values))
            if values.type not in (pa.string(), pa.large_string()):
                numbers = values.cast("double", safe=False).to_numpy()
            elif pc.any(_bare(values[:100], mark)).as_py():
                numbers = _cast(values, mark).to_numpy()
            if len(numbers) and max(np.fmax.reduce(numbers), -np.fmin.reduce(numbers)) > LARGEST:
                numbers = np.where(abs(numbers) <= LARGEST, numbers, np.nan)
            self._plain[mark] = numbers
        return self._plain[mark]


def _bare(texts: Any, mark: str) -> Any:
    return pc.match_substring_regex(texts, rf"^ *-?[0-9]+([{mark}][0-9]+)?([eE][+-]?[0-9]+)? *$")


def _cast(texts: Any, mark: str) -> Any:
    with contextlib.suppress(pa.ArrowInvalid):
        if mark == "." and pc.all(_bare(texts[:100], mark)).as_py():
            return texts.cast("double")
    bare = pc.ascii_trim_whitespace(pc.if_else(_bare(texts, mark), texts, None))
    return pc.replace_substring(bare, mark, ".").cast("double")
