"""Output agreement (von Ahn and Dabbish, 2004)."""

import numpy as np

from abm.core.arrays import Floats
from abm.core.compiled import kernel
from abm.models.peer_prediction.crowd import Crowd
from abm.models.peer_prediction.labels import LabelMatrix
from abm.models.peer_prediction.mechanisms.base import (
    Mechanism,
    Payments,
    against_peers,
    agreement,
    count_matches,
)


class OutputAgreement(Mechanism, kind="output_agreement"):
    """Pay 1 if the two reports agree."""

    @kernel
    def offer(self, round: int, reports: LabelMatrix) -> None:
        count_matches(reports, self.points)

    def pay_crowd(self, crowd: Crowd, weights: Floats) -> Payments:
        return Payments(self.scale * agreement(crowd), np.ones(len(crowd.labels)), self.scale)

    def values(self, profile: Floats) -> Floats:
        return self.scale * against_peers(self.joints, profile)
