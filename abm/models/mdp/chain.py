"""The long-run behaviour of a finite Markov chain.

>>> ruin = Chain([[1, 0, 0, 0], [0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [0, 0, 0, 1]])
>>> [(each.states.tolist(), each.closed, each.period) for each in ruin.classes]
[([0], True, 1), ([1, 2], False, 2), ([3], True, 1)]
>>> ruin.absorption([0, 1, 0, 0]).round(4).tolist()
[0.6667, 0.0, 0.3333]
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError
from abm.core.fields import check_sums_to_one
from abm.models.mdp import elimination


class Class(NamedTuple):
    """States that can all reach each other. None can leave a `closed` class.

    Returns to a state take a multiple of `period` steps; it is 0 if there are none.
    """

    states: Array
    closed: bool
    period: int


class Chain:
    """A chain, from a dense or sparse matrix whose rows give the next state's chances."""

    def __init__(self, matrix: Any) -> None:
        matrix = sparse.csr_array(matrix, dtype=float, copy=True)
        if matrix.shape != (matrix.shape[0],) * 2 or not (matrix.data >= 0).all():
            raise InputError("should be a square table of probabilities", "matrix")
        for state, total in enumerate(matrix.sum(axis=1)):
            check_sums_to_one(total, "matrix", state)
        matrix.eliminate_zeros()
        _, found = csgraph.connected_components(matrix, connection="strong")
        _, first = np.unique(found, return_index=True)
        self.labels = np.argsort(np.argsort(first))[found]  # numbered by their lowest states
        self.classes = _classes(matrix, self.labels, np.sort(first))
        self._matrix = matrix

    def absorption(self, start: Any) -> Floats:
        """The chance of ending in each class, from a distribution over the first state.

        The chances are NaN if they depend on one that is too small for a float.
        """
        start = np.asarray(start, float)
        closed = np.array([each.closed for each in self.classes])
        if closed.sum() == 1:
            return closed.astype(float)
        # State 0 leads to the start, and each closed class becomes one state that has no exit.
        passing, ends = ~closed[self.labels], int(closed.sum())
        place = np.where(passing, ends + passing.cumsum(), closed.cumsum()[self.labels])
        merge = sparse.csr_array((np.ones(len(place)), (np.arange(len(place)), place)))
        rows = sparse.csr_array(start[None]), sparse.csr_array((ends, len(place)))
        moves, _ = elimination.moves_of(sparse.vstack([*rows, self._matrix[passing]]) @ merge)
        for step in elimination.reductions(moves, 1 + ends):
            moves = step.moves
        chances, found = np.zeros(len(closed)), moves[[0]].toarray()[0]
        chances[closed] = math.nan if found[1 + ends :].sum() > 1e-15 else found[1 : 1 + ends]
        return chances

    def stationary(self, members: Class) -> Floats:
        """The one stationary distribution of a closed class, over its states."""
        if not members.closed:
            raise InputError("only a closed class has a stationary distribution")
        if len(members.states) == 1:
            return np.ones(1)
        return elimination.stationary(self._matrix[members.states][:, members.states])

    def long_run(self, start: Any) -> Floats:
        """The share of all time that is spent in each state, from a first state's distribution."""
        shares = np.zeros(len(self.labels))
        for members, chance in zip(self.classes, self.absorption(start), strict=True):
            if chance:
                shares[members.states] = chance * self.stationary(members)
        return shares


def _classes(matrix: Any, labels: Array, roots: Array) -> list[Class]:
    """A class's period is the greatest common divisor of its moves' departures from a tree."""
    source, target = matrix.nonzero()
    inside = labels[source] == labels[target]
    leaks = np.bincount(labels[source[~inside]], minlength=len(roots))
    source, target = source[inside], target[inside]
    within = sparse.csr_matrix((np.ones(len(source)), (source, target)), shape=matrix.shape)
    depth = csgraph.dijkstra(within, indices=roots, min_only=True).astype(np.int64)
    periods = np.zeros(len(roots), np.int64)
    np.gcd.at(periods, labels[source], depth[source] + 1 - depth[target])
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    return list(map(Class, members, (leaks == 0).tolist(), periods.tolist()))
