"""Signals that are noisy copies of a true label."""

from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.alias import AliasTable
from abm.core.arrays import Floats, Keys
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import Probability, check_sums_to_one
from abm.core.streams import uniform
from abm.models.peer_prediction.labels import MOST_LABELS, LabelMatrix, Labels
from abm.models.peer_prediction.signals.base import MOST_RATERS, Signals

Chances = Annotated[
    list[Annotated[Probability, Field(gt=0)]], Field(min_length=2, max_length=MOST_LABELS)
]


class Accuracies(Signals, kind="accuracies"):
    """Each item has a true label, drawn from `prior`, which each rater sees with her accuracy.

    `accuracies` has one for each rater, or one for all. Raters err independently, and every wrong
    label is equally likely. By default there are two labels, equally likely.
    """

    accuracies: Annotated[list[Probability], Field(min_length=1, max_length=MOST_RATERS)]
    prior: Chances | None = None

    def __post_init__(self) -> None:
        prior = np.array(self.prior or [0.5, 0.5])
        check_sums_to_one(prior.sum(), "prior")
        self._prior = prior / prior.sum()
        self._truths = AliasTable.of_rows(self._prior[None])

    def raters(self) -> int:
        return max(2, len(self.accuracies))

    def fit(self, raters: int) -> Floats:
        if len(self.accuracies) not in (1, raters):
            count = f"there are {len(self.accuracies)} for {raters} raters"
            raise InputError(f"{count}; give one for each, or one for all", "accuracies")
        self._each = np.zeros(raters) + self.accuracies
        labels, right = len(self._prior), self._each[:, None, None]
        sees = np.where(np.eye(labels), right, (1 - right) / (labels - 1))
        self.with_truth = (self._prior[:, None] * sees).swapaxes(1, 2)
        joints = np.einsum("t,itx,jty->ijxy", self._prior, sees, sees)
        return np.asarray(joints * (1 - np.eye(raters))[:, :, None, None])

    @kernel
    def deal(self, keys: Keys, round: int, out: LabelMatrix, truth: Labels) -> None:
        first, others = round * (len(out) + 1), len(self._prior) - 1
        for r in range(len(keys)):
            truth[r] = self._truths.sample(0, keys[r], first)
        for rater, accuracy in enumerate(self._each):
            stretch = others / (1 - accuracy) if accuracy < 1 else 0.0
            for r in range(len(keys)):
                excess = uniform(keys[r], first + 1 + rater) - accuracy
                wrong = min(np.int32(max(excess, 0.0) * stretch), others - 1)
                out[rater, r] = truth[r] if excess < 0 else wrong + (wrong >= truth[r])
