"""Correlated agreement (Shnayder, Agarwal, Frongillo and Parkes, 2016), in the sequential form of
Feng, Yu and Chen, "Peer prediction for learning agents" (2022)."""

from typing import Literal

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.compiled import kernel
from abm.core.streams import Streams
from abm.models.peer_prediction.crowd import Crowd
from abm.models.peer_prediction.labels import LabelMatrix, Labels
from abm.models.peer_prediction.mechanisms.base import Mechanism, Payments


def delta(joints: Floats) -> Floats:
    """A joint distribution less the product of its marginals, with rounding error set to 0."""
    chance = joints.sum(axis=-1, keepdims=True) * joints.sum(axis=-2, keepdims=True)
    return np.where(abs(joints - chance) > 1e-9 * chance, joints - chance, 0.0)


@kernel
def _keep(reports: LabelMatrix, earlier: LabelMatrix) -> None:
    for rater in range(len(reports)):
        for r in range(reports.shape[1]):
            earlier[rater, r] = reports[rater, r]


@kernel
def _offer(scored: Array, reports: Labels, earlier: Labels, points: Labels) -> None:
    raters, labels, size = points.shape
    for rater in range(raters):
        for own in range(labels):
            for r in range(size):
                points[rater, own, r] = 0
    for index in range(len(scored)):
        rater, peer, own, other = scored[index]
        mine, now, before, label = points[rater, own], reports[peer], earlier[peer], np.int16(other)
        for r in range(size):
            mine[r] += np.int16(now[r] == label) - np.int16(before[r] == label)
    _keep(reports, earlier)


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
        if round == 1:
            _keep(reports, self._earlier)  # which makes every payment 0
        _offer(self._scored, reports, self._earlier, self.points)

    def pay_crowd(self, crowd: Crowd, joint: Floats) -> Payments:
        """In place of a peer's previous report stands the mean over all her other items.

        A peer who has no other item is taken to label like the whole crowd.
        """
        scores = (delta(joint) if self.score == "sign" else np.eye(len(joint))) > 0
        others, total = np.bincount(crowd.raters)[crowd.raters] - 1, np.zeros(len(crowd.labels))
        for label, share in enumerate(joint.sum(axis=0)):
            gave = crowd.labels == label
            elsewhere = np.bincount(crowd.raters, gave)[crowd.raters] - gave
            excess = gave - np.where(others > 0, elsewhere / np.maximum(others, 1), share)
            of_peers = np.bincount(crowd.items, excess)[crowd.items] - excess
            total += scores[crowd.labels, label] * of_peers
        return Payments(self.scale * total / crowd.peers(), np.ones(len(total)), self.scale)

    def values(self, profile: Floats) -> Floats:
        each = [
            np.einsum("jxy,jab,...jyb->...xa", deltas, 1.0 * scores, profile, optimize=True)
            for deltas, scores in zip(self.deltas * self.unit, self.scores, strict=True)
        ]
        return np.stack(each, axis=-3)
