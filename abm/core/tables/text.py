"""Text files: their compression, their encoding, and their cells."""

import bz2
import contextlib
import csv
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from abm.core.errors import InputError
from abm.core.tables import table as limits
from abm.core.tables.cells import Cells

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030", "mac_roman"]
_ENCODINGS += [f"cp{page}" for page in (*range(1250, 1257), 874, 932, 949, 950)]
_QUOTED_CELL = r'(?<![^%s\r\n]) *("[^"]*+(?:""[^"]*+)*+"?)'


def _only_member(path: Path) -> Any:
    archive = zipfile.ZipFile(path)
    names = [name for name in archive.namelist() if not re.search("/$|^__MACOSX/", name)]
    if len(names) != 1:
        raise InputError(f"{path.name} holds {len(names)} files; unpack it, and name the table")
    return archive.open(names[0])


def read_text(path: Path, encoding: str | None) -> tuple[bytes, str]:
    """The file in UTF-8, and its encoding if that is a guess."""
    openers: Any = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}
    opener = (openers | {".zst": pa.input_stream}).get(path.suffix.lower())
    with (opener or io.FileIO)(path) as file:
        data = file.read(limits.MOST_BYTES + 1 if opener else -1)
    is_long = data.count(b"\n", 0, 2**20) * (1 + len(data) // 2**20) > limits.MOST_ROWS / 2
    limits.check_size(path.name, len(data), is_long and data.count(b"\n") - limits.SEARCHED_ROWS)
    if not encoding and data.isascii():
        return data, ""
    from chardet import detect_all

    found = detect_all(data, max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False)
    # A lone £ says little of the language, so the commonest code page gets odds of 3 to 2.
    best = max(found, key=lambda x: x["confidence"] * (1.5 if x["encoding"] == "cp1252" else 1))
    name = encoding or best["encoding"] or "utf-8"
    try:
        data = data.decode(name).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError):
        fix = 'name its encoding, as in encoding = "cp1252", or save it as "CSV UTF-8"'
        raise InputError(f"{path.name} is not {name} text; {fix}", "encoding") from None
    return data, "" if encoding or name.startswith("utf") else name


def text_rows(data: bytes, separator: str) -> Iterator[Sequence[str]]:
    """The rows one by one, for as long as they make sense with this separator."""
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
    with contextlib.suppress(csv.Error):
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)


def text_columns(
    name: str, data: bytes, separator: str, skip: int, width: int, wanted: Sequence[int]
) -> list[Cells]:
    """The wanted columns, below the first `skip` rows."""
    if (quoted := b'"' in data) and f'{separator} "'.encode() in data:  # which Arrow does not allow
        data = re.sub((_QUOTED_CELL % separator).encode(), rb"\1", data)
    names, ragged, rows = list(map(str, range(width))), dict[int, str](), 0
    read = ReadOptions(use_threads=False, skip_rows_after_names=skip, column_names=names)
    parse = ParseOptions(delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False)
    parse.invalid_row_handler = lambda row: ragged.update({row.number: row.text}) or "skip"
    convert = ConvertOptions(null_values=[""], strings_can_be_null=True, check_utf8=False)
    convert.column_types = dict.fromkeys(names, pa.string())
    convert.include_columns = [names[place] for place in wanted]
    data += b"\n" * (data[-1] not in b"\r\n")
    try:
        table = read_csv(pa.BufferReader(data), read, parse, convert)
        rows = skip + len(table) + len(ragged)
    finally:
        if quoted and rows < max(data.count(b"\n"), data.count(b"\r")):
            _check_quotes(name, data, separator, width)
    if ragged:
        odd = list(csv.reader(ragged.values(), delimiter=separator))
        for number, cells in zip(ragged, odd, strict=True):
            if "".join(cells[width:]).strip():
                size = f"has {len(cells)} cells where the table has {width}"
                fix = f"put quotation marks around any cell that contains {separator!r}"
                raise InputError(f"{name}, row {number}: {size}; {fix}")
        padded = [["".join(cells[place : place + 1]) or None for cells in odd] for place in wanted]
        places = np.array(list(ragged)) - skip - 1
        order = np.argsort(np.append(np.delete(np.arange(rows - skip), places), places))
        table = pa.concat_tables([table, pa.table(padded, schema=table.schema)]).take(order)
    return [Cells(column.combine_chunks()) for column in table.columns]


def _check_quotes(name: str, data: bytes, separator: str, width: int) -> None:
    """A stray quotation mark would silently swallow the rows after it into one cell."""
    for cell in re.finditer((_QUOTED_CELL % separator).encode(), data):
        if 0 < max(width - 1, 1) * len(cell[1].splitlines()[1:]) <= cell[1].count(ord(separator)):
            row = len(data[: cell.start() + 1].splitlines())
            fix = "close it, or quote the whole cell and double the marks inside"
            raise InputError(f"{name}, row {row}: a quotation mark is left open; {fix}")
