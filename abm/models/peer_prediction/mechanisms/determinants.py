"""The determinant mechanism's payments for a file of real labels.

A pair of raters splits the items that it shares into two random halves, and earns
det M1 · det M2. Each determinant is divided by the ways to pick m of its half's items in order. For
any number of items the product is then unbiased for (det J)², as the simulation's payment is.
"""

import math

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.compiled import kernel
from abm.models.peer_prediction.crowd import Crowd

NEIGHBOURS = 50  # on each side; a more crowded item compares each label with only so many


def least_shared(crowd: Crowd) -> int:
    """The items that a pair must share, so that each half expects the rarest label five times.

    A half that lacks a label pays 0, so with fewer the pay is too lumpy for a mean to be trusted.
    """
    return math.ceil(10 * len(crowd.labels) / int(crowd.votes.sum(axis=0).min()))


def determinant_payments(crowd: Crowd) -> tuple[Floats, Floats]:
    """For each label, its pseudo-value averaged over the peers who share enough items, and those.

    These are the jackknife's: they have the payment as their mean, and give its error as if they
    were independent payments.
    """
    rng = np.random.default_rng(0)  # neighbours on one item are so on others
    seats, turns = rng.permutation(len(crowd.rater_names)), rng.permutation(len(crowd.votes))
    order = np.lexsort((seats[crowd.raters], turns[crowd.items]))
    raters, items, labels = crowd.raters[order], crowd.items[order], crowd.labels[order]
    starts = np.append(0, np.cumsum(np.bincount(raters)))
    sums, weights = np.zeros((2, len(order)))
    rows = np.argsort(raters, kind="stable")
    _pay(raters, items, labels, rows, starts, len(crowd.names), least_shared(crowd), sums, weights)
    back = np.argsort(order)
    return (sums / np.maximum(weights, 1))[back], weights[back]


@kernel
def _pay(
    raters: Array,
    items: Array,
    labels: Array,
    rows: Array,
    starts: Array,
    size: int,
    least: int,
    sums: Floats,
    weights: Floats,
) -> None:
    """Gather each rater's pairs of rows by peer, with a counting sort, and pay each peer's."""
    shared, place = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.int64)
    peers, room = np.empty(len(starts), np.int64), np.empty((5, size, size))
    pairs = np.empty((2 * NEIGHBOURS * np.diff(starts).max(), 2), np.int32)
    for rater in range(len(starts) - 1):
        own, count = rows[starts[rater] : starts[rater + 1]], 0
        for filling in range(2 if len(own) >= least else 0):
            for row in own:
                for step in (-1, 1):
                    for other in range(row + step, row + step * (NEIGHBOURS + 1), step):
                        if not 0 <= other < len(items) or items[other] != items[row]:
                            break
                        peer = raters[other]
                        if filling:
                            pairs[place[peer], 0], pairs[place[peer], 1] = row, other
                            place[peer] += 1
                        else:
                            peers[count] = peer
                            count += shared[peer] == 0
                            shared[peer] += 1
            end = 0
            for peer in peers[: 0 if filling else count]:
                place[peer], end = end, end + shared[peer]
        for peer in peers[:count]:
            if shared[peer] >= least:
                both = pairs[place[peer] - shared[peer] : place[peer]]
                _pay_pair(both, labels, room, sums, weights)
            shared[peer] = 0


@kernel
def _pay_pair(pairs: Array, labels: Array, room: Floats, sums: Floats, weights: Floats) -> None:
    counts, cofactors, work = room[:2], room[2:4], room[4]
    size, total = room.shape[1], len(pairs)
    counts[:], cofactors[:] = 0, np.nan
    for turn in range(total):
        counts[turn % 2, labels[pairs[turn, 0]], labels[pairs[turn, 1]]] += 1
    halves, ways = ((total + 1) // 2, total // 2), 1.0
    for taken in range(size):
        ways *= (halves[0] - taken) * (halves[1] - taken)
    both = _cofactor(counts[0], -1, -1, work), _cofactor(counts[1], -1, -1, work)
    payment = both[0] * both[1] / ways
    for turn in range(total):
        half, row = turn % 2, pairs[turn, 0]
        x, y, other = labels[row], labels[pairs[turn, 1]], both[1 - turn % 2]
        weights[row] += 1
        if other:
            if np.isnan(cofactors[half, x, y]):
                cofactors[half, x, y] = _cofactor(counts[half], x, y, work)
            influence = cofactors[half, x, y] * other / ways - payment * size / halves[half]
            sums[row] += payment + total * influence * (halves[half] - 1) / (halves[half] - size)


@kernel
def _cofactor(matrix: Floats, row: int, column: int, work: Floats) -> float:
    """A cofactor of whole numbers or, for row -1, the determinant, by Bareiss's elimination."""
    size, sign, last = len(matrix), 1.0, 1.0
    for i in range(size):
        for j in range(size):
            work[i, j] = (j == column) if i == row else matrix[i, j]
    for k in range(size):
        pivot = k
        for i in range(k + 1, size):
            pivot = i if abs(work[i, k]) > abs(work[pivot, k]) else pivot
        if work[pivot, k] == 0:
            return 0.0
        for j in range(k, size if pivot != k else k):
            work[k, j], work[pivot, j] = work[pivot, j], work[k, j]
        sign = sign if pivot == k else -sign
        for i in range(k + 1, size):
            for j in range(k + 1, size):
                work[i, j] = (work[i, j] * work[k, k] - work[i, k] * work[k, j]) / last
        last = work[k, k]
    return sign * last
