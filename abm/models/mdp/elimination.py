"""State reduction without subtraction, after Grassmann, Taksar and Heyman (1985).

A chain that is watched only on some of its states is again a chain. Its chances are sums and
products of the old ones, so each keeps its relative precision, however rare the move. Solving the
balance equations instead loses the moves between wells that are seldom left.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from abm.core.arrays import Array, Floats

_BLOCK = 128  # states that leave a dense chain together
_TINY = np.finfo(float).tiny


class Reduction(NamedTuple):
    """One step, in which the states that are marked `gone` are taken out."""

    gone: Array
    visits: Any  # (kept, gone): visits between leaving a kept state and reaching one again
    leaving: Floats  # the chance that the kept state then reached is another one
    moves: Any  # (kept, kept): which it is, if so


def moves_of(matrix: Any) -> tuple[Any, Floats]:
    """Where each state leads when it is left, and the chance that it is left."""
    moves = sparse.csr_array(matrix - sparse.diags_array(matrix.diagonal()))  # p - p is exact
    moves.eliminate_zeros()
    leaving = np.maximum(moves.sum(axis=1), _TINY)
    moves.data /= leaving.repeat(np.diff(moves.indptr))
    return moves, leaving


def reductions(moves: Any, protected: int = 0) -> Iterator[Reduction]:
    """Take out states until one is left, or only the first `protected` and those with no exit."""
    rng = np.random.default_rng(0)
    while (size := moves.shape[0]) > 1:
        free = (np.arange(size) >= protected) & (np.diff(moves.indptr) > 0)
        if not free.any():
            return
        if dense := size > 2 * _BLOCK and moves.nnz > size**2 / 20:
            gone = free & (free.cumsum() <= _BLOCK)
        else:
            gone = _unlinked(moves, free, rng)
        matrix = moves.toarray() if dense else moves
        kept, inner = matrix[~gone], matrix[gone]
        visits = kept[:, gone]
        if dense:
            visits = visits @ _visits_within(inner[:, gone], inner[:, ~gone].sum(axis=1))
        moves, leaving = moves_of(sparse.csr_array(kept[:, ~gone] + visits @ inner[:, ~gone]))
        yield Reduction(gone, visits, leaving, moves)


def _unlinked(moves: Any, free: Array, rng: np.random.Generator) -> Array:
    """Free states with fewer links than their neighbours, so that no move joins two of them."""
    source, target = moves.nonzero()
    links = np.bincount(np.hstack([source, target]), minlength=len(free))
    rank = np.where(free, links + rng.permutation(len(free)) / len(free), np.inf)
    chosen = free.copy()
    chosen[np.where(rank[source] > rank[target], source, target)] = False
    return np.asarray(chosen)


def _visits_within(moves: Floats, exits: Floats) -> Floats:
    """The visits to each state of a block, from each, before the block is left."""
    size = len(moves)
    table = np.hstack([moves, exits[:, None], np.eye(size)])
    for state, row in enumerate(table):
        row[state] = 0
        row /= row[: size + 1].sum()
        entering = table[:, state].copy()
        table[:, state] = 0
        table += np.outer(entering, row)
    return table[:, size + 1 :]


def stationary(matrix: Any) -> Floats:
    """An irreducible chain's distribution. It is NaN if a float cannot hold a deciding chance."""
    moves, leaving = moves_of(matrix)
    steps = [(s.gone, sparse.coo_array(s.visits), s.leaving) for s in reductions(moves)]
    if steps and len(steps[-1][2]) > 1:
        return np.full(len(leaving), np.nan)
    logs = np.zeros(1)  # of the visits, which may span more than a float's range
    for gone, visits, left in reversed(steps):
        kept, added = logs - np.log(left), np.full(visits.shape[1], -np.inf)
        np.logaddexp.at(added, visits.col, kept[visits.row] + np.log(visits.data + _TINY))
        logs = np.empty(len(gone))
        logs[~gone], logs[gone] = kept - kept.max(), added - kept.max()
    logs -= np.log(leaving)
    weights = np.exp(logs - logs.max())
    return np.asarray(weights / weights.sum())
