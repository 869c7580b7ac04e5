"""The raters of the negative result in Feng, Yu and Chen (2022)."""

import numpy as np

from abm.core.arrays import Array, copy_into
from abm.core.compiled import kernel
from abm.models.peer_prediction.game import Game, Page, Seat
from abm.models.peer_prediction.labels import LabelMatrix
from abm.models.peer_prediction.raters.base import RaterRule


class Colluding(RaterRule, kind="colluding"):
    """Ignore the signal, and report a made-up one, drawn together with the other colluders'.

    The made-up signals have the distribution of the real ones, so no mechanism can tell a group
    of colluders from truthful raters.
    """

    learns = False

    def looks(self, game: Game) -> bool:
        return False

    def start(self, game: Game, seat: Seat, page: Page, totals: Array) -> None:
        super().start(game, seat, page, totals)
        self.signals, self.seat, self.keys = game.signals, seat.index, seat.shared.keys()
        self.made_up = np.zeros((game.raters, len(self.keys)), np.int16)
        self.pretended = np.zeros(len(self.keys), np.int16)

    @kernel
    def choose(self, round: int, strategy: LabelMatrix) -> None:
        self.signals.deal(self.keys, round, self.made_up, self.pretended)
        for signal in range(len(strategy)):
            copy_into(strategy[signal], self.made_up[self.seat])
