"""Mechanisms written in plain Python, for one replication."""

import itertools
import math
from typing import Any

import numpy as np

from abm.core.arrays import Floats
from abm.core.errors import RunError
from abm.core.plain import Lifted
from abm.core.streams import Streams
from abm.models.peer_prediction.crowd import Crowd, pooled_joint
from abm.models.peer_prediction.labels import LabelMatrix, Labels
from abm.models.peer_prediction.mechanisms.base import Mechanism, Payments


class PlainMechanism(Lifted, Mechanism, adapter=True):
    """Wraps a class with ``pay(rater, reports)``, and perhaps ``observe(reports)``.

    `pay` is also asked about reports that were not made, so it must change nothing. `observe` is
    told the real ones after each round. The class's ``__init__`` may ask for `labels` (how many)
    and the `joint` of two raters' signals. Class attributes `low` and `high` may bound its pay.
    """

    methods = ("pay",)
    offered = ("labels", "joint")

    def __post_init__(self) -> None:
        self._remembers = hasattr(self.user, "observe")
        # A class that takes a scale applies it itself.
        self._factor = 1.0 if "scale" in self.arguments(self.user) else self.scale

    def fit(self, joints: Floats, truths: Floats | None = None) -> None:
        super().fit(joints)
        self.unit = self._factor
        self.low = self.unit * getattr(self.user, "low", -math.inf)
        self.high = self.unit * getattr(self.user, "high", math.inf)

    def _populate(self, streams: Streams, joint: Floats) -> list[Any]:
        return self.populate(streams, labels=len(joint), joint=joint)

    def start(self, streams: Streams, truth: Labels) -> None:
        self._populate(streams, self.joints[0, 1])
        self.points = np.zeros((self.raters, self.labels, len(streams)))

    def offer(self, round: int, reports: LabelMatrix) -> None:
        made = reports.T.tolist()
        for rater, report in itertools.product(range(self.raters), range(self.labels)):
            asked = ([*each[:rater], report, *each[rater + 1 :]] for each in made)
            paid = [own.pay(rater, each) for own, each in zip(self.copies, asked, strict=True)]
            self.points[rater, report] = self.numbers(paid, round, "pay")
        least, most = self.points.min() * self.unit, self.points.max() * self.unit
        if least < self.low or most > self.high:
            beyond = (least if least < self.low else most) / self.unit
            cause = f"{self.user.__name__}.pay returned {beyond:g} in round {round}"
            raise RunError(f"{cause}, which is not between its low and high")
        for own, each in zip(self.copies, made, strict=True) if self._remembers else ():
            own.observe(each)

    def pay_crowd(self, crowd: Crowd, weights: Floats) -> Payments:
        """Each item is a round, in which `reports` has the labels of its own raters."""
        (own,) = self._populate(Streams(0, range(1)), pooled_joint(crowd.votes, weights))
        paid, labels, start = [], crowd.labels.tolist(), 0
        for round, size in enumerate(crowd.votes.sum(axis=1).tolist(), 1):
            reports, start = labels[start : start + size], start + size
            paid.append(self.numbers([own.pay(i, reports[:]) for i in range(size)], round, "pay"))
            if self._remembers:
                own.observe(reports)
        return Payments(self._factor * np.concatenate(paid), np.ones(len(labels)))

    def has_theory(self) -> bool:
        """With two raters, no memory and no chance, a table of payments says everything."""
        return self.raters == 2 and not self._remembers and not self.generators(self.user)

    def values(self, profile: Floats) -> Floats:
        (own,) = self._populate(Streams(0, range(1)), self.joints[0, 1])
        pairs = list(itertools.product(range(self.labels), repeat=2))
        paid = [own.pay(0, [a, b]) for a, b in pairs] + [own.pay(1, [b, a]) for a, b in pairs]
        table = self.unit * self.numbers(paid, 1, "pay").reshape(2, self.labels, self.labels)
        return np.asarray(np.einsum("ijxy,...jyb,iab->...ixa", self.joints, profile, table))
