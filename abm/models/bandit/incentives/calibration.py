"""How often a calibrated planner may follow each proposal in a round: a linear programme.

Proposals are sorted by their arm and by their cost: how far that arm's posterior mean lies behind
the best one's. The grades of cost are finest near 0. Following the most proposals then means
following the cheap ones first, which is what makes exploration spread.
"""

import math
from typing import NamedTuple

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.compiled import formula, kernel

_CAUTION = 3.0  # standard errors of a Monte Carlo estimate that are never spent
_PIVOT = 1e-11  # smaller entries of a scaled tableau are rounding
#: For each case: the arm that looks best, the one that is proposed, and the column of its means.
Cases = tuple[Array, ...]


class Grades(NamedTuple):
    """So many grades of cost, of which the last begins just below `scale` and has no end."""

    number: int
    scale: float


@formula
def grade(grades: Grades, cost: float) -> int:
    """The number of a cost's grade."""
    return int(min(grades.number * math.sqrt(cost / grades.scale), grades.number - 1))


class Gaps(NamedTuple):
    """Sums of the gap between the posterior means of a recommended arm and an alternative.

    `gains` and `squares` are those of pure exploitation, as (recommended, alternative). Following
    every proposal of arm a and grade g would take `lost[a, g]` from the gains, and add
    `added[a, g]` to their row a, with squares `added_squares[a, g]`. `wanted[a, g]` is the weight
    of those proposals that differ from exploiting.
    """

    gains: Floats
    squares: Floats
    lost: Floats
    added: Floats
    added_squares: Floats
    wanted: Floats
    grades: Grades

    @classmethod
    def empty(cls, arms: int, grades: Grades) -> "Gaps":
        """Sums of nothing."""
        kinds = arms, grades.number
        (gains, squares), (added, spread) = np.zeros((2, arms, arms)), np.zeros((2, *kinds, arms))
        lost = np.zeros((*kinds, arms, arms))
        return cls(gains, squares, lost, added, spread, np.zeros(kinds), grades)


@kernel
def add_cases(gaps: Gaps, means: Floats, offsets: Floats, cases: Cases, weights: Floats) -> None:
    """Add the gaps between the `means`, as (arm, column), for a taste with these `offsets`."""
    worth, (bests, proposals, columns) = np.empty(len(means)), cases
    for i in range(len(weights)):
        best, proposed, weight = bests[i], proposals[i], weights[i]
        if not weight:
            continue
        for a in range(len(worth)):
            worth[a] = means[a, columns[i]] + offsets[a]
        for a in range(len(worth)):
            gap = worth[best] - worth[a]
            gaps.gains[best, a] += weight * gap
            gaps.squares[best, a] += weight * gap * gap
        if best != proposed:
            g = grade(gaps.grades, max(worth[best] - worth[proposed], 0.0))
            gaps.wanted[proposed, g] += weight
            for a in range(len(worth)):
                gap = worth[proposed] - worth[a]
                gaps.lost[proposed, g, best, a] += weight * (worth[best] - worth[a])
                gaps.added[proposed, g, a] += weight * gap
                gaps.added_squares[proposed, g, a] += weight * gap * gap


@kernel
def recommended(
    chances: Floats, grades: Grades, means: Floats, best: Floats, proposed: Floats
) -> Floats:
    """Each recommendation's chance after each record, given the `chances` of following."""
    told = np.empty(means.shape)
    for r in range(means.shape[1]):
        top, rest = -math.inf, 1.0
        for a in range(len(means)):
            top = max(top, means[a, r])
        for a in range(len(means)):
            told[a, r] = proposed[a, r] * chances[a, grade(grades, top - means[a, r])]
            rest -= told[a, r]
        for a in range(len(means)):
            told[a, r] += max(rest, 0.0) * best[a, r]
    return told


def allowed_chances(gaps: Gaps, reserve: float, tie: float, width: float, exact: bool) -> Floats:
    """The chances of following, as (arm, grade), that follow the most proposals while every gain
    keeps a share `reserve` of what exploitation gives it.

    Sums over samples count for less by three standard errors. A proposal that no sample makes is
    taken to be made by three, at the greatest cost of its grade, which for the last is `width`.
    """
    caution, arms, wanted = 0.0 if exact else _CAUTION, np.arange(len(gaps.gains)), gaps.wanted
    trusted = 1 - caution * np.sqrt(gaps.squares) / np.maximum(gaps.gains, 1e-300)
    trusted, rounding = np.maximum(trusted, 0), tie * wanted[..., None]
    added = gaps.added - caution * np.sqrt(gaps.added_squares)
    added[abs(added) <= rounding] = 0
    edges = gaps.grades.scale * np.linspace(0, 1, gaps.grades.number + 1)[1:-1] ** 2
    costs = np.append(edges, width)
    unseen = (wanted == 0) * np.maximum(caution * costs, tie)
    added -= unseen[..., None] * (arms[:, None, None] != arms)
    changes = -trusted * np.where(gaps.lost > rounding[..., None], gaps.lost, 0)
    changes[arms, :, arms] += added
    slack, changes = trusted * (1 - reserve) * gaps.gains, changes.reshape(-1, *trusted.shape)
    return most_followed(slack, changes, wanted.ravel()).reshape(wanted.shape)


def most_followed(slack: Floats, changes: Floats, wanted: Floats) -> Floats:
    """The chances s that maximise wanted · s while slack + s · changes stays at least 0."""
    if (slack + changes.sum(axis=0) >= 0).all():
        return np.ones(len(wanted))
    binding = slack + np.minimum(changes, 0).sum(axis=0) < 0  # no chances could break the rest
    # Chances of rare proposals are solved for in units of their own size, which keeps the digits.
    units = np.maximum(abs(changes[:, binding]).max(axis=1), 1e-300)
    table = np.zeros((binding.sum() + len(wanted) + 1, len(wanted) + 1))
    table[:-1, :-1] = np.vstack([-changes[:, binding].T / units, np.eye(len(wanted))])
    table[:-1, -1] = np.append(slack[binding], units)
    table[-1, :-1] = -(wanted / units).clip(1e-6, 1e6)
    found = _simplex(table)[: len(wanted)] / units
    return np.where(found > 1 - 1e-9, 1, np.maximum(found, 0))


@kernel
def _simplex(table: Floats) -> Floats:
    """Maximise c · x over x ≥ 0 with A x ≤ b, by Bland's rule, and return x and then the slacks.

    `table` is [[A, b], [−c, 0]], with b ≥ 0. One of these is solved in every round, where a
    library's call would cost more than the round.
    """
    count, size = len(table) - 1, table.shape[1] - 1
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
    found = np.zeros(size + count)
    for i in range(count):
        found[basic[i]] = table[i, size]
    return found
