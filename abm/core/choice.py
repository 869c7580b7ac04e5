"""Choosing among options in every replication at once. Arrays are (option, replication)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from abm.core.arrays import BLOCK, Array, FloatMatrix, Ints, Keys, scratch
from abm.core.compiled import formula, kernel
from abm.core.streams import uniform

_U = np.uint64
_WIDTH = 64  # options whose ties one word can mark


@formula
def _count(word: np.uint64) -> int:
    """The bits that are set."""
    word -= (word >> _U(1)) & _U(0x5555555555555555)
    word = (word & _U(0x3333333333333333)) + ((word >> _U(2)) & _U(0x3333333333333333))
    word = (word + (word >> _U(4))) & _U(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * _U(0x0101010101010101)) >> _U(56))  # type: ignore[return-value]


@kernel
def _break_ties(marks: Keys, options: int, keys: Keys, position: int) -> None:
    """Keep one bit of each word, drawn uniformly. The bits below it are found by bisection."""
    rank, below = scratch(BLOCK, np.int32), scratch(BLOCK, np.uint64)
    for i in range(len(marks)):
        rank[i], below[i] = uniform(keys[i], position) * np.int32(_count(marks[i])), 0
    for power in range(math.ceil(math.log2(min(options, _WIDTH))), 0, -1):
        step = 1 << (power - 1)
        for i in range(len(marks)):
            wider = below[i] << _U(step) | _U((1 << step) - 1)
            below[i] = wider if _count(marks[i] & wider) <= rank[i] else below[i]
    for i in range(len(marks)):
        marks[i] = below[i] + _U(1)


@formula
def _mark(value: float, top: float, place: int) -> np.uint64:
    return _U(1) << _U(place) if value == top else _U(0)


def argmax(score: Callable[[Any, int, Any], float]) -> Callable[..., None]:
    """Make the loop that picks the option with the highest score, ties broken uniformly.

    ``pick(self, options, keys, position, out, stride)`` scores option a of replication r by the
    formula ``score(self, a, r)``. The leaders are marked as bits of a word. With more options than
    a word has bits, one word is kept by reservoir sampling.

    The first pass over the replications scores two options, and each later one `stride` more. That
    is a constant, 1 or 4. Four is quicker unless there are just three options.
    """

    @formula
    def pick(self: Any, options: int, keys: Keys, position: int, out: Ints, stride: int) -> None:
        tops, marks = scratch(BLOCK, np.float64), scratch(BLOCK, np.uint64)
        best, kept = scratch(BLOCK, np.float64), scratch(BLOCK, np.uint64)
        ties, final = scratch(BLOCK, np.int64), scratch(BLOCK, np.uint64)
        undefined, many = False, options > _WIDTH
        for start in range(0, len(out), BLOCK):
            first, size = _U(start), _U(min(BLOCK, len(out) - start))
            for low in range(0, options, _WIDTH):
                last = min(_WIDTH, options - low) - 1
                for i in range(size):
                    w, x = score(self, low, first + i), score(self, low + min(1, last), first + i)
                    tops[i] = top = w if w > x else x
                    marks[i] = _mark(w, top, 0) | _mark(x, top, min(1, last))
                    undefined |= (w != w) | (x != x)
                for a in range(2, last + 1, stride):
                    step = int(stride > 1)
                    b, c, d = min(a + step, last), min(a + 2 * step, last), min(a + 3 * step, last)
                    b, c, d = (b, c, d) if step else (a, a, a)  # so that `a` is scored once
                    for i in range(size):
                        w, x = score(self, low + a, first + i), score(self, low + b, first + i)
                        y, z = score(self, low + c, first + i), score(self, low + d, first + i)
                        old, mark = tops[i], marks[i]
                        tops[i] = top = max(max(max(old, w), x), max(y, z))
                        mark = (mark if old == top else _U(0)) | _mark(w, top, a)
                        marks[i] = mark | _mark(x, top, b) | _mark(y, top, c) | _mark(z, top, d)
                        undefined |= ((w != w) | (x != x)) | ((y != y) | (z != z))
                for i in range(size if many and not low else _U(0)):
                    best[i], kept[i], ties[i] = tops[i], marks[i], _count(marks[i])
                    out[first + i] = 0
                for i in range(size if low else _U(0)):
                    top, mark, held, offset = tops[i], marks[i], kept[i], out[first + i]
                    count = _count(mark) if top >= best[i] else 0
                    ties[i] = count + (0 if top > best[i] else ties[i])
                    luck = uniform(keys[first + i], position + ((low + 1) << 40))
                    take = luck * np.int32(ties[i]) < np.int32(count)
                    marks[i] = kept[i] = mark if take else held
                    out[first + i], best[i] = low if take else offset, max(top, best[i])
            tied = _U(0)
            for i in range(size):
                tied |= marks[i] & (marks[i] - _U(1))
                final[i] = marks[i]  # an array that is passed on could overlap any other
            if tied:
                _break_ties(final[:size], options, keys[start:], position)
            for i in range(size):
                offset = out[first + i]
                out[first + i] = (offset if many else 0) + _count(final[i] - _U(1))
        if undefined:
            raise ValueError("a score is NaN, as 0 / 0 is, so the options cannot be ranked")

    return pick


@formula
def _entry(values: Array, a: int, r: int) -> float:
    return np.float64(values[a, r])


_highest_entry = argmax(_entry)


@kernel
def pick_highest(values: Array, keys: Keys, position: int, out: Ints) -> None:
    """Pick the option with the highest value, ties broken uniformly."""
    _highest_entry(values, len(values), keys, position, out, 4)


@kernel
def pick_weighted(weights: FloatMatrix, keys: Keys, position: int, out: Ints) -> None:
    """Pick each option with a chance proportional to its weight."""
    options, size = weights.shape
    target, below = np.zeros(size), np.zeros(size)
    for a in range(options):
        for r in range(size):
            target[r] += weights[a, r]
    for r in range(size):
        target[r] *= uniform(keys[r], position)
        out[r] = 0
    for a in range(options - 1):
        for r in range(size):
            below[r] += weights[a, r]
            out[r] += below[r] < target[r]
