"""The names that a file gives to its arms and tests. `error` makes an error about a row."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from abm.core.arrays import Array
from abm.core.errors import InputError
from abm.core.tables.marks import may_mean_no_value, same_but_for_spelling, spelling

MOST_NAMES = 100_000
RowError = Callable[[np.integer, str], InputError]
_CONTROLS = r"\b(control|ctrl)\b", "^(baseline|original|default|holdout|old)$", r"^(\w+ )?[a0]$"


def control_among(names: Sequence[str]) -> int:
    """The arm whose name is most like a control's, or else the first.

    >>> control_among(["New", "Old (control)"]), control_among(["red", "blue"])
    (1, 0)
    """
    spelt = [spelling(name) for name in names]
    return next((a for x in _CONTROLS for a, name in enumerate(spelt) if re.search(x, name)), 0)


def check_spelling(error: RowError, names: list[str], codes: Array, thing: str) -> None:
    """Refuse two names that may be one `thing`, typed in two ways."""
    if pair := same_but_for_spelling(names):
        fix = f"spell them alike if they are one {thing}, or rename one"
        cause = f"{pair[1]!r} and {pair[0]!r} differ only in case or spacing"
        raise error(np.argmax(codes == names.index(pair[1])), f"{cause}; {fix}")


def check_arms(error: RowError, names: list[str], codes: Array, observations: bool) -> None:
    """Refuse too many names, and any that would pass for one more arm where rows repeat arms."""
    if len(names) > MOST_NAMES:
        limit = f"{len(names):,} arms, above the limit of {MOST_NAMES:,}"
        raise InputError(f"this column names {limit}; is it the right one?", "arm")
    if observations or len(codes) > len(names):
        check_spelling(error, names, codes, "arm")
    for name in filter(may_mean_no_value, names if observations else ()):
        cause = f"the arm {name!r} may be a missing value"
        fix = "delete such rows, or rename it if it is an arm"
        raise error(np.argmax(codes == names.index(name)), f"{cause}; {fix}")
