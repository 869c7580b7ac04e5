"""The parameters that every part which reads a table shares."""

import functools
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, WrapValidator

from abm.core.errors import InputError
from abm.core.fields import InputFile, Positive, Real
from abm.core.parts import Part
from abm.core.tables.frames import DataFrameCopy, copied
from abm.core.tables.table import Table, check_size


def _name_or_position(value: Any) -> Any:
    if (isinstance(value, str) and value.strip()) or (type(value) is int and value >= 0):
        return value
    raise InputError(f"should be a column's name, or its position from 0, not {value!r}")


def _frame_or_file(value: Any, as_file: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"DataFrame\w* [0-9a-f]{16}", value):
        raise InputError("this was a DataFrame, which is not stored; give it again from Python")
    return value if isinstance(value := copied(value), DataFrameCopy) else as_file(value)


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

    def read(self, *columns: str | int, telling: str = "") -> Table:
        """The given columns, or all, and any others whose names match the pattern `telling`.

        The cells of a sweep share one reading of an unchanged source.
        """
        stat = self.path.stat() if isinstance(self.path, Path) else None
        check_size(self.path.name, stat.st_size if stat else 0, 0)
        version = stat and (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size)
        table = _read(version, self.path, self.sheet, self.encoding, self.header, columns, telling)
        return replace(table, keys=self)


@functools.lru_cache(maxsize=4)
def _read(version: Any, path: Path, *request: Any) -> Table:
    from abm.core.tables.layout import read_table  # Arrow is slow to import

    try:
        return read_table(path, *request)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the libraries raise many kinds on a damaged file
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())[:100]
        fix = "check that it is whole and that its extension fits, or save it again"
        fix = "clear stray cells, or save it as CSV" if "Cell limit" in cause else fix
        raise InputError(f"cannot read {path.name} ({cause}); {fix}", "path") from None
