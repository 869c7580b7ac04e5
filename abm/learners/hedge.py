"""The draw of Hedge (Freund and Schapire, 1997), for learners who see every option's payoff."""

import math

import numpy as np

from abm.core.arrays import Array, Keys
from abm.core.compiled import formula, kernel
from abm.core.streams import uniform

_F = np.float32
_POWERS = tuple(_F(math.log(2) ** n / math.factorial(n)) for n in range(8))
_ROUNDER = _F(1.5 * 2**23)  # adding this leaves the nearest integer in the low bits
_HOPELESS = _F(53)  # a weight that has been halved so often is lost when added to 1
_BLOCK = 256


@formula
def _halved(times: _F) -> _F:
    """2 to the power of −`times`, or 0 if that is hopeless."""
    shifted = _ROUNDER - times
    x = (_ROUNDER - shifted) - times
    scale = np.int32((_F(shifted).view(np.int32) + 127) << 23).view(np.float32)
    square, even, odd = x * x, _POWERS[6], _POWERS[7]
    for n in (4, 2, 0):
        even, odd = even * square + _POWERS[n], odd * square + _POWERS[n + 1]
    return scale * (even + odd * x) if times < _HOPELESS else _F(0)


@kernel
def draw_exponential(scores: Array, rate: float, keys: Keys, round: int, out: Array) -> None:
    """In each row of (row, option, replication), draw an option with weight exp(rate × score).

    Each option in turn contends with the choice so far, which has the weight of all before it.
    Weights are relative to the highest score so far, so none overflows. They are in single
    precision, which is three times as quick. The draw is for the side with the lower score, so
    even a tiny chance is right to five digits. Where a whole block's contests are hopeless, which
    is so for most of a long run, no draws are made. That never changes a choice.
    """
    rows, options, size = scores.shape
    exact, steepness = scores.dtype.type, _F(min(rate / math.log(2), 1e30))
    none = out.dtype.type(0)
    top, total, luck = np.empty(size, scores.dtype), np.empty(size, _F), np.empty(size, _F)
    for row in range(rows):
        choice, leading = out[row], scores[row, 0]
        choice[:] = 0
        for option in range(1, options):
            score, label, first = scores[row, option], out.dtype.type(option), option == 1
            position = (round * rows + row) * options + option
            for start in range(0, size, _BLOCK):
                block = range(np.uint64(start), np.uint64(min(size, start + _BLOCK)))
                close = False
                for r in block:
                    close |= bool(steepness * abs(_F(exact(score[r] - leading[r]))) < _HOPELESS)
                if close:
                    for r in block:
                        luck[r] = uniform(keys[r], position)
                    for r in block:
                        gap = _F(exact(score[r] - leading[r]))
                        weight = _F(1) if first else total[r]
                        lower = _halved(steepness * abs(gap)) * (weight if gap > 0 else _F(1))
                        total[r] = weight = lower + (_F(1) if gap > 0 else weight)
                        upset = luck[r] * weight < lower
                        choice[r] = max(choice[r], label if upset != (gap > 0) else none)
                    continue
                for r in block:
                    choice[r] = max(choice[r], label if score[r] > leading[r] else none)
                if option + 1 < options:
                    for r in block:
                        total[r] = _F(1) if first or score[r] > leading[r] else total[r]
            if option + 1 < options:
                for r in range(size):
                    top[r] = max(leading[r], score[r])
                leading = top
