"""Follow the perturbed leader (Kalai and Vempala, 2005)."""

import numpy as np

from abm.core.arrays import BLOCK, Array, Floats, Keys
from abm.core.compiled import kernel
from abm.core.fields import Positive
from abm.core.streams import uniform
from abm.models.peer_prediction.game import Game, Page, Seat
from abm.models.peer_prediction.labels import LabelMatrix, Labels
from abm.models.peer_prediction.raters.base import InformedRule, ListingRule
from abm.models.peer_prediction.strategies import pure_strategies


@kernel
def _rank(totals: Array, start: int, scale: float, gaps: Floats, reports: Labels) -> None:
    """Sort each signal's reports from the best, and note how far each is behind it.

    Measuring from the best lets noise break ties, however small it is.
    """
    labels, _, size = gaps.shape
    for signal in range(labels):
        gap, report = gaps[signal], reports[signal]
        for new in range(labels):
            total = totals[signal, new, start:]
            for r in range(size):
                gap[new, r], report[new, r] = total[r], new
            for rank in range(new, 0, -1):
                for r in range(size):
                    high, low = gap[rank - 1, r], gap[rank, r]
                    swap = (report[rank - 1, r] ^ report[rank, r]) * (low > high)
                    report[rank - 1, r] ^= swap
                    report[rank, r] ^= swap
                    gap[rank - 1, r], gap[rank, r] = max(high, low), min(high, low)
        for rank in range(1, labels):
            for r in range(size):
                gap[rank, r] = (gap[0, r] - gap[rank, r]) * scale
        for r in range(size):
            gap[0, r] = 0


@kernel
def _search(
    gaps: Floats,
    reports: Labels,
    menu: Labels,
    keys: Keys,
    position: int,
    chosen: Labels,
    start: int,
) -> None:
    """Choose the best entry after noise. Entries give each signal a rank.

    They are in counting order, so one that no noise could lift to the lead rules out the next
    few too, which are further behind. That never changes a choice.
    """
    width, labels, size = gaps.shape
    best, behind, ahead, entry = np.zeros(size), np.empty(size), np.empty(size, np.int16), 0
    while entry < len(menu):
        for signal in range(width):
            rank = menu[entry, signal]
            for r in range(size):
                behind[r] = gaps[signal, rank, r] + (behind[r] if signal else 0.0)
        hope = False
        for r in range(size):
            hope |= 1 - behind[r] > best[r]
        if not hope:
            stride = labels
            while entry % stride == 0:
                stride *= labels
            entry += stride - entry % stride
            continue
        for r in range(size):
            score = uniform(keys[r], position + entry) - behind[r]
            ahead[r], best[r] = score > best[r], max(best[r], score)
        for signal in range(width):
            rank, choice = menu[entry, signal], chosen[signal, start:]
            for r in range(size):
                choice[r] += (reports[signal, rank, r] - choice[r]) * ahead[r]
        entry += 1


class PerturbedLeader(ListingRule, InformedRule, kind="perturbed_leader"):
    """Follow the leader after adding fresh U[0, `noise`) to each pure strategy's total.

    With `per_signal`, the noise goes on each report's total for each signal instead.
    """

    noise: Positive = 8.0

    def start(self, game: Game, seat: Seat, page: Page, totals: Array) -> None:
        super().start(game, seat, page, totals)
        ranks = np.arange(game.labels, dtype=np.int16).reshape(-1, 1)
        self.menu = ranks if self.per_signal else pure_strategies(game.labels)
        self.scale = game.unit / max(self.noise, 1e-100)

    @kernel
    def choose(self, round: int, strategy: LabelMatrix) -> None:
        """Choose by itself for each run of as many signals as the menu is wide."""
        (entries, width), labels, keys = self.menu.shape, len(strategy), self.keys
        for start in range(0, len(keys), BLOCK):
            shape = labels, labels, min(BLOCK, len(keys) - start)
            gaps, reports = np.empty(shape), np.empty(shape, np.int16)
            _rank(self.totals, start, self.scale, gaps, reports)
            for first in range(0, labels, width):
                run, at = slice(first, first + width), (round * labels + first) * entries
                _search(gaps[run], reports[run], self.menu, keys[start:], at, strategy[run], start)
