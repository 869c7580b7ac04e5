"""Correlated agreement (Shnayder, Agarwal, Frongillo and Parkes, 2016), in the sequential form of
Feng, Yu and Chen, "Peer prediction for learning agents" (2022)."""

from typing import Literal

import numpy as np

from abm.core.arrays import Floats, copy_into
from abm.core.compiled import kernel
from abm.core.streams import Streams
from abm.models.peer_prediction.crowd import Crowd, pooled_joint
from abm.models.peer_prediction.labels import LabelMatrix, Labels
from abm.models.peer_prediction.mechanisms.base import Mechanism, Payments

_FOLDS = 5  # of a file's items


def delta(joints: Floats) -> Floats:
    """A joint distribution less the product of its marginals, with rounding error set to 0."""
    chance = joints.sum(axis=-1, keepdims=True) * joints.sum(axis=-2, keepdims=True)
    return np.where(abs(joints - chance) > 1e-9 * chance, joints - chance, 0.0)


def _overlap(crowd: Crowd) -> Floats:
    """The chance that a rater labelled a random item of a random peer, from a draw for each label.

    Counting it over all pairs of raters would take time in the square of their number.
    """
    rng, sizes, counts = np.random.default_rng(0), crowd.peers() + 1, np.bincount(crowd.raters)
    first = np.searchsorted(crowd.items, crowd.items)
    peer = crowd.raters[first + (np.arange(len(first)) - first + rng.integers(1, sizes)) % sizes]
    by_rater = crowd.items[np.argsort(crowd.raters, kind="stable")]
    item = by_rater[counts.cumsum()[peer] - 1 - rng.integers(counts[peer])]
    hers = np.isin(item * len(counts) + crowd.raters, crowd.items * len(counts) + crowd.raters)
    return np.asarray(crowd.rater_sum(hers) / counts[crowd.raters])


class CorrelatedAgreement(Mechanism, kind="correlated_agreement"):
    """Pay a report's score against the peer's report, less its score against her previous one.

    Two reports score 1 if those signals occur together more often than by chance, and else 0.
    With `score` = "agreement", they score 1 if they are equal. Round 1 pays nothing.
    """

    score: Literal["sign", "agreement"] = "sign"

    def fit(self, joints: Floats, truths: Floats | None = None) -> None:
        super().fit(joints)
        self.low, self.first_paid = -self.high, 2
        self.deltas = delta(joints)
        equal = np.multiply.outer(1 - np.eye(self.raters), np.eye(self.labels))
        self.scores = (self.deltas if self.score == "sign" else equal) > 0

    def start(self, streams: Streams, truth: Labels) -> None:
        super().start(streams, truth)
        self._scored = np.ascontiguousarray(np.argwhere(self.scores))
        self._earlier = np.zeros((self.raters, len(streams)), np.int16)

    @kernel
    def offer(self, round: int, reports: LabelMatrix) -> None:
        points, earlier = self.points, self._earlier
        points.ravel()[:] = 0
        for index in range(len(self._scored) if round > 1 else 0):
            rater, peer, own, other = self._scored[index]
            mine, now, before = points[rater, own], reports[peer], earlier[peer]
            label = np.int16(other)
            for r in range(len(mine)):
                mine[r] += np.int16(now[r] == label) - np.int16(before[r] == label)
        copy_into(earlier.ravel(), reports.ravel())

    def pay_crowd(self, crowd: Crowd, weights: Floats) -> Payments:
        """In place of a peer's previous report stands the mean over all her other items.

        A peer who has no other item is taken to label like the whole crowd. Each fold of items is
        scored by the joint of the others, or else agreement by chance would be paid.
        """
        fold = np.random.default_rng(0).permutation(len(weights)) % _FOLDS
        with np.errstate(invalid="ignore"):  # a lone item has no others
            joints = [pooled_joint(crowd.votes, weights * (fold != k)) for k in range(_FOLDS)]
        equal = [np.eye(len(crowd.names))] * _FOLDS
        scores = (delta(np.array(joints)) if self.score == "sign" else np.array(equal)) > 0
        count = crowd.rater_sum()
        total, offset = np.zeros((2, len(count)))
        for label, share in enumerate(pooled_joint(crowd.votes, weights).sum(axis=0)):
            gave, score = crowd.labels == label, scores[fold[crowd.items], crowd.labels, label]
            elsewhere = crowd.rater_sum(gave) - gave
            excess = gave - np.where(count > 1, elsewhere / np.maximum(count - 1, 1), share)
            of_peers = np.bincount(crowd.items, excess)[crowd.items] - excess
            total += score * of_peers
            offset += crowd.rater_sum(score) / count * of_peers
        values, offset = self.scale * np.array([total, offset]) / crowd.peers()
        return Payments(values, np.ones(len(count)), self.scale, offset, _overlap(crowd))

    def values(self, profile: Floats) -> Floats:
        each = [
            np.einsum("jxy,jab,...jyb->...xa", deltas, 1.0 * scores, profile, optimize=True)
            for deltas, scores in zip(self.deltas * self.unit, self.scores, strict=True)
        ]
        return np.stack(each, axis=-3)
