"""What every mechanism provides: payments round by round, and their expectations.

A rater is paid the mean of what she would earn against each of the others. In the expectations,
a profile has a strategy for each rater, as (..., rater, signal, report).
"""

from typing import NamedTuple

import numpy as np

from abm.core.arrays import Array, Floats, zeros
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import Positive
from abm.core.setup import Rule
from abm.core.streams import Streams
from abm.learners.declarations import still_declares
from abm.models.peer_prediction.crowd import Crowd
from abm.models.peer_prediction.labels import LabelMatrix, Labels


class Payments(NamedTuple):
    """What each of a crowd's labels earns. A rater's payment is the weighted mean of hers.

    Pay may depend on how often the peers use each label, and an item then also moves it through
    those frequencies: by minus its `offset`, to first order. `overlap` has the share of the labels
    behind a rater's frequencies that are on her own items.
    """

    values: Floats
    weights: Floats
    mistake: float = 0.0  # about what one wrong label costs, which a few items may never show
    offset: Floats | float = 0.0
    overlap: Floats | float = 0.0


class Mechanism(Rule, family="mechanism", default="correlated_agreement"):
    """A rule that pays raters by comparing their reports. `scale` multiplies every payment."""

    scale: Positive = 1.0

    def fit(self, joints: Floats, truths: Floats | None = None) -> None:
        """Learn the distribution of the signals; see `Signals.fit` and `Signals.with_truth`.

        This sets what a point is worth, the range of payments, and the first paid round.
        """
        self.joints, self.truths = joints, truths
        self.raters, _, self.labels, _ = joints.shape
        self.unit = self.scale / (self.raters - 1)
        self.low, self.high, self.first_paid = 0.0, float(self.scale), 1

    def start(self, streams: Streams, truth: Labels) -> None:
        """Begin with no history. `truth` will hold each round's true labels, if there are any."""
        self.points: Array = zeros((self.raters, self.labels, len(streams)), np.int16)

    @kernel
    def offer(self, round: int, reports: LabelMatrix) -> None:
        """Fill `points` for each report that each rater might have made in place of her own.

        They are (rater, report, replication), and at most 1 for each peer if they are integers.
        """
        raise NotImplementedError

    def pay_crowd(self, crowd: Crowd, weights: Floats) -> Payments:
        """Pay for real labels against all the other raters'. A joint pools items by `weights`."""
        raise InputError(f"{self.kind} cannot score a file; choose another mechanism", "kind")

    def has_theory(self) -> bool:
        """Whether the methods below can be used: not in a subclass that changes only the pay."""
        return any(still_declares(type(self), name) for name in ("values", "expected"))

    def values(self, profile: Floats) -> Floats:
        """What each rater's report of each signal adds to her expected payment."""
        raise NotImplementedError

    def expected(self, profile: Floats, own: Floats) -> Floats:
        """Each rater's expected payment if she alone plays her strategy in `own` instead."""
        return np.asarray((self.values(profile) * own).sum(axis=(-2, -1)))

    def best_reply(self, profile: Floats, bonus: Floats | float = 0.0) -> Floats:
        """A pure best response for each rater, if a `bonus` is added to her `values`."""
        return np.asarray(np.eye(self.labels)[(self.values(profile) + bonus).argmax(axis=-1)])


def agreement(crowd: Crowd) -> Floats:
    """For each label, the share of its item's other raters who gave the same."""
    return np.asarray((crowd.votes[crowd.items, crowd.labels] - 1) / crowd.peers())


def against_peers(joints: Floats, profile: Floats) -> Floats:
    """The joint of each rater's signal and a random peer's report."""
    peers = len(joints) - 1
    return np.asarray(np.einsum("ijxy,...jyb->...ixb", joints / peers, profile, optimize=True))


@kernel
def count_matches(reports: LabelMatrix, out: Array) -> None:
    """For each rater and label, how many of the others report it."""
    count = np.empty(reports.shape[1], np.int16)
    for label in range(out.shape[1]):
        count[:] = 0
        for rater in range(len(reports)):
            for r in range(len(count)):
                count[r] += reports[rater, r] == label
        for rater in range(len(reports)):
            for r in range(len(count)):
                out[rater, label, r] = count[r] - (reports[rater, r] == label)
