"""Bisection for the point from which a condition holds."""

from collections.abc import Callable


def least_real(holds: Callable[[float], bool], low: float, high: float) -> float:
    """The least number above `low` at which the condition holds, or else `high`."""
    for _ in range(42):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def least_count(
    holds: Callable[[int], bool], most: int, guess: int = 1, within: float = 0.0
) -> int | None:
    """The least whole number from 1 to `most` at which the condition holds, if any.

    Steps away from the `guess` double until they pass it. It may be too high by a share `within`.

    >>> [least_count(lambda n: n * n >= 1000, *x) for x in [(100, 1), (100, 99), (30, 1)]]
    [32, 32, None]
    """
    low, high, step = 0, most + 1, 1 + guess // 32
    while high - low > max(low * within, 1) or high > most > low:
        low, high = (low, guess) if holds(guess) else (guess, high)
        middle = (low + high) // 2
        guess = max(high - step, middle) if guess == high else min(low + step, middle)
        step *= 2
    return high if high <= most else None
