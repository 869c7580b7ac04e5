"""The keys that every part which reads a table shares, and finding its columns in the source."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, WrapValidator

from abm.core.errors import InputError, suggest
from abm.core.fields import InputFile, Positive, Real
from abm.core.hashing import content_hash
from abm.core.parts import Part
from abm.core.tables.marks import as_text, spelling
from abm.core.tables.table import SEARCHED_ROWS, Cells, Table, check_size


@dataclass(frozen=True)
class DataFrameCopy:
    """A DataFrame as it was when given. As with a file, only its identity goes to the workers."""

    digest: str
    frame: Any = field(default=None, compare=False, repr=False)
    name = "the DataFrame"

    def __reduce__(self) -> tuple[Any, ...]:
        return DataFrameCopy, (self.digest,)


def with_copies(value: Any, key: object = "path") -> Any:
    """A scenario, or a value in one, with a `DataFrameCopy` for each DataFrame at a `path`."""
    if isinstance(value, dict):
        return {name: with_copies(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [with_copies(item, key) for item in value]
    if not (hasattr(value, "__arrow_c_stream__") and str(key).rpartition(".")[2] == "path"):
        return value
    frame = value if hasattr(value, "iloc") else value.to_pandas(integer_object_nulls=True)
    levels = [name for name in frame.index.names if name and name not in frame]  # of `groupby`
    frame = frame.assign(**{str(name): frame.index.get_level_values(name) for name in levels})
    return DataFrameCopy(content_hash([frame, list(map(str, frame.dtypes))]), frame)


def _frame_or_file(value: Any, as_file: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"DataFrame\w* [0-9a-f]{16}", value):
        raise InputError("this was a DataFrame, which is not stored; give it again from Python")
    return value if isinstance(value := with_copies(value), DataFrameCopy) else as_file(value)


def _name_or_position(value: Any) -> Any:
    if (isinstance(value, str) and value.strip()) or (type(value) is int and value >= 0):
        return value
    raise InputError(f"should be a column's name, or its position from 0, not {value!r}")


Column = Annotated[str | int, BeforeValidator(_name_or_position)]
FileOrFrame = Annotated[InputFile, WrapValidator(_frame_or_file)]


class TableSource(Part):
    """A mix-in for a kind that reads a file, or from Python a DataFrame.

    `header` matters only when all columns are given by position. The other keys are needed only
    where the table is ambiguous, and the error then asks for them.
    """

    path: FileOrFrame
    header: bool = False
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    blank: Real | None = None
    currencies: dict[str, Positive] | None = None
    totals: list[str | int] | None = None

    def read(self, *columns: Column, telling: str = "") -> Table:
        """The given columns, or all, and any others whose names match the pattern `telling`."""
        stat = self.path.stat() if isinstance(self.path, Path) else None
        check_size(self.path.name, stat.st_size if stat else 0, 0)
        version = stat and (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size)
        source = self.path, self.sheet, self.encoding
        try:
            return replace(_read(source, version, self.header, columns, telling), keys=self)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # the libraries raise many kinds on a damaged file
            cause = getattr(error, "strerror", None) or " ".join(str(error).split())[:100]
            fix = "check that it is whole and that its extension fits, or save it again"
            fix = "clear stray cells, or save it as CSV" if "Cell limit" in cause else fix
            raise InputError(f"cannot read {self.path.name} ({cause}); {fix}", "path") from None


@functools.lru_cache(maxsize=4)
def _read(source: Any, version: Any, named: bool, columns: Sequence[Column], telling: str) -> Table:
    """Read the likeliest layout. The cells of a sweep share one reading of each `version`."""
    from abm.core.tables.formats import readings  # pandas is slow to import

    name, ways = source[0].name, readings(*source)
    found: Any = [(*start, way) for way in ways for start in _starts(way.rows, columns, named)]
    if not found:
        raise InputError(f"{name} is empty; fill in the table")
    if len(sheets := [repr(way.sheet) for fit, *_, way in found if fit[0] and way.sheet]) > 1:
        raise InputError(f"{name} has a table on sheets {', '.join(sheets)}; name one", "sheet")
    _, above, header, way = max(found, key=lambda layout: layout[0])
    places = _places(name, header, columns or list(filter(None, map(str.strip, header))), telling)
    frame = way.columns(above, len(header), list(places))
    check_size(name, 0, len(frame))
    wanted = {column: Cells(frame.iloc[:, i]) for i, column in enumerate(places.values())}
    table = Table(source[0], above + 1 + np.arange(len(frame)), wanted, way.separator, way.notes)
    for column in wanted if way.doubt else ():
        for row in np.flatnonzero(wanted[column].holds(way.doubt)):
            raise table.error(row, f"column {column!r} {way.doubt(table.text(column, row))}")

    def is_idle(cells: Cells, place: int) -> Any:  # blank, or a repeat of the header
        return cells.holds(lambda text: text.strip() in ("", header[place].strip()))

    if (idle := is_idle(next(iter(wanted.values())), next(iter(places)))).any():
        every = way.columns(above, len(header), list(range(len(header))))[idle]  # wanted or not
        idle[idle] = np.all([is_idle(Cells(every.iloc[:, i]), i) for i in range(len(header))], 0)
    if idle.all():
        raise InputError(f"{name} has no rows below its header; fill in the table")
    return table.where(~idle)


def _starts(rows: Iterator[Any], columns: Sequence[Column], named: bool) -> Iterator[Any]:
    """Where a table may start, as how well it fits, the row above its data, and its header."""
    texts = ((number, list(map(as_text, cells))) for number, cells in islice(rows, SEARCHED_ROWS))
    top: Any = (row for row in texts if "".join(row[1]).strip())
    wanted = {spelling(column) for column in columns if isinstance(column, str)}
    if columns and not wanted and (top := list(top)):  # by position, the first full row starts it
        width, count = Counter(len(cells) for _, cells in reversed(top)).most_common(1)[0]
        filled = (row for row in top if sum(bool(x.strip()) for x in row[1]) >= min(2, width))
        number, cells = next((row for row in filled if len(row[1]) >= width), top[0])
        fit = (True, width > 1, count) if width > max(map(int, columns)) else (False, 0, width)
        named = named or number < 1  # Parquet files and DataFrames always have names
        yield (fit, number, cells[:width]) if named else (fit, number - 1, [""] * width)
        return
    for number, cells in top:
        matched = len(wanted & set(map(spelling, cells))) if 2 * len(cells) >= len(wanted) else 0
        names = sum(bool(re.fullmatch(".+" if wanted else r" *[^\W\d][\w.]* *", x)) for x in cells)
        yield (matched == len(wanted) > 0, matched, names), number, cells
        if matched == len(wanted) > 0:
            return


def _places(name: str, header: list[str], columns: Sequence[Column], telling: str) -> Any:
    """The wanted columns by position, followed by any others that `telling` matches."""
    places, spelt, last = dict[int, Column](), list(map(spelling, header)), len(header) - 1
    for column in columns:
        if isinstance(column, int) and column > last:
            raise InputError(f"{name} has no column {column}; positions run from 0 to {last}")
        matches = [place for place, title in enumerate(header) if column in (place, title)]
        matches = matches or [i for i, title in enumerate(spelt) if title == spelling(str(column))]
        if not matches:
            fix = suggest(column, [title.strip()[:40] for title in header if title.strip()])
            hint = "" if "".join(header).isascii() else " If that is garbled, set encoding."
            raise InputError(f"{name} has no column {column!r}; {fix}{hint}")
        if len(matches) > 1:
            raise InputError(f"{name} has {len(matches)} columns named {column!r}; rename one")
        if matches[0] in places:
            raise InputError(f"one column of {name} is given twice; give each key its own")
        places[matches[0]] = column
    for place, title in enumerate(header):
        if telling and re.fullmatch(telling, spelt[place]) and title not in places.values():
            places.setdefault(place, title)
    return places
