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

    @classmethod
    def of(cls, cells: Sequence[Any]) -> "Cells":
        """A column of Python's values. No decimal mark bears on those stored as numbers."""
        stored = np.array([c if isinstance(c, int | float | Decimal) else None for c in cells], "d")
        texts = pa.array(map(as_text, cells), pa.large_string())
        return cls(texts, dict.fromkeys(".,", np.where(abs(stored) <= LARGEST, stored, np.nan)))

    def take(self, rows: Array) -> "Cells":
        """The cells at these indices."""
        return Cells(self.values.take(rows), {mark: x[rows] for mark, x in self._plain.items()})

    @functools.cached_property
    def coded(self) -> tuple[list[str], Array]:
        """The distinct texts in order of appearance, and each row's index among them."""
        coded = self.values.dictionary_encode(null_encoding="encode")
        return list(map(as_text, coded.dictionary.to_pylist())), coded.indices.to_numpy()

    def map(self, convert: Callable[[str], Any], dtype: type) -> Array:
        """Convert every row's text."""
        texts, codes = self.coded
        return np.array([convert(text) for text in texts], dtype)[codes]

    def map_words(self, convert: Callable[[str], Any], out: Array, mark: str = ".") -> Array:
        """Convert into `out` the texts that are not plain numbers."""
        if len(rows := np.flatnonzero(np.isnan(self.plain(mark)))):
            cells = self if len(rows) == len(out) else self.take(rows)
            out[rows] = cells.map(convert, out.dtype.type)
        return out

    def holds(self, test: Callable[[str], Any]) -> Array:
        """Which rows pass a test that no plain number passes."""
        return self.map_words(lambda text: bool(test(text)), np.zeros(len(self.values), bool))

    def parsed(self, mark: str) -> Floats:
        """The numbers, read with this decimal mark, and NaN for a cell that is none."""
        return self.map_words(lambda text: to_number(text, mark), self.plain(mark).copy(), mark)

    def plain(self, mark: str) -> Floats:
        """The numbers that are stored as such or written in bare digits, and NaN for the rest."""
        if mark not in self._plain:
            values, numbers = self.values, np.full(len(self.values), np.nan)
            if values.type != pa.large_string():
                numbers = values.cast("double", safe=False).to_numpy(zero_copy_only=False)
            elif pc.any(_bare(values[:100], mark)).as_py():
                numbers = _cast(values, mark).to_numpy(zero_copy_only=False)
            self._plain[mark] = np.where(abs(numbers) <= LARGEST, numbers, np.nan)
        return self._plain[mark]


def _bare(texts: Any, mark: str) -> Any:
    return pc.match_substring_regex(texts, rf"^ *-?[0-9]+([{mark}][0-9]+)?([eE][+-]?[0-9]+)? *$")


def _cast(texts: Any, mark: str) -> Any:
    with contextlib.suppress(pa.ArrowInvalid):
        if mark == "." and pc.all(_bare(texts[:100], mark)).as_py():
            return texts.cast("double")
    bare = pc.ascii_trim_whitespace(pc.if_else(_bare(texts, mark), texts, None))
    return pc.replace_substring(bare, mark, ".").cast("double")
