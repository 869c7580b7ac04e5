"""The determinant mutual information mechanism, from Kong, "Dominantly truthful multi-task peer
prediction with a constant number of tasks" (2020)."""

import math

import numpy as np

from abm.core.arrays import Floats, copy_into
from abm.core.compiled import kernel
from abm.core.streams import Streams
from abm.models.peer_prediction.crowd import Crowd
from abm.models.peer_prediction.labels import LabelMatrix, Labels
from abm.models.peer_prediction.mechanisms.base import Mechanism, Payments
from abm.models.peer_prediction.mechanisms.determinants import determinant_payments


@kernel
def _turn(sign: Labels, earlier: Labels, later: Labels) -> None:
    for r in range(len(sign)):
        sign[r] *= np.int16(later[r] > earlier[r]) - np.int16(later[r] < earlier[r])


@kernel
def _offer(window: Labels, round: int, points: Labels) -> None:
    """A count matrix of m rounds has determinant 0 unless each rater used every label once.

    It is then the product of the signs of their two permutations, so a rater's own reports give
    her a sign, and a pair earns the product of theirs.
    """
    raters, labels, size = points.shape
    signs, label = np.ones((raters, size), np.int16), np.empty(size, np.int16)
    total, length = np.zeros(size, np.int16), len(window)
    for rater in range(raters):
        sign = signs[rater]
        for age in range(1, length):
            for older in range(age + 1, labels if age < labels else length):
                earlier, later = window[(round - older) % length], window[(round - age) % length]
                _turn(sign, earlier[rater], later[rater])
        for report in range(labels):
            for r in range(size):
                label[r], points[rater, report, r] = report, sign[r]
            for older in range(1, labels):
                _turn(points[rater, report], window[(round - older) % length, rater], label)
        for older in range(1, labels):
            _turn(sign, window[(round - older) % length, rater], window[round % length, rater])
        for r in range(size):
            total[r] += sign[r]
    for rater in range(raters):
        for report in range(labels):
            for r in range(size):
                points[rater, report, r] *= total[r] - signs[rater, r]


class Dmi(Mechanism, kind="dmi"):
    """Pay det M1 · det M2 / (m!)², where M1 and M2 count the pair's joint reports.

    They cover the two halves of the last 2m rounds, for m labels. Earlier rounds pay nothing.
    """

    def fit(self, joints: Floats, truths: Floats | None = None) -> None:
        super().fit(joints)
        self.high /= math.factorial(self.labels) ** 2
        self.low, self.unit = -self.high, self.high / (self.raters - 1)
        self.first_paid = 2 * self.labels

    def start(self, streams: Streams, truth: Labels) -> None:
        super().start(streams, truth)
        self._window = np.zeros((2 * self.labels, self.raters, len(streams)), np.int16)

    @kernel
    def offer(self, round: int, reports: LabelMatrix) -> None:
        for rater in range(len(reports)):
            copy_into(self._window[round % len(self._window), rater], reports[rater])
        if round >= self.first_paid:
            _offer(self._window, round, self.points)

    def pay_crowd(self, crowd: Crowd, weights: Floats) -> Payments:
        values, peers = determinant_payments(crowd)
        return Payments(self.scale * values, peers)

    def expected(self, profile: Floats, own: Floats) -> Floats:
        full = np.linalg.matrix_rank(self.joints) == self.labels
        pairs = np.where(full, np.linalg.det(self.joints) ** 2, 0) * self.scale / (self.raters - 1)
        return np.asarray(np.linalg.det(own) ** 2 * (np.linalg.det(profile) ** 2 @ pairs.T))

    def best_reply(self, profile: Floats, bonus: Floats | float = 0.0) -> Floats:
        """Every relabelling earns the same, and any other pure strategy nothing."""
        identity = np.eye(self.labels)
        if not np.any(bonus):
            return np.broadcast_to(identity, profile.shape)
        from scipy.optimize import linear_sum_assignment

        bonus = np.asarray(bonus)
        relabelled = identity[[linear_sum_assignment(each, True)[1] for each in bonus]]
        free = identity[bonus.argmax(axis=-1)]
        first, second = (
            self.expected(profile, own) + (own * bonus).sum(axis=(1, 2))
            for own in (relabelled, free)
        )
        return np.where((first >= second)[..., None, None], relabelled, free)
