"""Text as people type it: other spellings of a name, and marks for a missing value."""

import re
import unicodedata
from collections.abc import Sequence

_NO_VALUE = {"na", "n/a", "n.a.", "<na>", "nan", "null", "\\n", "?", "-", "--", "–", "—", "."}
_NO_VALUE |= {"#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!"}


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


def same_but_for_spelling(labels: Sequence[str]) -> tuple[str, str] | None:
    """Two labels that differ only in how they were typed, if there are any."""
    seen: dict[str, str] = {}
    pairs = ((seen.setdefault(spelling(label), label), label) for label in labels)
    return next((pair for pair in pairs if pair[0] != pair[1]), None)
