"""Signals given by the joint distribution of a pair."""

import numpy as np

from abm.core.arrays import Floats, Keys
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import Probability, check_sums_to_one
from abm.core.shapes import check_shape
from abm.core.words import counted
from abm.models.peer_prediction.labels import MOST_LABELS, LabelMatrix, Labels
from abm.models.peer_prediction.signals.base import Signals
from abm.models.peer_prediction.signals.dealers import Dealer, PairDealer
from abm.models.peer_prediction.signals.entropy import extend


class Pairwise(Signals):
    """Signals of which every two raters' have one and the same `joint` distribution."""

    def fit(self, raters: int) -> Floats:
        self.joint: Floats
        self._dealer = self.dealer(raters)
        ordered = np.multiply.outer(np.triu(np.ones((raters, raters)), 1), self.joint)
        return np.asarray(ordered + ordered.transpose(1, 0, 3, 2))

    def dealer(self, raters: int) -> Dealer:
        """How to deal to this many raters."""
        return PairDealer(self.joint) if raters == 2 else extend(self.joint, raters)

    @kernel
    def deal(self, keys: Keys, round: int, out: LabelMatrix, truth: Labels) -> None:
        self._dealer.deal(keys, round, out, truth)


class Joint(Pairwise, kind="joint"):
    """The `matrix` has the probability of each pair of signals: row = first rater, column = second.

    Three or more raters get the distribution of most entropy in which every pair has this matrix.
    """

    matrix: list[list[Probability]]

    def __post_init__(self) -> None:
        if not 2 <= (labels := len(self.matrix)) <= MOST_LABELS:
            fix = f"give one for each signal value, from 2 to {MOST_LABELS}"
            raise InputError(f"has {counted(labels, 'row')}; {fix}", "matrix")
        check_shape(self.matrix, {"rows": labels, "signal values": labels}, "matrix")
        joint = np.array(self.matrix, float)
        check_sums_to_one(joint.sum(), "matrix")
        for axis, line in enumerate(("column", "row")):
            for label in np.flatnonzero(joint.sum(axis) == 0).tolist():
                cause = f"{line} {label} is all 0, so a rater never sees that signal"
                raise InputError(f"{cause}; remove the signal, or give it a chance", "matrix")
        self.joint = joint / joint.sum()
