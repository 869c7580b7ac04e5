"""Finding the table in a source: its separator or sheet, its header, and the wanted columns."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from abm.core.arrays import Array
from abm.core.errors import InputError, suggest
from abm.core.tables.cells import Cells
from abm.core.tables.formats import UNCALCULATED, Reading, readings
from abm.core.tables.marks import spelling
from abm.core.tables.table import SEARCHED_ROWS, Table, check_size


class Layout(NamedTuple):
    """The data starts after `skip` rows. A higher `fit` marks the likelier of two layouts."""

    fit: tuple[bool, int, int]
    reading: Reading
    skip: int
    header: Sequence[str]


def read_table(
    path: Path,
    sheet: str | None,
    encoding: str | None,
    has_header: bool,
    columns: Sequence[str | int],
    telling: str,
) -> Table:
    """Read the likeliest layout, passing over empty rows and repeats of the header."""
    name, ways = path.name, readings(path, sheet, encoding)
    found = [layout for reading in ways for layout in _layouts(reading, columns, has_header)]
    if not found:
        raise InputError(f"{name} is empty; fill in the table")
    if len(sheets := [repr(x.reading.sheet) for x in found if x.fit[0] and x.reading.sheet]) > 1:
        listed = ", ".join(sheets)
        raise InputError(f"{name} has such a table on sheets {listed}; name one", "sheet")
    _, reading, skip, header = max(found, key=lambda layout: layout.fit)
    places = _places(name, header, columns or list(filter(None, map(str.strip, header))), telling)
    cells = reading.columns(skip, len(header), list(places))
    idle = _idle(cells, [header[place] for place in places])
    if idle.any() and len(places) < len(header):  # the other columns may show that they are data
        every = reading.columns(skip, len(header), range(len(header)))
        idle[idle] = _idle([each.take(np.flatnonzero(idle)) for each in every], header)
    if idle.all():
        raise InputError(f"{name} has no rows below its header; fill in the table")
    check_size(name, 0, len(idle))
    rows = np.arange(len(idle)) + skip + reading.first
    table = Table(path, rows, dict(zip(places.values(), cells, strict=True)), reading.separator)
    return _checked(table.where(~idle), reading)


def _layouts(reading: Reading, columns: Sequence[str | int], header: bool) -> Iterator[Layout]:
    """By position, the first full row starts the table. By name, any row may be its header."""
    top = [x for x in enumerate(islice(reading.rows, SEARCHED_ROWS), 1) if "".join(x[1]).strip()]
    wanted = {spelling(column) for column in columns if isinstance(column, str)}
    if top and columns and not wanted:
        width, count = Counter(len(cells) for _, cells in reversed(top)).most_common(1)[0]
        filled = (row for row in top if sum(bool(x.strip()) for x in row[1]) >= min(2, width))
        skip, cells = next((row for row in filled if len(row[1]) >= width), top[0])
        fit = (True, width > 1, count) if width > max(map(int, columns)) else (False, 0, width)
        named = header or reading.first < 1  # Parquet always has names
        cells = [*(cells if named else ()), *[""] * width][:width]
        yield Layout(fit, reading, skip - (not named), cells)
        return
    for skip, cells in top:
        matched = len(wanted & set(map(spelling, cells))) if 2 * len(cells) >= len(wanted) else 0
        if matched == len(wanted) > 0:
            yield Layout((True, 0, 0), reading, skip, cells)
            return
        names = sum(bool(re.fullmatch(".+" if wanted else r" *[^\W\d][\w.]* *", x)) for x in cells)
        yield Layout((False, matched, names), reading, skip, cells)


def _places(
    name: str, header: Sequence[str], columns: Sequence[str | int], telling: str
) -> dict[int, str | int]:
    places = {_position(name, column, header): column for column in columns}
    if len(places) < len(columns):
        raise InputError(f"one column of {name} is given twice; give each key its own")
    for place, cell in enumerate(header):
        if telling and re.fullmatch(telling, spelling(cell)) and cell not in places.values():
            places.setdefault(place, cell)
    return places


def _position(name: str, column: str | int, header: Sequence[str]) -> int:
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


def _idle(columns: list[Cells], names: Sequence[str]) -> Array:
    idle = np.ones(len(columns[0].values), bool)
    for cells, name in zip(columns, names, strict=True):
        if idle.any():
            idle &= cells.holds(lambda text, name=name: text.strip() in ("", name.strip()))  # type: ignore[misc]
    return idle


def _checked(table: Table, reading: Reading) -> Table:
    """Refuse cells whose content the file leaves in doubt, and note a guessed encoding."""
    guess, notes = reading.guessed_encoding, list[str]()
    for column, cells in table.columns.items():
        for row in np.flatnonzero(cells.holds(UNCALCULATED.__eq__))[:1] if reading.sheet else ():
            cause = f"column {column!r} has a formula with no stored value"
            raise table.error(row, f"{cause}; open the workbook in a spreadsheet, and save it")
        texts = dict.fromkeys(cells.coded[0] if guess and not cells.plain else ())
        for text in (text for text in texts if not text.isascii()):
            # Joined exports could spell one name in two ways. Few other texts are valid UTF-8.
            other = (raw := text.encode(guess)).decode(errors="replace")
            if other in texts or (len(raw) == len(text) and "\ufffd" not in other):
                cause = f"{other[:40]!r} is in UTF-8, and other rows are not"
                raise table.error(cells.holds(text.__eq__).argmax(), f"{cause}; save them alike")
            read = f"{table.path.name} is not UTF-8, and was read as {guess}: {text[:40]!r}"
            notes = notes or [f"{read}. If that is garbled, set encoding."]
    return table.noting(*notes)
