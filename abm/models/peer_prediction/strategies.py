"""Pure strategies. Each is the report that it makes for each signal."""

import numpy as np

from abm.core.arrays import Array
from abm.models.peer_prediction.labels import LabelMatrix


def pure_strategies(labels: int) -> LabelMatrix:
    """All of them, as (strategy, signal).

    >>> pure_strategies(2).tolist()
    [[0, 0], [0, 1], [1, 0], [1, 1]]
    """
    return np.ascontiguousarray(np.indices([labels] * labels, np.int16).reshape(labels, -1).T)


def classify(strategies: Array) -> dict[str, Array]:
    """What kind of profile the raters play, from their strategies as (rater, signal, ...)."""
    first, labels = strategies[0], strategies.shape[1]
    unanimous = (strategies == first).all(axis=(0, 1))
    truthful = unanimous & np.all([first[label] == label for label in range(labels)], axis=0)
    every_label = np.all([(first == label).any(axis=0) for label in range(labels)], axis=0)
    return {
        "truthful": truthful,
        "permuted": unanimous & every_label & ~truthful,
        "uninformative": (strategies == strategies[:, :1]).all(axis=(0, 1)),
        "unanimous": unanimous,
    }
