"""The names that a file gives to its arms and tests."""

from typing import TYPE_CHECKING

import numpy as np

from abm.core.arrays import Array
from abm.core.errors import InputError
from abm.core.tables.marks import may_mean_no_value, same_but_for_spelling
from abm.core.tables.table import Table

if TYPE_CHECKING:
    from abm.core.observed.rows import Rows

MOST_NAMES = 100_000


def check_spelling(table: "Table | Rows", names: list[str], codes: Array, thing: str) -> None:
    """Refuse two names that may be one `thing`, typed in two ways."""
    if pair := same_but_for_spelling(names):
        row = int(np.argmax(codes == names.index(pair[1])))
        fix = f"spell them alike if they are one {thing}, or rename one"
        cause = f"{pair[1]!r} and {pair[0]!r} differ only in case or spacing"
        raise table.error(row, f"{cause}; {fix}")


def check_gaps(table: "Table | Rows", names: list[str], codes: Array) -> None:
    """Refuse a mark for a missing value, which would pass for one more arm."""
    for name in filter(may_mean_no_value, names):
        row = int(np.argmax(codes == names.index(name)))
        fix = "delete such rows, or rename it if it is an arm"
        raise table.error(row, f"the arm {name!r} may be a missing value; {fix}")


def check_count(names: list[str]) -> None:
    """Refuse a column with too many names to be that of the arms."""
    if len(names) > MOST_NAMES:
        limit = f"{len(names):,} arms, above the limit of {MOST_NAMES:,}"
        raise InputError(f"this column names {limit}; is it the right one?", "arm")
