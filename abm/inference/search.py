"""Bisection for the point from which a condition holds."""

import bisect
from collections.abc import Callable


def least_real(holds: Callable[[float], bool], low: float, high: float) -> float:
    """The least number above `low` at which the condition holds, or else `high`."""
    for _ in range(42):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def least_count(holds: Callable[[int], bool], most: int, start: int = 1) -> int | None:
    """The least whole number from `start` to `most` at which the condition holds, if any.

    >>> least_count(lambda n: n * n >= 1000, 100), least_count(lambda n: n * n >= 1000, 30)
    (32, None)
    """
    low = high = start
    while not holds(high):
        if high >= most:
            return None
        low, high = high + 1, min(2 * high, most)
    return bisect.bisect_left(range(high), True, low, key=holds)
