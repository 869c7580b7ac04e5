"""The parameters that every part which reads a table shares."""

import codecs
import functools
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, WrapValidator

from abm.core.errors import InputError
from abm.core.fields import InputFile, Positive, Real
from abm.core.parts import Part
from abm.core.tables.frames import DataFrameCopy, copied
from abm.core.tables.marks import spelling
from abm.core.tables.table import Table, check_size


def _name_or_position(value: Any) -> Any:
    if (isinstance(value, str) and value.strip()) or (type(value) is int and value >= 0):
        return value
    raise InputError(f"should be a column's name, or its position from 0, not {value!r}")


def _frame_or_file(value: Any, as_file: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"DataFrame\w* [0-9a-f]{16}", value):
        raise InputError("this was a DataFrame, which is not stored; give it again from Python")
    return value if isinstance(value := copied(value), DataFrameCopy) else as_file(value)


def _known_encoding(name: str) -> str:
    try:
        return "".encode(name).decode(name) or codecs.lookup(name).name
    except (LookupError, ValueError):
        raise InputError(f'{name!r} is not an encoding; give one such as "cp1252"') from None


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
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    decimal: Literal[".", ","] | None = None
    blank: Real | None = None
    currencies: dict[str, Positive] | None = None
    totals: list[str | int] | None = None

    def read(self, *columns: str | int, telling: str = "") -> Table:
        """The given columns, or all, and any others whose names match the pattern `telling`.

        The cells of a sweep share one reading of an unchanged source.
        """
        stat = self.path.stat() if isinstance(self.path, Path) else None
        check_size(self.path.name, stat.st_size if stat else 0, 0)
        version = stat and (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size)
        rates = None if self.currencies is None else tuple(self.currencies.items())
        totals = None if self.totals is None else tuple(self.totals)
        where = self.path, self.header, self.sheet, self.encoding, version
        return _read(columns, telling, where, (self.decimal, self.blank, rates, totals))


@functools.lru_cache(maxsize=4)
def _read(columns: tuple[str | int, ...], telling: str, where: Any, meaning: Any) -> Table:
    from abm.core.tables import formats, layout

    path, header, sheet, encoding, _ = where
    with formats.damage_reported(path):
        readings = formats.readings(path, sheet, encoding)
        found = layout.find_layout(path.name, readings, columns, header)
        columns = columns or tuple(name.strip() for name in found.header if name.strip())
        places = {layout.position(path.name, column, found.header): column for column in columns}
        if len(places) < len(columns):
            raise InputError(f"one column of {path.name} is given twice; give each key its own")
        for place, name in enumerate(found.header):
            if telling and re.fullmatch(telling, spelling(name)) and name not in places.values():
                places.setdefault(place, name)
        rows, cells = layout.collect(found, list(places))
    if not len(rows):
        raise InputError(f"{path.name} has no rows below its header; fill in the table")
    check_size(path.name, 0, len(rows))
    named = dict(zip(places.values(), cells, strict=True))
    table = Table(path, rows, named, getattr(found.reading, "separator", ""), *meaning)
    return table.noting(*layout.check_cells(table, found.reading))
