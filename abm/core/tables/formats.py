"""The ways in which a source might be meant: with each separator, or on each sheet."""

import contextlib
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from abm.core.arrays import Array
from abm.core.errors import InputError, suggest
from abm.core.tables.cells import Cells, as_text
from abm.core.tables.frames import DataFrameCopy
from abm.core.tables.table import check_size
from abm.core.tables.text import Delimited, read_text

MOST_SHEET_CELLS = 50_000_000
UNCALCULATED = "#UNCALCULATED"


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook."""

    sheet: str
    cells: list[list[Any]]

    def rows(self) -> Iterator[tuple[int, Sequence[str]]]:
        return enumerate((list(map(as_text, row)) for row in self.cells), 1)

    def body(self, above: int, width: int, wanted: Sequence[int]) -> tuple[Array, list[Cells]]:
        columns = [Cells.of([row[position] for row in self.cells[above:]]) for position in wanted]
        return np.arange(above, len(self.cells)) + 1, columns


@dataclass(frozen=True)
class Parquet:
    """A Parquet file, whose rows count from `first` and whose names are row -1."""

    file: Any
    first: int
    sheet: str = ""

    def rows(self) -> Iterator[tuple[int, Sequence[str]]]:
        yield -1, self.file.schema_arrow.names

    def body(self, above: int, width: int, wanted: Sequence[int]) -> tuple[Array, list[Cells]]:
        names = [self.file.schema_arrow.names[position] for position in wanted]
        table = self.file.read(names)
        return np.arange(len(table)) + self.first, [_stored(table[name]) for name in names]


def _stored(column: Any) -> Cells:
    kind = getattr(column.type, "value_type", None) if pa.types.is_dictionary(column.type) else None
    kind = kind or column.type
    if re.fullmatch(r"(large_)?string(_view)?|date.*", str(kind)):
        return Cells(column.cast(pa.large_string()))
    if pa.types.is_timestamp(kind):  # Python's own dates end with the year 9999
        texts = column.cast(kind).cast(pa.large_string())
        return Cells(pa.compute.replace_substring_regex(texts, r"\.0+\b", ""))
    if re.fullmatch(r"u?int\d+|float|double|bool", str(kind)):
        return Cells(column.cast(kind))
    return Cells.of(column.to_pylist())


Reading = Delimited | Sheet | Parquet


@contextlib.contextmanager
def damage_reported(path: Path | DataFrameCopy) -> Iterator[None]:
    """Turn into one line the many kinds of error that the libraries raise on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())[:100]
        fix = "check that it is whole and that its extension fits, or save it again"
        raise InputError(f"cannot read {path.name} ({cause}); {fix}", "path") from None


def readings(path: Path | DataFrameCopy, sheet: str | None, encoding: str | None) -> list[Reading]:
    """Every way in which the source might be meant."""
    suffix = path.suffix.lower() if isinstance(path, Path) else ".parquet"
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods") and isinstance(path, Path):
        return _sheets(path, sheet)
    if sheet is not None:
        raise InputError(f"{path.name} is not a workbook; remove this key", "sheet")
    if isinstance(path, Path) and suffix not in (".parquet", ".pq"):
        data, encodings = read_text(path, encoding)
        # The rarest in ordinary text comes first, which settles a tie.
        return [Delimited(path.name, data, separator, encodings) for separator in "\t;|,"]
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(path if isinstance(path, Path) else pa.BufferReader(path.parquet))
    check_size(path.name, 0, file.metadata.num_rows)
    return [Parquet(file, first=int(isinstance(path, Path)))]


def _sheets(path: Path, wanted: str | None) -> list[Reading]:
    from python_calamine import load_workbook

    book = load_workbook(_checked(path) if path.suffix.lower() in (".xlsx", ".xlsm") else path)
    if wanted is not None and wanted not in book.sheet_names:
        fix = suggest(wanted, book.sheet_names)
        raise InputError(f"{path.name} has no such sheet; {fix}", "sheet")
    names = book.sheet_names if wanted is None else [wanted]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    return [Sheet(s.name, s.to_python(False, preserve_errors=True)) for s in sheets]


def _checked(path: Path) -> io.BytesIO:
    """An xlsx file, with a mark in each formula that no spreadsheet has calculated yet.

    Calamine would read those as blank or 0, and would make room for a sheet of any extent.
    """
    with zipfile.ZipFile(path) as book, zipfile.ZipFile(out := io.BytesIO(), "w") as copy:
        check_size(path.name, sum(part.file_size for part in book.infolist()), 0)
        stale = b'fullCalcOnLoad="1"' in book.read("xl/workbook.xml")
        formula = rb'(<c r="\w+")(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)'
        unstored = formula + rb"(?:<v ?/>|<v>%s</v>)?</c>" % (b"0?" * stale)
        for name in book.namelist():
            xml = book.read(name)
            if last := re.match(
                rb'<c r="[A-Z]+(\d+)', xml[xml.rfind(b"<c ", 0, xml.rfind(b"</c>")) :]
            ):
                used = set(re.findall(rb'<c r="([A-Z]+)\d[^>/]*>', xml))
                width = max(sum(26**i * (x - 64) for i, x in enumerate(c[::-1])) for c in used)
                if width * int(last[1]) > MOST_SHEET_CELLS:
                    limit = f"a sheet that spans over {MOST_SHEET_CELLS:,} cells, the limit"
                    raise InputError(f"{path.name} has {limit}; clear stray cells, or save as CSV")
            marked = rb'\1 t="str"><v>%s</v></c>' % UNCALCULATED.encode()
            copy.writestr(name, re.sub(unstored, marked, xml) if b"<f" in xml else xml)
    return io.BytesIO(out.getvalue())
