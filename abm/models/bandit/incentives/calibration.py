"""How often a calibrated planner may follow each proposal in a round: a linear programme."""

from typing import NamedTuple

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.compiled import formula, kernel

_CAUTION = 3.0  # standard errors of a Monte Carlo estimate that are never spent
_PIVOT = 1e-11  # smaller entries of a scaled tableau are rounding


class Gaps(NamedTuple):
    """Sums of the gap between the posterior means of a recommended arm and an alternative.

    `gains` and `squares` are those of pure exploitation, as (recommended, alternative). Following
    every proposal of arm a would take `lost[a]` from the gains, and add `added[a]` to their row a,
    with squares `added_squares[a]`. `wanted[a]` is the weight of those that differ from exploiting.
    """

    gains: Floats
    squares: Floats
    lost: Floats
    added: Floats
    added_squares: Floats
    wanted: Floats

    @classmethod
    def empty(cls, arms: int) -> "Gaps":
        """Sums of nothing."""
        gains, squares, added, added_squares = np.zeros((4, arms, arms))
        return cls(gains, squares, np.zeros((arms,) * 3), added, added_squares, np.zeros(arms))


@formula
def _add(gaps: Gaps, worth: Floats, best: int, proposed: int, weight: float) -> None:
    for a in range(len(worth)):
        gap = worth[best] - worth[a]
        gaps.gains[best, a] += weight * gap
        gaps.squares[best, a] += weight * gap * gap
    if best != proposed:
        gaps.wanted[proposed] += weight
        for a in range(len(worth)):
            gap = worth[proposed] - worth[a]
            gaps.lost[proposed, best, a] += weight * (worth[best] - worth[a])
            gaps.added[proposed, a] += weight * gap
            gaps.added_squares[proposed, a] += weight * gap * gap


@kernel
def add_samples(
    gaps: Gaps, means: Floats, best: Ints, proposed: Ints, tastes: Ints, taste: int, offsets: Floats
) -> None:
    """Add the samples of one taste, each with the arm that looks `best` and the one `proposed`."""
    worth = np.empty(len(means))
    for r in range(len(best)):
        if tastes[r] == taste:
            for a in range(len(means)):
                worth[a] = means[a, r] + offsets[a]
            _add(gaps, worth, best[r], proposed[r], 1.0)


@kernel
def add_records(gaps: Gaps, means: Floats, weights: Floats, best: Floats, proposed: Floats) -> None:
    """Add records, each with its chances of those two arms, as (arm, record)."""
    worth = np.empty(len(means))
    for r in range(len(weights)):
        for a in range(len(means)):
            worth[a] = means[a, r]
        for one in range(len(means)):
            for other in range(len(means) if best[one, r] else 0):
                if proposed[other, r]:
                    _add(gaps, worth, one, other, weights[r] * best[one, r] * proposed[other, r])


def allowed_chances(gaps: Gaps, reserve: float, tie: float, width: float, exact: bool) -> Floats:
    """The chances of following each arm's proposals that follow the most, while every gain keeps a
    share `reserve` of what exploitation gives it.

    Sums over samples count for less by three standard errors, and an arm that no sample proposes
    is taken to have been proposed by three, each at the greatest loss, `width`.
    """
    caution, arms = 0.0 if exact else _CAUTION, np.arange(len(gaps.wanted))
    trusted = 1 - caution * np.sqrt(gaps.squares) / np.maximum(gaps.gains, 1e-300)
    trusted = np.maximum(trusted, 0)
    added = gaps.added - caution * np.sqrt(gaps.added_squares)
    added[abs(added) <= tie * gaps.wanted[:, None]] = 0
    added -= max(caution * width, tie) * (gaps.wanted == 0)[:, None] * (arms[:, None] != arms)
    changes = -trusted * np.where(gaps.lost > tie * gaps.wanted[:, None, None], gaps.lost, 0)
    changes[arms, arms] += added
    return most_followed(trusted * (1 - reserve) * gaps.gains, changes, gaps.wanted)


def most_followed(slack: Floats, changes: Floats, wanted: Floats) -> Floats:
    """The chances s that maximise wanted · s while slack + s · changes stays at least 0."""
    if (slack + changes.sum(axis=0) >= 0).all():
        return np.ones(len(wanted))
    binding = slack + np.minimum(changes, 0).sum(axis=0) < 0  # no chances could break the rest
    size = abs(changes[:, binding]).max(axis=0)
    rows = np.vstack([(-changes[:, binding] / size).T, np.eye(len(wanted))])
    limits = np.append(slack[binding] / size, np.ones(len(wanted)))
    worth = np.maximum(wanted / max(wanted.max(), 1e-300), 1e-9)
    return np.asarray(_simplex(worth, rows, limits).clip(0, 1))


@kernel
def _simplex(worth: Floats, rows: Floats, limits: Floats) -> Floats:
    """Maximise worth · x over x ≥ 0 with rows x ≤ limits, which x = 0 meets, by Bland's rule.

    One of these is solved in every round, where a library's call would cost more than the round.
    """
    count, size = rows.shape
    table = np.zeros((count + 1, size + 1))
    for j in range(size):
        table[count, j] = -worth[j]
    for i in range(count):
        table[i, size] = limits[i]
        for j in range(size):
            table[i, j] = rows[i, j]
    outside, basic = np.arange(size), np.arange(size, size + count)
    while True:
        column, row, least = -1, -1, np.inf
        for j in range(size):
            if table[count, j] < -_PIVOT and (column < 0 or outside[j] < outside[column]):
                column = j
        for i in range(count if column >= 0 else 0):
            if table[i, column] > _PIVOT:
                ratio = max(table[i, size], 0.0) / table[i, column]
                if ratio < least or (ratio == least and basic[i] < basic[row]):
                    row, least = i, ratio
        if row < 0:
            break
        pivot, table[row, column] = table[row, column], 1.0
        for j in range(size + 1):
            table[row, j] /= pivot
        for i in range(count + 1):
            if i != row:
                factor, table[i, column] = table[i, column], 0.0
                for j in range(size + 1):
                    table[i, j] -= factor * table[row, j]
        outside[column], basic[row] = basic[row], outside[column]
    found = np.zeros(size)
    for i in range(count):
        if basic[i] < size:
            found[basic[i]] = table[i, size]
    return found
