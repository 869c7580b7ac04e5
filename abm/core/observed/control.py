"""Which of a test's arms is its control."""

import re
from collections.abc import Sequence

from abm.core.tables.marks import spelling

_NAMES = r"\b(control|ctrl)\b", "^(baseline|original|default|holdout|old)$", r"^(\w+ )?[a0]$"


def control_among(names: Sequence[str]) -> int:
    """The arm whose name is most like a control's, or else the first.

    >>> control_among(["New", "Old (control)"]), control_among(["red", "blue"])
    (1, 0)
    """
    spelt = [spelling(name) for name in names]
    return next((a for like in _NAMES for a, name in enumerate(spelt) if re.search(like, name)), 0)
