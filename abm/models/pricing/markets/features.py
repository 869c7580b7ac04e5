"""Turning the columns of a user's table into the vectors that a seller sees."""

import numpy as np

from abm.core.arrays import Floats

MOST_CELLS = 50_000_000


def whiten(columns: Floats) -> Floats:
    """An intercept, then uncorrelated coordinates of mean 0 and variance 1 that span the columns.

    Units and repeated columns thus make no difference, and the least-squares fit to values in
    [0, 1] has |θ| ≤ 1, as sellers assume.
    """
    centred = columns - columns.mean(axis=0)
    centred /= np.abs(centred).max(axis=0)
    centred /= centred.std(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    kept = variances > 1e-10 * variances[-1]
    whitener = axes[:, kept] / np.sqrt(variances[kept])
    if kept.all():  # turn back, so that the result does not rest on the signs of eigenvectors
        whitener = whitener @ axes.T
    return np.column_stack([np.ones(len(centred)), centred @ whitener])
