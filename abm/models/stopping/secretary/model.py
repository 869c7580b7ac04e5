"""The secretary problem as a Mesa model.

Any candidate's level can be drawn again from its key, so no one stores those who have passed.
"""

from collections.abc import Mapping

import numpy as np

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import formula, kernel
from abm.core.model import BatchAgent, BatchModel
from abm.core.streams import Streams, uniform
from abm.models.stopping.secretary.searchers import GONE, move_bars
from abm.models.stopping.secretary.setup import Secretary


@formula
def _level(dealt: Array, key: np.uint64, r: int, index: int) -> float:
    """`dealt` is (replication, candidate), or has no dimensions if each level is a fresh draw."""
    if dealt.ndim == 0:
        return uniform(key, index)
    return float(dealt[r, index])


class Nature(BatchAgent):
    """Knows all the candidates, presents them in turn, and judges the one who is taken."""

    def __init__(self, model: "SecretaryModel") -> None:
        super().__init__(model, "nature")
        self.candidates, self.keys = model.setup.candidates, self.streams.keys()
        dealt = self.candidates.deal(self.streams)
        self.dealt, self.level = np.zeros(()) if dealt is None else dealt, np.zeros(len(self.keys))
        self.rank, self.value = np.full((2, len(self.keys)), np.nan)

    @kernel
    def step(self) -> None:
        """Present this round's candidate."""
        index = self.model.round - 1
        for r in range(len(self.keys)):
            self.level[r] = _level(self.dealt, self.keys[r], r, index)

    @kernel
    def recall(self, bar: Floats) -> None:
        """Lower each finite bar to the next best of the earlier candidates, or else to 0."""
        for r in range(len(bar)):
            if bar[r] != GONE:
                # Positive floats sort as their bits do, and a maximum of integers vectorises.
                key, above, best = self.keys[r], np.float64(bar[r]).view(np.int64), np.int64(0)
                for index in range(self.model.round - 1):
                    level = np.float64(_level(self.dealt, key, r, index)).view(np.int64)
                    best = max(best, level if level < above else np.int64(0))
                bar[r] = np.int64(best).view(np.float64)

    def judge(self, position: Ints, taken: Floats) -> None:
        """Find the rank and value of those who have been taken since the last call."""
        new = np.flatnonzero((position > 0) & np.isnan(self.rank))
        self.value[new] = self.candidates.quantile(taken[new])
        self._rank(new.astype(np.int32), self.candidates.ceiling(taken[new]))

    @kernel
    def _rank(self, who: Ints, levels: Floats) -> None:
        for i in range(len(who)):
            key, level, better = self.keys[who[i]], levels[i], 0
            for index in range(self.model.setup.rounds):
                better += _level(self.dealt, key, who[i], index) > level
            self.rank[who[i]] = better + 1


class Searcher(BatchAgent):
    """Takes the first candidate who is above her bar. `position` is 0 until she has."""

    def __init__(self, model: "SecretaryModel") -> None:
        super().__init__(model, "searcher")
        self.rule, self.position = model.setup.searcher, np.zeros(len(self.streams), np.int32)
        self.bar, self.taken = np.ones(len(self.streams)), np.zeros(len(self.streams))

    @kernel
    def step(self) -> None:
        round, nature = self.model.round, self.model.nature
        if round == self.model.setup.rounds:
            move_bars(0.0, self.bar)
        elif self.rule.set_bar(round, self.bar):
            for _ in range(self.rule.recalls(round)):
                nature.recall(self.bar)
        else:
            return
        nature.step()
        self._decide(nature.level, round)

    @kernel
    def _decide(self, level: Floats, round: int) -> None:
        bar, position, taken = self.bar, self.position, self.taken
        for r in range(len(level)):
            seen, needed, place, held = level[r], bar[r], position[r], taken[r]
            position[r] = round if seen > needed else place
            taken[r] = seen if seen > needed else held
            bar[r] = GONE if seen > needed else needed


class SecretaryModel(BatchModel[Secretary]):
    """In each round one candidate is seen. Until one is taken there is no rank or value."""

    def __init__(self, setup: Secretary, streams: Streams) -> None:
        super().__init__(setup, streams)
        self.nature, self.searcher = Nature(self), Searcher(self)

    @kernel
    def play(self) -> None:
        self.searcher.step()

    def measure(self) -> Mapping[str, Array | float]:
        nature, position = self.nature, self.searcher.position
        nature.judge(position, self.searcher.taken)
        return {
            "best": nature.rank == 1,
            "rank": nature.rank,
            "value": nature.value,
            "position": np.where(position > 0, position, np.nan),
        }
