"""The peer truth serum (Jurca and Faltings, 2011)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats
from abm.core.compiled import kernel
from abm.core.fields import Real
from abm.core.streams import Streams
from abm.models.peer_prediction.crowd import Crowd
from abm.models.peer_prediction.labels import LabelMatrix, Labels
from abm.models.peer_prediction.mechanisms.base import (
    Mechanism,
    Payments,
    against_peers,
    agreement,
    count_matches,
)


class PeerTruthSerum(Mechanism, kind="peer_truth_serum"):
    """Pay 1 / R(x) if both report x, where R(x) is the share of x among all earlier reports.

    Each label's count starts at `smoothing`.
    """

    smoothing: Annotated[Real, Field(ge=1e-6)] = 1.0

    def fit(self, joints: Floats, truths: Floats | None = None) -> None:
        super().fit(joints)
        self._marginals = joints.sum(axis=(1, 3)) / (self.raters - 1)
        self.high /= float(self._marginals.mean(axis=0).min())  # passed while R is still low

    def start(self, streams: Streams, truth: Labels) -> None:
        super().start(streams, truth)
        self._counts = np.full((self.labels, len(streams)), float(self.smoothing))
        self._matches, self.points = self.points, np.zeros(self.points.shape)

    @kernel
    def offer(self, round: int, reports: LabelMatrix) -> None:
        matches, counts, points = self._matches, self._counts, self.points
        count_matches(reports, matches)
        raters, labels, size = matches.shape
        total = float(labels * self.smoothing + raters * (round - 1))
        for label in range(labels):
            for rater in range(raters):
                for r in range(size):
                    points[rater, label, r] = matches[rater, label, r] * (total / counts[label, r])
            for r in range(size):
                counts[label, r] += matches[0, label, r] + (reports[0, r] == label)

    def pay_crowd(self, crowd: Crowd, weights: Floats) -> Payments:
        """R comes from the other raters' labels, so that nobody can move her own."""
        count, peers = crowd.rater_sum(), crowd.peers()
        others, compared = len(count) - count, crowd.rater_sum(peers)
        agreed, (values, offset) = self.scale * agreement(crowd), np.zeros((2, len(count)))
        for label in range(len(crowd.names)):
            gave = crowd.labels == label
            same = gave.sum() - crowd.rater_sum(gave)
            share = (same + self.smoothing) / (others + len(crowd.names) * self.smoothing)
            values += (paid := gave * agreed / share)
            excess = crowd.votes[crowd.items, label] - gave - share * peers
            offset += crowd.rater_sum(paid) / share * excess / compared
        mistake = self.scale * len(crowd.names)
        return Payments(values, np.ones(len(count)), mistake, offset, compared / others)

    def values(self, profile: Floats) -> Floats:
        """In the long run, for a rater who takes R as given."""
        shares = np.einsum("ix,...ixa->...a", self._marginals, profile) / self.raters
        matching = self.scale * against_peers(self.joints, profile)
        return matching / np.where(shares > 0, shares, 1)[..., None, None, :]
