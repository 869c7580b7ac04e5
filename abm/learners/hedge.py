"""The draw of Hedge (Freund and Schapire, 1997), for learners who see every option's payoff."""

import math

import numpy as np

from abm.core.arrays import BLOCK, Array, Keys, scratch
from abm.core.compiled import formula, kernel
from abm.core.streams import uniform

_F = np.float32
_POWERS = tuple(_F(math.log(2) ** n / math.factorial(n)) for n in range(8))
_ROUNDER = _F(1.5 * 2**23)  # adding this leaves the nearest integer in the low bits
_HOPELESS = _F(53)  # a weight that has been halved so often is lost when added to 1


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
    any chance above 1e-11 is right to five digits. Where a whole block's contests are hopeless,
    which is so for most of a long run, no draws are made. That never changes a choice.
    """
    rows, options, size = scores.shape
    exact, steepness = scores.dtype.type, _F(min(rate / math.log(2), 1e30))
    none, top = out.dtype.type(0), scratch(BLOCK, exact)
    total, luck = scratch(BLOCK, np.float32), scratch(BLOCK, np.float32)
    for row in range(rows):
        for start in range(0, size, BLOCK):
            choice, leading = out[row, start : start + BLOCK], scores[row, 0, start:]
            choice[:], block, own = 0, range(len(choice)), keys[start:]
            for option in range(1, options):
                score, label = scores[row, option, start:], out.dtype.type(option)
                position, first, close = (round * rows + row) * options + option, option == 1, False
                for r in block:
                    close |= bool(steepness * abs(_F(exact(score[r] - leading[r]))) < _HOPELESS)
                if close:
                    for r in block:
                        luck[r] = uniform(own[r], position)
                    for r in block:
                        gap = _F(exact(score[r] - leading[r]))
                        weight = _F(1) if first else total[r]
                        lower = _halved(steepness * abs(gap)) * (weight if gap > 0 else _F(1))
                        total[r] = weight = lower + (_F(1) if gap > 0 else weight)
                        upset = luck[r] * weight < lower
                        choice[r] = max(choice[r], label if upset != (gap > 0) else none)
                else:
                    for r in block:
                        choice[r] = max(choice[r], label if score[r] > leading[r] else none)
                if option + 1 < options:
                    for r in range(0 if close else len(choice)):
                        total[r] = _F(1) if first or score[r] > leading[r] else total[r]
                    for r in block:
                        top[r] = max(leading[r], score[r])
                    leading = top
