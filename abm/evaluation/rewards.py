"""The model of the rewards that a doubly robust estimate starts from."""

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.observed.rows import members_of
from abm.evaluation.log import Log

FOLDS = 5
_PRIOR_ROWS = 10.0  # the ridge: an arm starts with this many rows that say it is like all the arms


class RewardModel:
    """A ridge regression on the features for each arm, shrunk towards one for all the arms.

    Without features it predicts each arm's mean. It is cross-fitted: a row is predicted from the
    other folds, since a model that had seen its visitor would hide part of its error.
    """

    def __init__(self, log: Log) -> None:
        rows, arms = len(log.arms), len(log.names)
        self._contexts = x = np.ones((rows, 1)) if log.contexts is None else log.contexts
        units = np.arange(rows) if log.visitors.codes is None else log.visitors.codes
        self._fold = (np.random.default_rng(log.seed).permutation(units.max() + 1) % FOLDS)[units]
        groups, ridge = self._fold * arms + log.arms, _PRIOR_ROWS * np.eye(x.shape[1])
        sums = np.zeros((FOLDS * arms, x.shape[1], x.shape[1] + 1))
        for group, own in enumerate(members_of(groups)):
            sums[group] = x[own].T @ np.column_stack([x[own], log.rewards[own]])
        sums = sums.reshape(FOLDS, arms, *sums.shape[1:])
        squares, products = np.split(sums.sum(axis=0) - sums, [-1], axis=-1)
        common = np.linalg.solve(squares.sum(axis=1) + 1e-6 * ridge, products.sum(axis=1))
        self._weights = np.linalg.solve(squares + ridge, products + ridge @ common[:, None])[..., 0]

    def of_arms(self, arms: Array) -> Floats:
        """Each row's predicted reward, had it been given its entry of `arms`."""
        return np.asarray((self._weights[self._fold, arms] * self._contexts).sum(axis=1))

    def of_split(self, chances: Floats) -> Floats:
        """Each row's predicted reward, had its arm been drawn with these chances."""
        return np.asarray(((chances @ self._weights)[self._fold] * self._contexts).sum(axis=1))
