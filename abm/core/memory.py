"""Measuring the memory that replications take."""

import tracemalloc
from collections.abc import Callable

_AMPLE = 2**20  # bytes; beside so many, what is made only once is negligible


def bytes_each(make: Callable[[int], object], most: int = 256) -> int:
    """The memory that ``make(replications)`` holds for each replication, arrays included.

    It is called with a few counts, up to `most`, and no higher than a clear answer needs.

    >>> import numpy as np
    >>> round(bytes_each(lambda count: (np.zeros(10**5), np.zeros((100, count)))), -1)
    800
    """
    make(1)  # the first call may import and compile
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        alone, count, more = _held(make, 1), 1, 0
        while count == 1 or (more < _AMPLE and count < most):
            count = 2 if count == 1 else min(16 * count, most)
            more = _held(make, count) - alone
        return max(1, more // (count - 1))
    finally:
        if not was_tracing:
            tracemalloc.stop()


def _held(make: Callable[[int], object], count: int) -> int:
    before = tracemalloc.get_traced_memory()[0]
    made = make(count)
    held = tracemalloc.get_traced_memory()[0] - before
    del made
    return held
