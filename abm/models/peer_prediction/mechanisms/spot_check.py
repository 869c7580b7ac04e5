"""Checking some items against their true labels."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats, zeros
from abm.core.compiled import kernel
from abm.core.errors import InputError, placed
from abm.core.fields import Positive, Probability
from abm.core.setup import Metric
from abm.core.streams import Streams, uniform
from abm.models.peer_prediction.labels import LabelMatrix, Labels
from abm.models.peer_prediction.mechanisms.base import Mechanism
from abm.models.peer_prediction.mechanisms.output_agreement import OutputAgreement


class SpotCheck(Mechanism, kind="spot_check"):
    """Check an item with probability `rate`, and pay `reward` for each report of its true label.

    That is on top of what any `inner` mechanism pays. Raters do not know which items are checked.
    """

    rate: Annotated[Probability, Field(gt=0)] = 0.1
    reward: Positive = 1.0
    inner: Mechanism | None = None

    def fit(self, joints: Floats, truths: Floats | None = None) -> None:
        if truths is None:
            fix = "use signals of kind accuracies, or a table with truth or truth_path"
            raise InputError(f"a spot check needs true labels; {fix}", "kind")
        super().fit(joints, truths)
        self._peers = peers = self.inner or OutputAgreement(scale=0.0)  # which pays nothing
        with placed("inner"):
            peers.fit(joints, truths)
        self._bonus = self.rate * self.reward * truths
        self.unit, self.first_paid = float(self.scale), peers.first_paid
        self.low, self.high = self.scale * peers.low, self.scale * (peers.high + self.reward)

    def start(self, streams: Streams, truth: Labels) -> None:
        self._peers.start(streams.role("inner"), truth)
        self._truth, self._keys = truth, streams.keys()
        self.points, self._prizes = zeros(self._peers.points.shape), zeros((len(streams),))

    @kernel
    def offer(self, round: int, reports: LabelMatrix) -> None:
        self._peers.offer(round, reports)
        self._add_checks(round)

    @kernel
    def _add_checks(self, round: int) -> None:
        """Checks start with the inner mechanism's payments, so that all paid rounds are alike."""
        points, inner, unit = self.points, self._peers.points, self._peers.unit
        prizes, rate = self._prizes, self.rate * (round >= self.first_paid)
        for r in range(len(prizes)):
            prizes[r] = self.reward * (uniform(self._keys[r], round) < rate)
        for rater in range(points.shape[0]):
            for report in range(points.shape[1]):
                for r in range(len(prizes)):
                    prize = prizes[r] * (self._truth[r] == report)
                    points[rater, report, r] = inner[rater, report, r] * unit + prize

    def has_theory(self) -> bool:
        return super().has_theory() and self._peers.has_theory()

    def expected(self, profile: Floats, own: Floats) -> Floats:
        checked = (self._bonus * own).sum(axis=(-2, -1))
        return np.asarray(self.scale * (self._peers.expected(profile, own) + checked))

    def best_reply(self, profile: Floats, bonus: Floats | float = 0.0) -> Floats:
        return self._peers.best_reply(profile, self._bonus + bonus / self.scale)

    def metrics(self) -> Sequence[Metric]:
        return self._peers.metrics()

    def measure(self) -> Mapping[str, Any]:
        return self._peers.measure()
