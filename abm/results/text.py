"""Numbers and names as they are shown to people."""

import math
import textwrap
import unicodedata
from collections.abc import Callable, Collection, Sequence
from typing import Any

from abm.results.cell import Cell, T
from abm.results.names import shorten as shorten
from abm.results.names import swept_value as swept_value
from abm.results.stats import Estimate


def number(value: Any, error: Any = math.nan) -> str:
    """A value to the second digit of its error or, without one, to six digits.

    >>> number(1234.5678, 0.21), number(0.25), number(1234567.8, 4000)
    ('1,234.57', '0.25', '1,234,568')
    """
    value, error = float(value), float(error)
    if math.isnan(value):
        return "n/a"
    if not 1e-9 * abs(value) < error < math.inf or error < 1e-9 or abs(value) > 1e15:
        return f"{value + 0.0:,.6g}" if not 1e5 <= abs(value) < 1e15 else f"{value:,.0f}"
    return f"{value:z,.{max(0, 1 - math.floor(math.log10(error)))}f}"


def interval(estimate: Estimate, percent: bool = False) -> str:
    """The 95% interval, or "n/a" for a single replication."""
    if math.isnan(estimate.low):
        return "n/a"
    low, high = estimate.low * 100**percent, estimate.high * 100**percent
    return " to ".join(number(end, (high - low) / 4) + "%" * percent for end in (low, high))


def plus_minus(estimate: Estimate, percent: bool = False) -> str:
    """The mean with its standard error, unless there is none to speak of; or else its range."""
    if estimate.is_range:
        return interval(estimate, percent)
    mean, stderr = estimate.mean * 100**percent, estimate.stderr * 100**percent
    error = f" ± {number(stderr, stderr)}" if stderr > 1e-9 * abs(mean) else ""
    return number(mean, stderr) + error + "%" * (percent and not math.isnan(mean))


def cell_names(cells: Sequence[Cell], without: Collection[str] = ()) -> list[str]:
    """A name for each cell, with only what tells it from the others, but for these swept keys."""
    keys = dict.fromkeys(key for cell in cells for key in cell.swept if key not in without)
    varying = [key for key in keys if len({repr(cell.swept.get(key)) for cell in cells}) > 1]
    names = []
    for cell in cells:
        point = [cell.names.setting(key, cell.swept[key]) for key in varying if key in cell.swept]
        variant = [] if cell.variant == "default" and point else [cell.shown("variant")]
        names.append(", ".join(variant + point))
    return names


def named(cells: Sequence[Cell], keep: Callable[[Cell], Any] = bool) -> list[tuple[str, Cell]]:
    """The cells to `keep`, each after its name among all of them."""
    return [(name, cell) for name, cell in zip(cell_names(cells), cells, strict=True) if keep(cell)]


def having(cells: Sequence[Cell], shape: type[T]) -> list[tuple[str, Cell, T]]:
    """The name, cell and facts of each cell that stored the keys which this type requires."""
    keys = shape.__required_keys__  # type: ignore[attr-defined]
    return [(name, c, c.read(shape)) for name, c in named(cells) if keys <= c.facts.keys()]


def wrapped(text: str, width: int, lines: int = 2) -> str:
    """A user's text for a figure: wrapped, cut short, and never read as mathematics."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    width = max(2, round(width / (1 + wide / max(1, len(text)))))
    first = textwrap.wrap(text.replace(" = ", "\xa0=\xa0"), width) or [""]
    kept = [*first[: lines - 1], shorten(" ".join(first[lines - 1 :]), width)]
    return "\n".join(kept).strip().replace("\xa0", " ").replace("$", r"\$")


def rewrapped(text: str, width: int) -> str:
    """Text that `wrapped` has made, for a smaller width."""
    return wrapped(" ".join(text.split()).replace(r"\$", "$"), width, lines=5)


def column_groups(
    header: Sequence[str], rows: Sequence[Sequence[str]], left: int, width: int, wraps_at: int = 999
) -> list[list[int]]:
    """A table's columns in groups of about `width` characters, each with the first `left` columns.

    Those columns and the header count as at most `wraps_at` wide, where they can wrap.
    """
    sizes = []
    for index, (name, *cells) in enumerate(zip(header, *rows, strict=True)):
        widest = max(map(len, cells), default=0)
        widest = min(widest, wraps_at) if index < left else widest
        sizes.append(3 + max(min(len(name), wraps_at), widest))
    room, parts = max(width - sum(sizes[:left]), width // 2), list[list[int]]([[]])
    even = sum(sizes[left:]) / max(1, math.ceil(sum(sizes[left:]) / room))  # so none is left alone
    for index in range(left, len(header)):
        used = sum(sizes[i] for i in parts[-1])
        if parts[-1] and (used >= even or used + sizes[index] > room):
            parts.append([])
        parts[-1].append(index)
    return [[*range(left), *part] for part in parts]
