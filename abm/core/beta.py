"""Exact Beta draws, a whole batch at a time."""

import math

import numpy as np

from abm.core.arrays import Floats, Keys, scratch
from abm.core.compiled import kernel
from abm.core.elementary import exp, log
from abm.core.streams import uniform

_BLOCK = 512  # draws that are finished together, so that they stay in the fastest cache
_CAP = 400.0  # beyond this exponent, log(b + odds) grows exactly as the exponent does


@kernel
def _attempt(a: Floats, b: Floats, keys: Keys, used: int, out: Floats) -> None:
    """One try of algorithm BA (Cheng, 1978) for each of `out`: a draw, or -1 for a rejection.

    The loops are kept short so that the processor overlaps their iterations.
    """
    exponent, bar = scratch(_BLOCK, np.float64), scratch(_BLOCK, np.float64)
    ratio, size = scratch(_BLOCK, np.float64), len(out)
    for i in range(size):
        first = uniform(keys[i], used + 1)
        exponent[i] = first / (1 - first)
        bar[i] = 4 * first * first * uniform(keys[i], used + 2)
    for i in range(size):
        exponent[i], bar[i] = log(exponent[i]), log(bar[i])
    for i in range(size):
        total, least = a[i] + b[i], min(a[i], b[i])
        sharpness = math.sqrt((2 * a[i] * b[i] - total) / (total - 2)) if least > 1 else least
        step = exponent[i] / sharpness
        exponent[i] = min(step, _CAP)
        bar[i] += total * max(step - _CAP, 0.0) - (a[i] + sharpness) * step
    for i in range(size):
        out[i] = a[i] * exp(exponent[i])
    for i in range(size):
        inverse = 1 / (b[i] + out[i])
        out[i], ratio[i] = out[i] * inverse, (a[i] + b[i]) * inverse
    for i in range(size):
        draw = out[i]
        out[i] = draw if (a[i] + b[i]) * log(ratio[i]) >= bar[i] else -1.0


@kernel
def fill_beta(a: Floats, b: Floats, keys: Keys, out: Floats) -> None:
    """Set ``out[i]`` to a Beta(``a[i]``, ``b[i]``) draw that depends on ``keys[i]`` alone.

    All arrays are flat, and the first three are overwritten. Rejected draws are packed together
    and tried again, so that every try is vectorised.
    """
    place, tried = scratch(_BLOCK, np.uint32), scratch(_BLOCK, np.float64)
    for start in range(0, len(out), _BLOCK):
        wins, losses, key, done = a[start:], b[start:], keys[start:], out[start:]
        left, used = min(_BLOCK, len(done)), 0
        for i in range(left):
            place[i] = i
        while left:
            _attempt(wins, losses, key, used, tried[:left])
            kept = np.uint32(0)
            for i in range(left):
                done[place[i]] = tried[i]
                wins[kept], losses[kept] = wins[i], losses[i]
                key[kept], place[kept] = key[i], place[i]
                kept = np.uint32(kept + (tried[i] < 0))
            left, used = int(kept), used + 2
