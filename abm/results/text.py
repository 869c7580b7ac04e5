"""Numbers and names as they are shown to people."""

import json
import math
import textwrap
from collections.abc import Sequence
from typing import Any

from abm.results.cell import Cell, T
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


def interval(estimate: Estimate) -> str:
    """The 95% interval, or "n/a" for a single replication."""
    if math.isnan(estimate.low):
        return "n/a"
    error = (estimate.high - estimate.low) / 4
    return f"{number(estimate.low, error)} to {number(estimate.high, error)}"


def plus_minus(estimate: Estimate) -> str:
    """The mean with its standard error, unless there is none to speak of; or else its range."""
    if estimate.is_range:
        return interval(estimate)
    mean = number(estimate.mean, estimate.stderr)
    if not estimate.stderr > 1e-9 * abs(estimate.mean):
        return mean
    return f"{mean} ± {number(estimate.stderr, estimate.stderr)}"


def shorten(text: str, width: int = 60) -> str:
    """One line of at most this many characters."""
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def swept_value(value: Any) -> str:
    """A swept value in few characters; a part's table goes by its kind.

    >>> swept_value({"kind": "epsilon_greedy", "epsilon": 0.1})
    'epsilon_greedy(epsilon=0.1)'
    """
    if isinstance(value, dict) and "kind" in value:
        rest = ", ".join(f"{k}={swept_value(v)}" for k, v in value.items() if k != "kind")
        return f"{value['kind']}({rest})" if rest else str(value["kind"])
    if isinstance(value, list):
        return f"[{', '.join(map(swept_value, value))}]"
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) else json.dumps(value)


def cell_names(cells: Sequence[Cell]) -> list[str]:
    """A name for each cell, with only what tells it from the others."""
    keys = dict.fromkeys(key for cell in cells for key in cell.swept)
    varying = [key for key in keys if len({repr(cell.swept.get(key)) for cell in cells}) > 1]
    brief = {key: key.rpartition(".")[2] for key in varying}
    brief = brief if len(set(brief.values())) == len(brief) else {key: key for key in varying}
    names = []
    for cell in cells:
        point = [f"{brief[k]} = {swept_value(cell.swept[k])}" for k in varying if k in cell.swept]
        variant = [] if cell.variant == "default" and point else [cell.variant]
        names.append(", ".join(variant + point))
    return names


def having(cells: Sequence[Cell], shape: type[T]) -> list[tuple[str, Cell, T]]:
    """The name, cell and facts of each cell that stored the keys which this type requires."""
    keys = shape.__required_keys__  # type: ignore[attr-defined]
    named = zip(cell_names(cells), cells, strict=True)
    return [(name, cell, cell.read(shape)) for name, cell in named if keys <= cell.facts.keys()]


def wrapped(text: str, width: int, lines: int = 2) -> str:
    """A user's text for a figure: wrapped, cut short, and never read as mathematics."""
    return textwrap.fill(text, width, max_lines=lines, placeholder="…").replace("$", r"\$")


def narrowed(
    header: Sequence[str], rows: Sequence[Sequence[str]], left: int, width: int, wraps_at: int = 999
) -> list[tuple[list[str], list[list[str]]]]:
    """A table as several of about `width` characters, each with the first `left` columns.

    Those columns and the header count as at most `wraps_at` wide, where they can wrap.

    >>> narrowed(["name", "x", "y"], [["a", "1.5", "2.5"]], left=1, width=14)
    [(['name', 'x'], [['a', '1.5']]), (['name', 'y'], [['a', '2.5']])]
    """
    sizes = []
    for index, (name, *cells) in enumerate(zip(header, *rows, strict=True)):
        widest = max(map(len, cells), default=0)
        sizes.append(
            3 + max(min(len(name), wraps_at), min(widest, wraps_at) if index < left else widest)
        )
    room, parts = max(width - sum(sizes[:left]), width // 2), list[list[int]]([[]])
    for index in range(left, len(header)):
        if parts[-1] and sum(sizes[i] for i in [*parts[-1], index]) > room:
            parts.append([])
        parts[-1].append(index)
    return [
        ([header[i] for i in kept], [[row[i] for i in kept] for row in rows])
        for kept in ([*range(left), *part] for part in parts)
    ]
