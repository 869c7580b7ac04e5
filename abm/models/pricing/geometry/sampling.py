"""Uniform points in a polytope or its projection, by hit-and-run (Smith, 1984)."""

import numpy as np

from abm.core.arrays import Floats
from abm.core.compiled import kernel
from abm.core.streams import uniform
from abm.models.pricing.geometry.simplex import minimise


@kernel
def times(left: Floats, right: Floats) -> Floats:
    """The matrix product. At these sizes BLAS would start threads, and lose more than it gains."""
    out = np.zeros((len(left), right.shape[1]))
    for i in range(len(left)):
        for k in range(len(right)):
            factor = left[i, k]
            for j in range(right.shape[1]):
                out[i, j] += factor * right[k, j]
    return out


def analytic_centre(normals: Floats, offsets: Floats, point: Floats) -> tuple[Floats, Floats]:
    """A point well inside, by damped Newton steps from any inner one, and a factor of the matrix of
    Dikin's ellipsoid there, which has roughly the polytope's shape."""
    for _ in range(60):
        rotation, triangle = np.linalg.qr(normals / (normals @ point - offsets)[:, None])
        root, slope = np.linalg.inv(triangle), rotation.sum(axis=0)
        if (decrement := np.linalg.norm(slope)) < 0.5:
            break
        point = point + root @ slope / (1 + decrement)
    return point, root


@kernel
def _chord(slack: Floats, first: Floats, second: Floats) -> tuple[float, float]:
    """How far back and forth a point may go, if a unit step adds first − second to its slack."""
    back, forth = 1e-300, 1e-300
    for k in range(len(slack)):
        rate = (first[k] - second[k]) / max(slack[k], 1e-300)
        back, forth = max(back, rate), max(forth, -rate)
    return -1 / back, 1 / forth


@kernel
def _shadow_chord(
    slack: Floats, first: Floats, second: Floats, free: Floats
) -> tuple[float, float]:
    """The same in the projection along some directions: columns 1, 2, ... of `free` are theirs."""
    offsets, cost = np.empty(len(slack)), np.zeros(free.shape[1])
    size = 1e-300
    for k in range(len(slack)):
        size = max(size, abs(first[k] - second[k]))
    for k in range(len(slack)):
        free[k, 0], offsets[k] = (first[k] - second[k]) / size, -slack[k]
    cost[0] = 1.0
    back = minimise(free, offsets, cost)[0]
    cost[0] = -1.0
    forth = -minimise(free, offsets, cost)[0]
    return (back / size, forth / size) if back < forth else (0.0, 0.0)


@kernel
def walk(
    slack: Floats, rates: Floats, free: Floats, guides: Floats, steps: int, key: np.uint64
) -> Floats:
    """Offsets from a start with this `slack`, `steps` moves apart, one for each of the guides.

    Each move is along the difference of two `guides`, points from a body of like shape, so that a
    long thin body takes no more moves than a round one. `rates` is guides × normals.
    """
    count, d = guides.shape
    points, here, draws = np.empty((count, d)), np.zeros(d), 0
    for sample in range(-count // 10, count):
        for _ in range(steps):
            draws += 3
            a = int(uniform(key, draws) * count)
            b = (a + 1 + int(uniform(key, draws + 1) * (count - 1))) % count
            if free.shape[1] > 1:
                back, forth = _shadow_chord(slack, rates[a], rates[b], free)
            else:
                back, forth = _chord(slack, rates[a], rates[b])
            step = back + (forth - back) * uniform(key, draws + 2)
            for k in range(len(slack)):
                slack[k] += step * (rates[a, k] - rates[b, k])
            for i in range(d):
                here[i] += step * (guides[a, i] - guides[b, i])
        for i in range(d):
            points[max(sample, 0), i] = here[i]
    return points
