"""Logarithm, exponential and sine for kernels, and the repair of ties that rounding has broken.

A call to the C library stops a loop from vectorising. The three are series in plain arithmetic,
accurate to a few units in the last place, and the same in every lane of a vector.
"""

import math

import numpy as np

from abm.core.compiled import formula

_DENOMINATOR = 9 * 7 * 11 * 13 * 1e6  # a multiple of that of most fractions that people write
_LN2 = math.log(2)
_LN2_HIGH = math.floor(_LN2 * 2**32) / 2**32  # few bits, so that a multiple of it is exact
_LN2_LOW = 1.9082149292705877e-10  # ln 2 - _LN2_HIGH
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ROUNDER = 1.5 * 2**52  # adding this leaves the nearest integer in the low bits

_ATANH = tuple(2 / (2 * n + 1) for n in range(10))
_EXP = tuple(1 / math.factorial(n) for n in range(14))
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(12))


@formula
def _series(terms: tuple[float, ...], x: float) -> float:
    """A polynomial with an even number of terms, as two chains that run side by side."""
    square, even, odd = x * x, terms[-2], terms[-1]
    for n in range(len(terms) - 4, -1, -2):
        even, odd = even * square + terms[n], odd * square + terms[n + 1]
    return even + odd * x


@formula
def log(x: float) -> float:
    """ln x for a finite x of at least 2.3e-308. At 0 it is about -709, so 0 * log(0) is 0."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (power << 52)).view(np.float64)  # in [sqrt(1/2), sqrt(2))
    ratio = (mantissa - 1) / (mantissa + 1)
    return float(power * _LN2 + ratio * _series(_ATANH, ratio * ratio))


@formula
def exp(x: float) -> float:
    """e to the x, with x first clipped to [-708, 709]: the result is never 0 or infinite."""
    x = min(max(x, -708.0), 709.0)
    shifted = x * (1 / _LN2) + _ROUNDER
    power = shifted - _ROUNDER
    scale = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return float(scale * _series(_EXP, x - power * _LN2_HIGH - power * _LN2_LOW))


@formula
def sine(x: float) -> float:
    """sin x for x in [-pi/2, pi/2]."""
    return x * _series(_SINE, x * x)


@formula
def snapped(x: float, size: float) -> float:
    """The short decimal or fraction that x is but for rounding in terms of this size, or else x."""
    near = np.rint(x * _DENOMINATOR) / _DENOMINATOR
    return float(near if abs(near - x) <= 4e-15 * max(abs(size), abs(x)) else x)
