"""Tiny linear programs. A seller solves two in every round, and a call to HiGHS takes a thousand
times as long as the arithmetic."""

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.compiled import kernel

SLACK = 1e-12  # a constraint counts as met if it is broken by no more than this
_BOX = 64.0  # every set lies well inside the cube of this half-width


@kernel
def inner(left: Floats, right: Floats) -> float:
    """The inner product of two vectors."""
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel
def _most_broken(
    columns: Floats, offsets: Floats, point: Floats, gaps: Floats
) -> tuple[int, float]:
    for k in range(len(gaps)):
        gaps[k] = offsets[k]
    for i in range(len(point)):
        coordinate = point[i]
        for k in range(len(gaps)):
            gaps[k] -= columns[i, k] * coordinate
    row, worst = -1, SLACK
    for k in range(len(gaps)):
        if gaps[k] > worst:
            row, worst = k, gaps[k]
    return row, worst


@kernel
def minimise(normals: Floats, offsets: Floats, cost: Floats) -> tuple[float, Floats, Array]:
    """The least ⟨cost, z⟩ with normals z ≥ offsets, that z, and the rows that hold it in place.

    This is the dual simplex method from a corner of a large cube, so the value is a lower bound at
    every step. It is infinite if no z is feasible.
    """
    d = len(cost)
    point, weights, slopes = np.empty(d), np.empty(d), np.empty(d)
    edges, basis = np.zeros((d, d)), np.empty(d, np.int64)
    columns, gaps = np.empty((d, len(offsets))), np.empty(len(offsets))
    for k in range(len(offsets)):  # transposed, so that the search for a broken row vectorises
        for j in range(d):
            columns[j, k] = normals[k, j]
    nudge = 1e-13 * inner(cost, cost) ** 0.5  # breaks ties, among which the method could cycle
    for j in range(d):
        edges[j, j] = 1.0 if cost[j] >= 0 else -1.0
        point[j], basis[j] = -_BOX * edges[j, j], -1
        weights[j] = abs(cost[j]) + nudge * (1 + (j * 0.618034) % 1)
    for _ in range(100 * (d + len(offsets))):
        row, gap = _most_broken(columns, offsets, point, gaps)
        if row < 0:
            break
        steepest = 0.0
        for j in range(d):
            slopes[j] = inner(normals[row], edges[j])
            steepest = max(steepest, abs(slopes[j]))
        leaving, least = -1, np.inf
        for j in range(d):
            if slopes[j] > 1e-11 * steepest and weights[j] / slopes[j] < least:
                leaving, least = j, weights[j] / slopes[j]
        if leaving < 0:
            return np.inf, point, basis
        for i in range(d):
            edges[leaving, i] /= slopes[leaving]
            point[i] += gap * edges[leaving, i]
        for j in range(d):
            if j != leaving:
                weights[j] = max(weights[j] - least * slopes[j], 0.0)
                for i in range(d):
                    edges[j, i] -= slopes[j] * edges[leaving, i]
        weights[leaving], basis[leaving] = least, row
    return inner(cost, point), point, basis
