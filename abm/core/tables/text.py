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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from abm.core.arrays import Array
from abm.core.errors import InputError
from abm.core.tables import table as limits
from abm.core.tables.cells import Cells

_CODE_PAGES = [f"cp{page}" for page in (*range(1250, 1258), 932, 949, 950)] + ["gb18030"]


def _only_member(path: Path) -> Any:
    archive = zipfile.ZipFile(path)
    names = [name for name in archive.namelist() if not re.search("/$|^__MACOSX/", name)]
    if len(names) != 1:
        raise InputError(f"{path.name} holds {len(names)} files; unpack it, and name the table")
    return archive.open(names[0])


def read_text(path: Path, encoding: str | None) -> tuple[bytes, list[str]]:
    """The file in UTF-8, and the encodings that it may be in if that is a guess, ours first."""
    openers: Any = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}
    if opener := (openers | {".zst": pa.input_stream}).get(path.suffix.lower()):
        with opener(path) as file:
            data = file.read(limits.MOST_BYTES + 1)
    else:
        data = path.read_bytes()
    many = data.count(b"\n", 0, 2**20) * max(len(data) / 2**20, 1) > limits.MOST_ROWS / 2
    limits.check_size(path.name, len(data), many and data.count(b"\n") - 101)  # less the header's
    if not encoding and data.isascii():
        return data, []
    with contextlib.suppress(UnicodeError):
        return data.decode(encoding or "utf-8").removeprefix("\ufeff").encode(), []
    from charset_normalizer import from_bytes

    mac = ["mac_roman"] * bool(re.search(rb"[\x87-\x8f\x9a-\x9f]", data))  # its accented letters
    matches = from_bytes(data, cp_isolation=[*_CODE_PAGES, *mac, "utf_16", "utf_32"])
    if encoding or not (best := matches.best()):
        fix = 'name its encoding, as in encoding = "cp1252", or save it as "CSV UTF-8"'
        raise InputError(f"{path.name} is not {encoding or 'UTF-8'} text; {fix}", "encoding")
    tied = [e for m in matches if m.chaos <= best.chaos + 0.01 for e in m.could_be_from_charset]
    # On a short table, only a verdict for the commonest code page can be trusted.
    names = ["cp1252", *tied] if "cp1252" in tied else [m.encoding for m in matches] + ["cp1252"]
    return data.decode(names[0]).encode(), [] if best.bom else list(dict.fromkeys(names))


def _count_lines(data: bytes) -> int:
    lone = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + lone + (data[-1:] not in b"\r\n")


@dataclass(frozen=True)
class Delimited:
    """Text, read with one separator."""

    name: str
    data: bytes
    separator: str
    encodings: Sequence[str]
    sheet: str = ""

    def rows(self) -> Iterator[tuple[int, Sequence[str]]]:
        """Each row's cells, with the number of the line on which it starts."""
        lines = io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8")
        reader, line = csv.reader(lines, delimiter=self.separator, skipinitialspace=True), 1
        with contextlib.suppress(csv.Error):
            for cells in reader:
                # A stray quotation mark would silently swallow the rows after it into one cell.
                others, long = max(len(cells) - 1, 1), cells if reader.line_num > line else ()
                if any(0 < others * c.count("\n") <= c.count(self.separator) for c in long):
                    break
                yield line, cells
                line = reader.line_num + 1
            else:
                return
        fix = "close it, or quote the whole cell and double the marks inside"
        raise InputError(f"{self.name}, row {line}: a quotation mark is left open; {fix}")

    def body(self, above: int, width: int, wanted: Sequence[int]) -> tuple[Array, list[Cells]]:
        """The numbers of the rows after row `above`, and their cells in the wanted columns."""
        first = next((line for line, _ in self.rows() if line > above), 0)
        data, sep, ragged = self.data, self.separator, list[Any]()
        if not first:
            return np.arange(0), [Cells.of([]) for _ in wanted]
        if b'"' in data and f'{sep} "'.encode() in data:  # Arrow allows no space before a quote
            data = re.sub(rf'(?<![^{sep}\r\n]) *("[^"]*(?:""[^"]*)*")'.encode(), rb"\1", data)
        try:
            table = self._parse(data, first - 1, width, wanted, ragged)
        except pa.ArrowInvalid:
            sum(1 for _ in self.rows())  # which names the row of an open quotation mark
            raise
        rows = np.arange(first, first + len(table) + len(ragged))
        if b'"' in data and rows[-1] != _count_lines(data):  # some cell holds a line break
            rows = np.array([line for line, _ in self.rows() if line > above])
        if ragged:
            places = np.array([row.number for row in ragged]) - first
            text = "\n".join(map(self._evened, ragged, rows[places])) + "\n"
            order = np.argsort(np.append(np.delete(np.arange(len(rows)), places), places))
            evened = self._parse(text.encode(), 0, width, wanted, [])
            table = pa.concat_tables([table, evened]).take(order)
        return rows, list(map(Cells, table.columns))

    def _evened(self, row: Any, number: int) -> str:
        """A row with blank cells added to its end, or taken from it."""
        extra = row.actual_columns - row.expected_columns
        if extra < 0:
            return str(row.text + self.separator * -extra)
        kept, *cut = row.text.rsplit(self.separator, extra)
        if any(cell.strip() not in ("", '""') for cell in cut):
            size = f"has {row.actual_columns} cells where the table has {row.expected_columns}"
            fix = f"put quotation marks around any cell that contains {self.separator!r}"
            raise InputError(f"{self.name}, row {number}: {size}; {fix}")
        return str(kept)

    def _parse(
        self, data: bytes, skip: int, width: int, wanted: Sequence[int], ragged: list[Any]
    ) -> Any:
        def set_aside(row: Any) -> str:
            ragged.append(row)
            return "skip"

        names = [str(position) for position in range(width)]
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, skip_rows=skip, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=b'"' in data,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[position] for position in wanted],
            ),
        )
