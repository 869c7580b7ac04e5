"""Measuring the memory that replications take."""

import tracemalloc
from collections.abc import Callable

_AMPLE = 2**24  # bytes that a measurement may take, unless two replications need more


def bytes_each(make: Callable[[int], object], most: int = 256) -> int:
    """The memory that ``make(replications)`` holds for each replication, arrays included.

    It is called with 1, and with a count up to `most` that is sure to fit in memory. Whatever
    it imports or compiles must be loaded by then.

    >>> import numpy as np
    >>> round(bytes_each(lambda count: (np.zeros(10**5), np.zeros((100, count)))), -1)
    800
    """
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        alone = _held(make, 1)
        count = max(2, min(most, _AMPLE // max(1, alone)))
        return max(1, (_held(make, count) - alone) // (count - 1))
    finally:
        if not was_tracing:
            tracemalloc.stop()


def _held(make: Callable[[int], object], count: int) -> int:
    before = tracemalloc.get_traced_memory()[0]
    made = make(count)
    held = tracemalloc.get_traced_memory()[0] - before
    del made
    return held
