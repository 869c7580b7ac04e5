"""Whether a sample shows that a bounded mean is below 0, at any sample size and skew."""

import numpy as np

from abm.core.arrays import Array, Floats


def evidence(count: Floats, total: Floats, squares: Floats, most: Floats) -> Floats:
    """How strongly samples show that their means are below 0, if no value can exceed `most` > 0.

    It is a lower bound on the log of the wealth won by betting a fixed share on each value being
    negative (Fan, Grama and Liu, 2015), for the best share. In a large sample it is z² / 2. In a
    small one it allows for rare gains that did not turn up.
    """
    lost = np.maximum(-total, 0) / most
    spread = np.maximum(np.maximum(squares, total**2 / count) / most**2, 1e-300)
    return np.asarray(lost - spread * np.log1p(lost / spread))


def is_below(level: Floats, sums: Floats, most: Floats, bar: float) -> Array:
    """Whether each mean is surely below `level`. `sums` has rows of counts, totals and squares. A
    mean that is not gets this verdict with a chance of at most e to the −`bar`.

    Choosing the best bet afterwards wins at most 2 √(n + 1) times what a fair mixture of bets
    does (Cover and Ordentlich, 1996), so that factor is added to the bar.
    """
    count, total, squares = sums
    squares, total = squares - 2 * level * total + count * level**2, total - count * level
    room = np.maximum(most - level, 1e-6 * np.sqrt(abs(squares) / count) + 1e-100)
    shown = evidence(count, total, squares, room) > bar + np.log(2 * np.sqrt(count + 1))
    return np.asarray(shown | (most < level))
