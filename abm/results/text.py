"""Numbers and names as they are shown to people."""

import json
import math
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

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


def varied(values: Sequence[Any]) -> str:
    """Values that may differ between cells, in a few words."""
    if not all(isinstance(value, int | float) for value in values):
        return listed([swept_value(value) for value in values], "or")
    ordered = [number(value) for value in sorted(set(values))]
    return listed(ordered, "or") if len(ordered) < 4 else f"{ordered[0]} to {ordered[-1]}"


def stated(value: Estimate, percent: bool = False, label: str = "95% interval ") -> str:
    """A mean with its interval, if it has one; or else its range.

    >>> stated(Estimate(0.25, 0.01, 0.23, 0.27, 100), percent=True)
    '25.0% (95% interval 23.0% to 27.0%)'
    """
    scaled = np.array([value.mean, value.low, value.high]) * (100 if percent else 1)
    mean, low, high = (number(each, np.ptp(scaled) / 4) + "%" * percent for each in scaled)
    if value.is_range:
        return f"between {low} and {high}"
    return mean if low == high else f"{mean} ({label}{low} to {high})"


def listed(words: Sequence[str], joint: str = "and", most: int = 4) -> str:
    """Words as a list in a sentence, without repeats.

    >>> listed(["a", "b", "a"]), listed(list("abcdef"))
    ('a and b', 'a, b, c and 3 others')
    """
    *first, last = dict.fromkeys(words)
    if len(first) >= most:
        first, last = first[: most - 1], f"{len(first) - most + 2:,} others"
    return f"{', '.join(first)} {joint} {last}" if first else last


def shorten(text: str, width: int = 60) -> str:
    """One line of at most this many characters."""
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def swept_value(value: Any) -> str:
    """A swept value in few characters; a part's table goes by its kind.

    >>> swept_value({"kind": "epsilon_greedy", "epsilon": 0.1})
    'epsilon_greedy(epsilon=0.1)'
    """
    if isinstance(value, dict):
        rest = ", ".join(f"{k}={swept_value(v)}" for k, v in value.items() if k != "kind")
        return f"{value.get('kind', '')}({rest})" if rest else str(value.get("kind", "()"))
    if isinstance(value, list):
        return f"[{', '.join(map(swept_value, value))}]"
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) else json.dumps(value)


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
