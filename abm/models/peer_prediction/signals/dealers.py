"""Two ways to deal signals of which every pair has the same joint distribution."""

import numpy as np

from abm.core.alias import AliasTable
from abm.core.arrays import Array, Floats, Keys, scratch
from abm.core.compiled import kernel
from abm.core.streams import bits, uniform
from abm.models.peer_prediction.labels import MOST_LABELS, LabelMatrix, Labels

_SHIFT = 5  # bits that hold a label


class PairDealer:
    """Draws a cell of the joint, for two raters."""

    def __init__(self, joint: Floats) -> None:
        rows, columns = np.nonzero(joint)
        cells = rows << _SHIFT | columns
        self.cells = AliasTable(np.array([0, len(cells)]), joint[rows, columns], cells)

    @kernel
    def deal(self, keys: Keys, round: int, out: LabelMatrix, truth: Labels) -> None:
        """As `Signals.deal`."""
        first, second = out[0], out[1]
        self.cells.draw(None, keys, round, second)
        for r in range(len(keys)):
            first[r] = second[r] >> _SHIFT
        for r in range(len(keys)):
            second[r] &= (1 << _SHIFT) - 1


class ItemDealer:
    """Draws an item by its weight, and then its `votes` without replacement."""

    def __init__(self, votes: Array, truths: Array, weights: Floats) -> None:
        kinds, which = np.unique(np.column_stack([truths, votes]), return_inverse=True, axis=0)
        self.truths, self.votes = kinds[:, 0].copy(), kinds[:, 1:].copy()
        self.table = AliasTable.of_rows(np.bincount(which.ravel(), weights)[None].astype(float))

    @kernel
    def deal(self, keys: Keys, round: int, out: LabelMatrix, truth: Labels) -> None:
        """As `Signals.deal`."""
        left = scratch(MOST_LABELS, np.int64)
        for r in range(len(keys)):
            item, key = self.table.sample(0, keys[r], 2 * round), bits(keys[r], 2 * round + 1)
            truth[r], total = self.truths[item], 0
            for label in range(self.votes.shape[1]):
                left[label] = self.votes[item, label]
                total += left[label]
            for rater in range(len(out)):
                place, label = int(uniform(key, rater + 1) * (total - rater)), 0
                for lower in range(self.votes.shape[1] - 1):
                    place -= left[lower]
                    label += place >= 0
                left[label] -= 1
                out[rater, r] = label


Dealer = PairDealer | ItemDealer
