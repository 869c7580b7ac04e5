"""Whether the reports come out right, and whether the payments rank the raters."""

import numpy as np

from abm.core.arrays import Array, Floats, zeros
from abm.core.compiled import kernel
from abm.models.peer_prediction.labels import LabelMatrix, Labels


class Marks:
    """Counts each rater's reports of the true label, and the items that the majority gets right.

    With no `labels` there is no truth, and nothing is counted.
    """

    def __init__(self, reports: LabelMatrix, truth: Labels, labels: int) -> None:
        self.reports, self.truth, self.labels = reports, truth, labels
        self.right, self.majority = zeros(reports.shape, np.int32), zeros(truth.shape)
        self._votes, self._top, self._ties, self._true = zeros((4, len(truth)), np.int16)

    @kernel
    def mark(self) -> None:
        """The commonest report counts as the majority's, and a tie is shared out."""
        if not self.labels:
            return
        reports, truth = self.reports, self.truth
        votes, top, ties, true = self._votes, self._top, self._ties, self._true
        for rater in range(len(reports)):
            for r in range(len(truth)):
                self.right[rater, r] += reports[rater, r] == truth[r]
        top[:] = -1
        for label in range(self.labels):
            votes[:] = 0
            for rater in range(len(reports)):
                for r in range(len(truth)):
                    votes[r] += reports[rater, r] == np.int16(label)
            for r in range(len(truth)):
                own, most, tied, kept = votes[r], top[r], ties[r], true[r]
                ties[r] = 1 if own > most else tied + (own == most)
                top[r], true[r] = max(own, most), own if truth[r] == label else kept
        for r in range(len(truth)):
            self.majority[r] += (true[r] == top[r]) / ties[r]


@kernel
def _count_pairs(quality: Array, paid: Array, pairs: Floats, wins: Floats) -> None:
    for i in range(len(paid)):
        for j in range(len(paid)):
            for r in range(len(pairs)):
                better = quality[i, r] > quality[j, r]
                pairs[r] += better
                wins[r] += better * ((paid[i, r] > paid[j, r]) + 0.5 * (paid[i, r] == paid[j, r]))


def concordance(quality: Array, paid: Array) -> Floats:
    """Of the pairs of raters who differ in quality, the share in which the better is paid more.

    Both are (rater, replication). Equal pay counts half, and with no such pair it is NaN.

    >>> concordance(np.array([[1], [0], [0]]), np.array([[5], [5], [2]])).tolist()
    [0.75]
    """
    pairs, wins = np.zeros((2, paid.shape[1]))
    _count_pairs(quality.astype(float), paid.astype(float), pairs, wins)
    return np.asarray(wins / np.where(pairs > 0, pairs, np.nan))
