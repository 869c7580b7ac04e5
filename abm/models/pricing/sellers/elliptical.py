"""The state that an ellipsoid and a Gaussian belief share: a centre, and a factor F of the matrix.

Keeping F in place of F F' keeps the matrix positive definite however thin it becomes.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from abm.core.arrays import Array, FloatMatrix, Floats
from abm.core.compiled import formula, kernel
from abm.core.streams import Streams
from abm.models.pricing.sellers.base import CIRCLE, SellerRule
from abm.models.pricing.vectors import dot, scale


@formula
def parts(state: Floats, d: int) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats]:
    """Views of the centre, the axis, F's entries, the mean, the spread and the rule's own rows."""
    end = d * (d + 2)
    return (
        state[:d],
        state[d : 2 * d],
        state[2 * d : end],
        state[end],
        state[end + 1],
        state[end + 2 :],
    )


@kernel
def look(state: Floats, features: Floats) -> None:
    """Find what is known of this item's value: it is the mean ± the spread. The axis is F'x."""
    d = len(features)
    centre, axis, entries, mean, spread, _ = parts(state, d)
    dot(features, centre, mean)
    for j in range(d):
        dot(entries[j * d : (j + 1) * d], features, axis[j])
    dot(axis, axis, spread)
    for r in range(len(spread)):
        spread[r] = math.sqrt(spread[r])


@kernel
def aim(entries: Floats, spread: Floats, axis: Floats) -> Floats:
    """Scale `axis` to length 1. F times it is the reach: the step that adds one spread."""
    d, size = axis.shape
    factor, reach, work = entries.reshape(d, d, size), np.empty((d, size)), np.empty(size)
    for r in range(len(spread)):
        work[r] = 1 / max(spread[r], 1e-150)
    scale(axis, work)
    for i in range(len(factor)):
        for r in range(len(spread)):
            reach[i, r] = factor[0, i, r] * axis[0, r]
        for j in range(1, len(factor)):
            for r in range(len(spread)):
                reach[i, r] += factor[j, i, r] * axis[j, r]
    return reach


@kernel
def reshape(centre: Floats, entries: Floats, axis: Floats, reach: Floats, change: Floats) -> None:
    """Apply the rows of `change`: move by so many reaches, then scale along and across the axis."""
    move, along, across = change[0], change[1], change[2]
    factor = entries.reshape(len(axis), len(axis), len(move))
    for i in range(len(factor)):
        for r in range(len(move)):
            centre[i, r] += move[r] * reach[i, r]
        for r in range(len(move)):
            reach[i, r] *= along[r] - across[r]
        for j in range(len(factor)):
            for r in range(len(move)):
                factor[j, i, r] = across[r] * factor[j, i, r] + reach[i, r] * axis[j, r]


class EllipticalRule(SellerRule):
    """The `state` is one array of (row, replication), which `parts` divides.

    `factor` is F as (column, row, replication).
    """

    has_shape = True
    #: How many spreads the drawn outline lies from the centre: 95% of a Gaussian's mass.
    outline_radius = math.sqrt(-2 * math.log(0.05))

    def begin(self, streams: Streams, centre: Sequence[float], radius: float, rows: int) -> None:
        """Start from a ball, with so many rows of the rule's `own`."""
        self.d = d = len(centre)
        self.state = np.zeros((d * (d + 2) + 2 + rows, len(streams)))
        self.centre, _, entries, self.mean, self.spread, self.own = parts(self.state, d)
        self.factor = entries.reshape(d, d, -1)
        self.centre.T[:], self.factor.T[:] = centre, radius * np.eye(d)

    @kernel
    def learn(self, state: FloatMatrix) -> None:
        """Update these columns of the state. No bit of one that has nothing to learn may change."""

    @kernel
    def update(self, chosen: Floats, count: int) -> None:
        """Learn in the `count` replications where `chosen` is not 0.

        Once a seller has learnt θ those are few, and it pays to pack them together.
        """
        state = self.state
        if 5 * count > len(chosen):
            self.learn(state)
        elif count:
            few, packed = np.nonzero(chosen)[0], np.empty((len(state), count))
            for row in range(len(state)):
                for k in range(count):
                    packed[row, k] = state[row, few[k]]
            self.learn(packed)
            for row in range(len(state)):
                for k in range(count):
                    state[row, few[k]] = packed[row, k]

    def shape(self) -> Floats:
        columns = self.factor.transpose(0, 2, 1)
        return np.asarray(sum(column[:, :, None] * column[:, None, :] for column in columns))

    def trace(self, count: int) -> Mapping[str, Array]:
        centre, (first, second) = self.centre[:, :count], self.factor[..., :count]
        rim = CIRCLE[:, :1, None] * first + CIRCLE[:, 1:, None] * second
        return {"estimate": centre, "outline": centre + self.outline_radius * rim}
