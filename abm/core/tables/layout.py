"""Finding the table in a source: its separator or sheet, its header, and the wanted columns."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from abm.core.arrays import Array
from abm.core.errors import InputError, suggest
from abm.core.tables.cells import Cells
from abm.core.tables.formats import UNCALCULATED, Reading
from abm.core.tables.marks import spelling
from abm.core.tables.numbers import to_number
from abm.core.tables.table import Table

SEARCHED_ROWS = 100
Top = list[tuple[int, Sequence[str]]]


class Layout(NamedTuple):
    """The data starts after row `above`. A higher `fit` marks the likelier of two readings."""

    fit: tuple[bool, int, int]
    reading: Reading
    above: int
    header: Sequence[str]


def find_layout(
    name: str, readings: list[Reading], columns: Sequence[str | int], header: bool
) -> Layout:
    """The reading and the header that have the columns, or else that come nearest to it."""
    found, failures = [], []
    wanted = {spelling(column) for column in columns if isinstance(column, str)}
    for reading in readings:
        top: Top = []
        try:
            top.extend(r for r in islice(reading.rows(), SEARCHED_ROWS) if "".join(r[1]).strip())
        except InputError as error:  # this may be the wrong separator; the right one raises again
            failures.append(error)
        if top and (wanted or not columns):
            found.append(_by_name(reading, top, wanted))
        elif top:
            found.append(_by_position(reading, top, max(map(int, columns)), header))
    if not found:
        raise failures[0] if failures else InputError(f"{name} is empty; fill in the table")
    if len(sheets := [repr(x.reading.sheet) for x in found if x.fit[0] and x.reading.sheet]) > 1:
        raise InputError(
            f"{name} has such a table on sheets {', '.join(sheets)}; name one", "sheet"
        )
    return max(found, key=lambda layout: layout.fit)


def _by_name(reading: Reading, top: Top, wanted: set[str]) -> Layout:
    found = []
    for number, cells in top:
        matched = len(wanted & set(map(spelling, cells))) if 2 * len(cells) >= len(wanted) else 0
        if matched == len(wanted) > 0:
            return Layout((True, 0, 0), reading, number, cells)
        filled = sum(
            bool(re.fullmatch(r"\s*[^\W\d][\w.]*\s*" if not wanted else ".+", x)) for x in cells
        )
        found.append(Layout((False, matched, filled), reading, number, cells))
    return max(found, key=lambda layout: layout.fit)


def _by_position(reading: Reading, top: Top, last: int, header: bool) -> Layout:
    width, count = Counter(len(cells) for _, cells in reversed(top)).most_common(1)[0]
    filled = [row for row in top if sum(bool(x.strip()) for x in row[1]) >= min(2, width)]
    number, cells = next((row for row in filled if len(row[1]) >= width), top[0])
    fit = (True, width > 1, count) if width > last else (False, 0, width)
    if header or number < 0:
        return Layout(fit, reading, number, [*cells, *[""] * width][:width])
    return Layout(fit, reading, number - 1, [""] * width)


def position(name: str, column: str | int, header: Sequence[str]) -> int:
    """Where a column is that is given by name, or by position from 0."""
    if isinstance(column, int):
        if column >= len(header):
            fix = f"positions count from 0, here to {len(header) - 1}"
            raise InputError(f"{name} has no column {column}; {fix}")
        return column
    matches = [i for i, cell in enumerate(header) if cell == column]
    matches = matches or [i for i, cell in enumerate(header) if spelling(cell) == spelling(column)]
    if not matches:
        fix = suggest(column, [cell.strip()[:40] for cell in header if cell.strip()])
        hint = "" if "".join(header).isascii() else " If that is garbled, set encoding."
        raise InputError(f"{name} has no column {column!r}; {fix}{hint}")
    if len(matches) > 1:
        raise InputError(f"{name} has {len(matches)} columns named {column!r}; rename one")
    return matches[0]


def collect(layout: Layout, positions: Sequence[int]) -> tuple[Array, list[Cells]]:
    """The rows' numbers and these columns, without empty rows and repeats of the header."""
    _, reading, above, header = layout
    rows, columns = reading.body(above, len(header), positions)
    idle = _idle(columns, [header[each] for each in positions])
    if len(idle) and len(positions) < len(header):  # the other columns may show that they are data
        idle = idle[
            _idle(
                [x.take(idle) for x in reading.body(above, len(header), range(len(header)))[1]],
                header,
            )
        ]
    if not len(idle):
        return rows, columns
    kept = np.delete(np.arange(len(rows)), idle)
    return rows[kept], [cells.take(kept) for cells in columns]


def _idle(columns: list[Cells], names: Sequence[str]) -> Array:
    """The rows in which every column is blank, or every column holds its name."""
    found = np.zeros(len(columns[0].values), bool)
    for texts in [""] * len(names), names:
        rows = ~found
        for cells, text in zip(columns, texts, strict=True):
            if rows.any():
                rows &= cells.holds(lambda cell, text=text: cell.strip() == text.strip())  # type: ignore[misc]
        found |= rows
    return np.flatnonzero(found)


def check_cells(table: Table, reading: Reading) -> list[str]:
    """Refuse cells whose content the file leaves in doubt, and note a guess that left none."""
    guess, *others = getattr(reading, "encodings", None) or [""]
    notes = []
    for column, cells in table.columns.items():
        for row in np.flatnonzero(cells.holds(UNCALCULATED.__eq__))[:1] if reading.sheet else ():
            cause = f"column {column!r} has a formula with no stored value"
            raise table.error(row, f"{cause}; open the workbook in a spreadsheet, and save it")
        for code, text in enumerate(cells.coded[0] if guess else ()):
            if text.isascii() or not all(math.isnan(to_number(text, mark)) for mark in ".,"):
                continue
            raw = text.encode(guess)
            ways = {raw.decode(name, "replace")[:200]: name for name in [guess, *others][::-1]}
            if len(ways) > 1:
                listed = [f'{way[:30]!r} with encoding = "{name}"' for way, name in ways.items()]
                cause = f"the file is not UTF-8, and this is {', or '.join(listed[::-1])}"
                fix = 'set the right one, or save the file as "CSV UTF-8"'
                raise table.error(int((cells.coded[1] == code).argmax()), f"{cause}; {fix}")
            notes.append(f"{table.path.name} is not UTF-8, and was read as {guess}: {text[:40]!r}.")
    return notes[:1]
