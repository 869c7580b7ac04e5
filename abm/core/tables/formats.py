"""The ways in which a source might be meant, each of which gives its columns as a DataFrame."""

import contextlib
import csv
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from chardet import detect
from pyarrow import ArrowInvalid, BufferReader, input_stream, parquet
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv
from python_calamine import load_workbook

from abm.core.errors import InputError, suggest
from abm.core.tables.table import MOST_BYTES, MOST_ROWS, SEARCHED_ROWS, check_size

#: One code page for each script, since a few names cannot tell the Latin ones apart.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030"]
_ENCODINGS += [f"cp{page}" for page in (1251, 1252, 1253, 1255, 1256, 874, 932, 949, 950)]
_UNCALCULATED = "has a formula with no stored value; open the workbook in a spreadsheet and save it"
csv.field_size_limit(MOST_BYTES - 1)  # a cell may be as long as its file


class Reading(NamedTuple):
    """A source with one separator, or one sheet. Its numbered `rows` are for finding the header.

    `columns` takes the number of the row above the data, the table's width, and wanted positions.
    `doubt` says why a cell cannot be taken as it reads, if there is a reason.
    """

    rows: Iterator[tuple[int, Iterable[Any]]]
    columns: Callable[[int, int, list[int]], pd.DataFrame]
    doubt: Callable[[str], str | None] | None = None
    notes: tuple[str, ...] = ()
    separator: str = ""
    sheet: str = ""


def readings(path: Any, sheet: str | None, encoding: str | None) -> list[Reading]:
    """Every way in which a file or a `DataFrameCopy` might be meant."""
    suffix = Path(path.name).suffix.lower()
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        book = load_workbook(_marked(path) if suffix in (".xlsx", ".xlsm") else path)
        if sheet not in (None, *book.sheet_names):
            fix = suggest(sheet, book.sheet_names)
            raise InputError(f"{path.name} has no such sheet; {fix}", "sheet")
        return [_sheet(book, name) for name in book.sheet_names if sheet in (None, name)]
    if sheet is not None:
        raise InputError(f"{path.name} is not a workbook; remove this key", "sheet")
    if not isinstance(path, Path):
        return [Reading(enumerate([path.frame], -1), lambda _, __, at: path.frame.iloc[:, at])]
    if suffix in (".parquet", ".pq"):
        check_size(path.name, 0, (file := parquet.ParquetFile(path)).metadata.num_rows)
        return [Reading(enumerate([file.schema_arrow.names]), lambda _, __, at: _parquet(file, at))]
    opener: Any = {".xz": lzma.open, ".zip": _only_member}.get(suffix)
    codec = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}.get(suffix)
    with opener(path) if opener else input_stream(path, codec) as stream:
        data = stream.read(MOST_BYTES + 1 if opener or codec else None)
    check_size(path.name, len(data), len(data) > MOST_ROWS and data.count(b"\n") - SEARCHED_ROWS)
    data, doubt, notes = _utf8(path.name, data, encoding)
    # The separator that is rarest in ordinary text comes first, which settles a tie.
    return [_text(path.name, data, separator, doubt, notes) for separator in "\t;|,"]


def _parquet(file: Any, places: list[int]) -> Any:
    table = file.read([file.schema_arrow.names[place] for place in places])
    return table.to_pandas(ignore_metadata=True, integer_object_nulls=True)


def _sheet(book: Any, name: str) -> Reading:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.total_height * sheet.total_width > 10**8:  # calamine's limit overlooks margins
        raise ValueError("Cell limit exceeded")
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    trimmed = (list(dropwhile(lambda cell: cell == "", reversed(row)))[::-1] for row in cells)
    rows = enumerate((map(_shown, row) for row in trimmed), 1)
    frame, doubt = pd.DataFrame(cells, dtype=object), {"#STALE": _UNCALCULATED}.get
    return Reading(rows, lambda above, _, at: frame.iloc[above:, at].map(_shown), doubt, sheet=name)


def _shown(cell: Any) -> Any:
    """An error as its text, and midnight with its time, which calamine leaves out."""
    return pd.Timestamp(cell) if hasattr(cell, "year") else getattr(cell, "value", cell)


def _marked(path: Path) -> io.BytesIO:
    """An xlsx file with a mark in each uncalculated formula, which would read as blank or 0."""
    with zipfile.ZipFile(path) as book, zipfile.ZipFile(out := io.BytesIO(), "w") as copy:
        check_size(path.name, sum(part.file_size for part in book.infolist()), 0)
        zero = b"0?" * (b'fullCalcOnLoad="1"' in book.read("xl/workbook.xml"))
        formula = rb'(<c r="\w+")(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)'
        unstored = formula + rb"(?:<v ?/>|<v>%s</v>)?</c>" % zero
        for part in book.namelist():
            copy.writestr(part, re.sub(unstored, rb'\1 t="str"><v>#STALE</v></c>', book.read(part)))
    return io.BytesIO(out.getvalue())


def _only_member(path: Path) -> Any:
    archive = zipfile.ZipFile(path)
    names = [name for name in archive.namelist() if not re.search("/$|^__MACOSX/", name)]
    if len(names) != 1:
        raise InputError(f"{path.name} holds {len(names)} files; unpack it, and name the table")
    return archive.open(names[0])


def _utf8(name: str, data: bytes, encoding: str | None) -> tuple[bytes, Any, tuple[str, ...]]:
    """The text in UTF-8 and, if it was in a code page, the `doubt` and any note."""
    if data.isascii() and not encoding:
        return data, None, ()
    # ASCII words and repeats mislead the detector, but UTF-16 cannot be split into words.
    lines = islice((line for line in io.BytesIO(data) if not line.isascii()), 1000)
    words = [x for x in dict.fromkeys(re.split(rb"[\s\d,;]", b"".join(lines))) if not x.isascii()]
    sample = data if b"\0" in data else b" ".join(words)
    best = encoding or detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    best = best or "utf-8"
    try:
        text = data.decode(best).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError):
        fix = 'name its encoding, as in encoding = "cp1252", or save it as "CSV UTF-8"'
        raise InputError(f"{name} is not {best} text; {fix}", "encoding") from None
    if "utf" in best.lower() or text == data:
        return text, None, ()

    def doubt(cell: str) -> str:
        """Rows that were saved in two encodings would spell one name in two ways."""
        other = (raw := cell.encode(best)).decode(errors="replace")  # few texts pass for UTF-8
        if cell.isascii() or "\ufffd" in other:
            return ""
        is_mixed = len(raw) == len(cell) or other.encode() in text
        return f"holds {other[:40]!r} in UTF-8, not in {best}; save all the rows alike" * is_mixed

    note = f"{name} is not UTF-8, and was read as {best}. If names look garbled, set encoding."
    return text, doubt, () if encoding else (note,)


def _text(name: str, data: bytes, separator: str, doubt: Any, notes: tuple[str, ...]) -> Reading:
    def rows() -> Iterator[tuple[int, list[str]]]:
        lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
        return enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1)

    def columns(above: int, width: int, places: list[int]) -> Any:
        names, used = list(map(str, range(width))), list(map(str, places))
        read = ReadOptions(use_threads=False, skip_rows_after_names=above, column_names=names)
        parse = ParseOptions(delimiter=separator, ignore_empty_lines=False, pad_short_rows=True)
        parse.newlines_in_values = quoted = b'"' in data
        convert = ConvertOptions(default_column_type="utf8", include_columns=used, check_utf8=False)
        convert.null_values, convert.strings_can_be_null = [""], True
        with contextlib.suppress(ArrowInvalid):
            table = read_csv(BufferReader(data), read, parse, convert)
            lines = quoted and max(data.count(b"\n"), data.count(b"\r"))
            if not quoted or (above + len(table) >= lines and not re.search(rb' "(?<!\w ")', data)):
                return table.to_pandas(types_mapper=pd.ArrowDtype)
        # Arrow takes neither spare cells nor a space before a quote, and lets a quote stay open.
        repaired = csv.writer(text := io.StringIO(), delimiter=separator)
        for number, cells in rows():
            if any(0 < max(width - 1, 1) * x.count("\n") <= x.count(separator) for x in cells):
                fix = "close it, or quote the whole cell and double the marks inside"
                raise InputError(f"{name}, row {number}: a quotation mark is left open; {fix}")
            if number > above and "".join(cells[width:]).strip():
                size = f"has {len(cells)} cells where the table has {width}"
                fix = f"put quotation marks around any cell that contains {separator!r}"
                raise InputError(f"{name}, row {number}: {size}; {fix}")
            repaired.writerow(cells[:width])
        table = read_csv(BufferReader(text.getvalue().encode()), read, parse, convert)
        return table.to_pandas(types_mapper=pd.ArrowDtype)

    return Reading(rows(), columns, doubt, notes, separator)
