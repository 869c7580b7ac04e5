"""One column of a table, held by Arrow, as text or as numbers."""

import contextlib
import datetime
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from abm.core.arrays import Array, Floats
from abm.core.fields import LARGEST
from abm.core.tables.numbers import to_number

_DIGITS = re.compile(r" *-?\d[\d.,]*")


def as_text(cell: Any) -> str:
    """What a stored value reads as. A workbook's errors read as it shows them."""
    if isinstance(cell, float):
        return "" if cell != cell else str(int(cell) if cell.is_integer() else cell)
    midnight = " 00:00:00" * (type(cell) is datetime.date)
    return "" if cell is None else f"{getattr(cell, 'value', cell)}{midnight}"


@dataclass(frozen=True, eq=False)
class Cells:
    """A column. No decimal mark bears on the numbers that its source has `stored` as such."""

    values: Any
    stored: Floats | None = None

    @classmethod
    def of(cls, cells: Sequence[Any]) -> "Cells":
        """A column of Python's values."""
        stored = np.array([c if isinstance(c, int | float | Decimal) else None for c in cells], "d")
        return cls(pa.array([as_text(cell) or None for cell in cells], pa.string()), stored)

    def take(self, rows: Array) -> "Cells":
        """The cells at these indices."""
        return Cells(self.values.take(rows), None if self.stored is None else self.stored[rows])

    @functools.cached_property
    def coded(self) -> tuple[list[str], Array]:
        """The distinct texts in order of appearance, and each row's index among them."""
        coded = self.values.dictionary_encode(null_encoding="encode")
        return list(map(as_text, coded.dictionary.to_pylist())), coded.indices.to_numpy()

    @functools.cached_property
    def plain(self) -> dict[str, Floats]:
        """The decimal mark and the numbers, with NaN for a blank, if Arrow can read them all."""
        for mark in ".," if self.stored is None else ".":
            with contextlib.suppress(pa.ArrowInvalid):
                _cast(self.values[:100], mark)  # since Arrow is slow to fail on a long column
                numbers = _cast(self.values, mark)
                if np.count_nonzero(~(abs(numbers) <= LARGEST)) == self.values.null_count:
                    return {mark: numbers}
        return {}

    def map(self, convert: Callable[[str], Any], dtype: type) -> Array:
        """Convert every row's text, working on each distinct one once."""
        texts, codes = self.coded
        return np.array([convert(text) for text in texts], dtype).take(codes)

    def holds(self, test: Callable[[str], Any]) -> Array:
        """Which rows pass a test that no number in bare digits passes."""
        for numbers in self.plain.values():
            return np.asarray(np.isnan(numbers) & bool(test("")))
        texts, codes = self.coded
        passing = np.array([not _DIGITS.fullmatch(text) and bool(test(text)) for text in texts])
        return passing.take(codes) if passing.any() else np.zeros(len(codes), bool)

    def parsed(self, mark: str) -> Floats:
        """The numbers, read with this decimal mark, and NaN for a cell that is none."""
        if mark in self.plain:
            return self.plain[mark]
        read = self.map(lambda text: to_number(text, mark), float)
        if self.stored is None:
            return read
        return np.where(abs(self.stored) <= LARGEST, self.stored, read)


def _cast(values: Any, mark: str) -> Floats:
    if mark == ",":
        values = pc.replace_substring(pc.replace_substring(values, ".", "?"), ",", ".")
    return np.asarray(values.cast("double", safe=False))
