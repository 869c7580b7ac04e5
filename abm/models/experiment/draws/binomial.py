"""Binomial draws, a whole batch at a time."""

import math

import numpy as np

from abm.core.arrays import Floats, Keys
from abm.core.compiled import formula, kernel
from abm.core.elementary import log
from abm.core.streams import bits, uniform

_BLOCK = 512  # draws that are finished together, so that they stay in the fastest cache
_TRIES = 128  # positions of the stream that one draw may use
_FEW = 10.0  # BTRS needs a mean of at least this


@formula
def _two_uniforms(key: np.uint64, position: int) -> tuple[float, float]:
    """The halves of one output, as draws on (−1/2, 1/2) and (0, 1)."""
    both = bits(key, position)
    first, second = float(np.int32(both)), float(np.int32(both >> np.uint64(32)))
    return (first + 0.5) * 2.0**-32, (second + 0.5) * 2.0**-32 + 0.5


@formula
def _propose(n: float, p: float, u: float) -> tuple[float, float, float, float]:
    """The candidate of Hörmann's (1993) BTRS, the standard deviation, and his a and b."""
    sd = math.sqrt(n * p * (1 - p))
    b = 1.15 + 2.53 * sd
    a = 0.0248 * b + 0.01 * p - 0.0873
    return np.floor((2 * a / (0.5 - abs(u)) + b) * u + n * p + 0.5), sd, a, b


@formula
def _stirling_error(x: float) -> float:
    """ln Γ(x) less Stirling's formula, to 3e-4 at x = 1 and 1e-7 from x = 4."""
    inverse = 1 / x
    return (1 / 12 - (1 / 360 - inverse * inverse * (1 / 1260)) * inverse * inverse) * inverse


@kernel
def _attempt(n: Floats, p: Floats, keys: Keys, position: int, scratch: Floats, out: Floats) -> None:
    """One try of BTRS for each of `out`: a draw, or -1 for a rejection.

    The loops are kept short so that the processor overlaps their iterations.
    """
    slack, mode, size = scratch[0], scratch[1], len(out)
    for i in range(size):
        u, v = _two_uniforms(keys[i], position)
        out[i], sd, a, b = _propose(n[i], p[i], u)
        edge = (0.5 - abs(u)) ** 2
        slack[i] = (a + b * edge) * b / (v * (2.83 * b + 5.1) * sd * edge)
    for i in range(size):
        slack[i], mode[i] = log(slack[i]), np.floor((n[i] + 1) * p[i])
    for i in range(size):
        m = mode[i]
        slack[i] += (m + 0.5) * log((m + 1) * (1 - p[i]) / (p[i] * (n[i] - m + 1)))
    for i in range(size):
        slack[i] += (n[i] + 1) * log((n[i] - mode[i] + 1) / (n[i] - out[i] + 1))
    for i in range(size):
        k = out[i]
        slack[i] += (k + 0.5) * log(p[i] * (n[i] - k + 1) / ((1 - p[i]) * (k + 1)))
    for i in range(size):
        k, m = out[i], mode[i]
        error = _stirling_error(m + 1) + _stirling_error(n[i] - m + 1)
        error -= _stirling_error(k + 1) + _stirling_error(n[i] - k + 1)
        out[i] = k if (k >= 0) & (k <= n[i]) & (slack[i] + error >= 0) else -1.0


@formula
def _invert(n: float, p: float, level: float) -> float:
    """A draw with a small mean, by adding up the chances from 0."""
    k, chance, odds = 0.0, math.exp(n * math.log1p(-p)), p / (1 - p)
    while level > chance > 1e-18 and k < n:
        level -= chance
        chance *= odds * (n - k) / (k + 1)
        k += 1
    return k


@kernel
def fill_binomial(trials: Floats, chances: Floats, keys: Keys, position: int, out: Floats) -> None:
    """Set each of `out` to a binomial draw that depends on its key and `position` alone.

    All arrays are flat. Most draws pass a quick test. The rest are packed together and tried in
    full, again and again, so that every try is vectorised.
    """
    place, packed = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint64)
    n, p, tried = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    scratch, first = np.empty((2, _BLOCK)), position * _TRIES
    for start in range(0, len(out), _BLOCK):
        count, chance, key, done = trials[start:], chances[start:], keys[start:], out[start:]
        size = min(_BLOCK, len(done))
        for i in range(size):
            rarer = min(chance[i], 1 - chance[i])
            u, v = _two_uniforms(key[i], first)
            k, _, _, b = _propose(count[i], rarer, u)
            sure = (abs(u) <= 0.43) & (v * b <= 0.92 * b - 4.2) & (count[i] * rarer >= _FEW)
            done[i] = k if sure else -1.0 if count[i] * rarer > 0 else 0.0
        unsure, left = np.uint32(0), np.uint32(0)
        for i in range(size):
            place[unsure] = i
            unsure = np.uint32(unsure + (done[i] < 0))
        for j in range(unsure):
            at = place[j]
            rarer = min(chance[at], 1 - chance[at])
            if count[at] * rarer < _FEW:
                done[at] = _invert(count[at], rarer, uniform(key[at], first))
            else:
                n[left], p[left], packed[left], place[left] = count[at], rarer, key[at], at
                left = np.uint32(left + 1)
        used = 0
        while left:
            _attempt(n, p, packed, first + used, scratch, tried[:left])
            kept = np.uint32(0)
            for j in range(left):
                done[place[j]] = tried[j]
                n[kept], p[kept], packed[kept], place[kept] = n[j], p[j], packed[j], place[j]
                kept = np.uint32(kept + (tried[j] < 0))
            left, used = kept, used + 1
        for i in range(size):
            drawn, rest = done[i], count[i] - done[i]
            done[i] = rest if chance[i] > 0.5 else drawn
