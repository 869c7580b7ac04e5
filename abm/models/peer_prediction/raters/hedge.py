"""Hedge (Freund and Schapire, 1997)."""

from abm.core.compiled import kernel
from abm.core.fields import Positive
from abm.learners.hedge import draw_exponential
from abm.models.peer_prediction.labels import LabelMatrix
from abm.models.peer_prediction.raters.base import InformedRule


class Hedge(InformedRule, kind="hedge"):
    """Play a pure strategy with a probability proportional to exp(`rate` × its total payment).

    That weight is a product over signals, so drawing each signal's report by itself is exact.
    """

    rate: Positive = 0.5

    @kernel
    def choose(self, round: int, strategy: LabelMatrix) -> None:
        draw_exponential(self.totals, self.rate * self.game.unit, self.keys, round, strategy)
