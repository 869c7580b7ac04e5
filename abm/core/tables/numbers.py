"""Numbers as people and spreadsheets write them."""

import math
import re

from abm.core.fields import LARGEST

WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_SIGNS = str.maketrans("−－＋．，％￥", "--+.,%¥")  # as typeset, or typed at full width
_CURRENCY = re.compile(
    r"\s*((?:us|ca?|au?|nz|hk|mx|r|s)?\$|[€£¥₠-₿]|(?<![a-z])(?:usd|eur|gbp|jpy|chf)(?![a-z]))\s*"
)
_FORMS = {
    mark: re.compile(
        rf"(?P<sign>[+-]?)"
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<gap>[{group}\s'’])\d{{3}}(?:(?P=gap)\d{{3}})*)"
        rf"(?:[{mark}](?P<fraction>\d*))?(?:e(?P<power>[+-]?\d{{1,3}}))?\s*(?P<percent>%?)"
    )
    for mark, group in ((".", ","), (",", "."))
}


def currency_in(text: str) -> str:
    """The sign or code of the currency that a number is written with, if any."""
    return match[1].upper() if (match := _CURRENCY.search(text.lower().translate(_SIGNS))) else ""


def to_number(text: str, decimal: str) -> float:
    """The text's value given the decimal mark, or NaN if it is no finite number.

    >>> to_number("$1,234.50", "."), to_number("1.234,5", ","), to_number("2,5 %", ",")
    (1234.5, 1234.5, 0.025)
    >>> [to_number(text, ".") for text in ("2,5", "－１．５", " $-  ", "$(5.00)")]
    [nan, -1.5, 0.0, -5.0]
    """
    if len(text) < 30 and text.strip().removeprefix("-").replace(decimal, "", 1).isdecimal():
        return float(text.replace(",", "."))
    text, priced = _CURRENCY.subn("", text.strip().lower().translate(_SIGNS), count=1)
    text = "0" if priced and text == "-" else re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)
    match = _FORMS[decimal].fullmatch(text)
    if not match or not (match["whole"] or match["fraction"]):
        return WORDS.get(text, math.nan)
    whole = re.sub(r"\D", "", match["whole"])
    power = int(match["power"] or 0) - 2 * bool(match["percent"])
    value = float(f"{match['sign']}{whole}.{match['fraction'] or 0}e{power}")
    return value if abs(value) <= LARGEST else math.nan
