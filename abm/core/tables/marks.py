"""A cell as people type it: other spellings of a name, marks for a missing value, and numbers."""

import math
import re
import unicodedata
from decimal import Decimal
from typing import Any

from abm.core.fields import LARGEST

_NO_VALUE = {"na", "n/a", "n.a.", "<na>", "nan", "null", "\\n", "?", "-", "--", "–", "—", "."}
_NO_VALUE |= {"#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!"}
WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_SIGNS = str.maketrans("−－＋．，％￥", "--+.,%¥")  # as typeset, or typed at full width
_CURRENCY = re.compile(
    r"\s*((?:us|ca?|au?|nz|hk|mx|r|s)?\$|[€£¥₠-₿]|(?<![a-z])(?:usd|eur|gbp|jpy|chf)(?![a-z]))\s*"
)
_WHOLE = r"\d*|[1-9]\d{0,2}(?P<gap>[,\s'’])\d{3}((?P=gap)\d{3})*"
_NUMBER = re.compile(rf"[+-]?(?=\.?\d)({_WHOLE})(\.\d*)?(e[+-]?\d{{1,3}})?\s*%?")


def tidy(text: str) -> str:
    """The text without what nobody sees: padding, kinds of space, codings of accents."""
    text = unicodedata.normalize("NFKC" if text.strip().isdecimal() else "NFC", text)
    return " ".join(re.sub("[\0\u200b\ufeff]", "", text).split())


def spelling(text: str) -> str:
    """A name without what varies between typists: case, width, underscores and a full stop."""
    return tidy(unicodedata.normalize("NFKC", tidy(text)).replace("_", " ").rstrip(".")).casefold()


def may_mean_no_value(text: str) -> bool:
    """Whether this is what a person, spreadsheet or statistics program writes for a gap."""
    return tidy(text).casefold() in _NO_VALUE


def same_but_for_spelling(labels: list[str]) -> tuple[str, str] | None:
    """Two labels that differ only in how they were typed, if there are any."""
    first = {spelling(label): label for label in reversed(labels)}
    return next(((first[spelling(x)], x) for x in labels if first[spelling(x)] != x), None)


def currency_in(text: str) -> str:
    """The sign or code of the currency that a number is written with, if any."""
    return match[1].upper() if (match := _CURRENCY.search(text.lower().translate(_SIGNS))) else ""


def to_number(cell: Any, decimal: str) -> float:
    """The cell's value, or NaN if it is no finite number. The decimal mark bears only on text.

    >>> to_number("$1,234.50", "."), to_number("1.234,5", ","), to_number("2,5 %", ",")
    (1234.5, 1234.5, 0.025)
    >>> [to_number(text, ".") for text in ("2,5", "－１．５", " $-  ", "$(5.00)")]
    [nan, -1.5, 0.0, -5.0]
    """
    if hasattr(cell, "__float__"):
        return float(cell) if abs(cell) <= LARGEST else math.nan
    text = str(cell).strip()
    if len(text) < 30 and text.removeprefix("-").replace(decimal, "", 1).isdecimal():
        return float(text.replace(",", "."))
    text, priced = _CURRENCY.subn("", text.lower().translate(_SIGNS), count=1)
    text = "0" if priced and text == "-" else re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)
    text = text if decimal == "." else text.translate(str.maketrans(".,", ",."))
    if not _NUMBER.fullmatch(text):
        return WORDS.get(text, math.nan)
    value = float(Decimal(re.sub(r"[,\s'’%]", "", text)) / (100 if "%" in text else 1))
    return value if abs(value) <= LARGEST else math.nan


def as_text(cell: Any) -> str:
    """What a cell reads as. A stored whole number has no decimals, and a duration no "0 days"."""
    cell = cell.to_pytimedelta() if hasattr(cell, "to_pytimedelta") else cell
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
