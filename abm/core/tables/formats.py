"""The ways in which a source might be meant: with each separator, or on each sheet."""

import io
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from abm.core.errors import InputError, suggest
from abm.core.tables.cells import Cells, as_text
from abm.core.tables.frames import DataFrameCopy
from abm.core.tables.table import check_size
from abm.core.tables.text import read_text, text_columns, text_rows

UNCALCULATED = "#UNCALCULATED"


class Reading(NamedTuple):
    """One way to read a source. Its `rows` are for finding the header, and count from `first`.

    `columns` takes the number of rows to skip, the table's width, and the wanted positions.
    """

    rows: Iterable[Sequence[str]]
    columns: Callable[[int, int, Sequence[int]], list[Cells]]
    separator: str = ""
    guessed_encoding: str = ""
    sheet: str = ""
    first: int = 1


def readings(path: Path | DataFrameCopy, sheet: str | None, encoding: str | None) -> list[Reading]:
    """Every way in which the source might be meant."""
    if isinstance(path, Path) and re.fullmatch(r"\.(xls[xmb]?|ods)", path.suffix.lower()):
        return _sheets(path, sheet)
    if sheet is not None:
        raise InputError(f"{path.name} is not a workbook; remove this key", "sheet")
    if isinstance(path, Path) and path.suffix.lower() not in (".parquet", ".pq"):
        data, guess = read_text(path, encoding)
        return [
            Reading(text_rows(data, x), partial(text_columns, path.name, data, x), x, guess)
            for x in "\t;|,"  # the rarest in ordinary text comes first, which settles a tie
        ]
    file = ParquetFile(path if isinstance(path, Path) else pa.BufferReader(path.parquet))
    check_size(path.name, 0, file.metadata.num_rows)
    names = file.schema_arrow.names

    def columns(skip: int, width: int, wanted: Sequence[int]) -> list[Cells]:
        return [_typed(file.read([names[place]])[0].combine_chunks()) for place in wanted]

    return [Reading([names], columns, first=0 if isinstance(path, Path) else -1)]


def _typed(column: Any) -> Cells:
    if re.fullmatch(r"u?int\d+|float|double|bool", kind := str(column.type)):
        return Cells(column, np.asarray(column.cast("double", safe=False)))
    if kind.startswith("timestamp"):  # Python's own dates end with the year 9999
        return Cells(pa.compute.replace_substring_regex(column.cast("large_string"), r"\.0+\b", ""))
    is_text = re.match(r"(dictionary<values=)?(large_)?string|date", kind)
    return Cells(column.cast("large_string")) if is_text else Cells.of(column.to_pylist())


def _sheets(path: Path, wanted: str | None) -> list[Reading]:
    from python_calamine import load_workbook

    book = load_workbook(_marked(path) if path.suffix.lower() in (".xlsx", ".xlsm") else path)
    if wanted not in (None, *book.sheet_names):
        fix = suggest(wanted, book.sheet_names)
        raise InputError(f"{path.name} has no such sheet; {fix}", "sheet")

    def reading(sheet: str) -> Reading:
        loaded = book.get_sheet_by_name(sheet, load_merged_cells=False)
        if math.prod(loaded.end or ()) > 10**8:  # calamine's own limit overlooks empty margins
            raise ValueError("Cell limit exceeded")
        rows = loaded.to_python(skip_empty_area=False, preserve_errors=True)

        def columns(skip: int, width: int, wanted: Sequence[int]) -> list[Cells]:
            return [Cells.of([row[place] for row in rows[skip:]]) for place in wanted]

        return Reading((list(map(as_text, row)) for row in rows), columns, sheet=sheet)

    return list(map(reading, [wanted] if wanted else book.sheet_names))


def _marked(path: Path) -> io.BytesIO:
    """An xlsx file with a mark in each uncalculated formula, which would read as blank or 0."""
    with zipfile.ZipFile(path) as book, zipfile.ZipFile(out := io.BytesIO(), "w") as copy:
        check_size(path.name, sum(part.file_size for part in book.infolist()), 0)
        zero = b"0?" * (b'fullCalcOnLoad="1"' in book.read("xl/workbook.xml"))
        formula = rb'(<c r="\w+")(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)'
        unstored = formula + rb"(?:<v ?/>|<v>%s</v>)?</c>" % zero
        marked = rf'\1 t="str"><v>{UNCALCULATED}</v></c>'.encode()
        for name in book.namelist():
            xml = book.read(name)
            copy.writestr(name, re.sub(unstored, marked, xml) if b"<f" in xml else xml)
    return io.BytesIO(out.getvalue())
