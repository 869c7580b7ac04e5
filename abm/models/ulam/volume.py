"""Berlekamp's volume bound (1964), in exact integers.

`counts[i]` is the number of candidates at level i: those that i answers contradict, up to the lies
allowed. A question is a count for each level, and asks whether the number is among the first so
many of its level.
"""

import functools
import itertools
import math
import operator

Counts = tuple[int, ...]


@functools.lru_cache(maxsize=2**12)  # replications often coincide
def after(counts: Counts, question: Counts, answer: bool) -> Counts:
    """The candidates that the answer contradicts go to the end of the next level, or out."""
    rest = tuple(count - named for count, named in zip(counts, question, strict=True))
    kept, demoted = (question, rest) if answer else (rest, question)
    return tuple(map(operator.add, kept, (0, *demoted)))


def weight(counts: Counts, questions: int) -> int:
    """The pairs of a candidate and a way to place its remaining lies among so many answers.

    >>> weight((10**6, 0), 25) <= 2**25, weight((10**6, 0), 24) <= 2**24
    (True, False)
    """
    ways = itertools.accumulate(math.comb(questions, lies) for lies in range(len(counts)))
    return sum(count * each for count, each in zip(reversed(counts), ways, strict=True))


@functools.lru_cache(maxsize=2**14)
def bound(counts: Counts) -> int:
    """The least q with weight ≤ 2^q. Nobody is sure to finish in fewer questions."""
    questions = 0
    while (needed := max(weight(counts, questions) - 1, 0).bit_length()) > questions:
        questions = needed
    return questions
