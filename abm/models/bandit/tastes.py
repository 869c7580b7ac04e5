"""Keeping the score by each consumer's own taste."""

import math

import numpy as np

from abm.core.arrays import Array
from abm.core.compiled import formula, kernel
from abm.core.elementary import snapped
from abm.models.bandit.agents import Nature
from abm.models.bandit.consumers import ConsumerRule


class Unscored:
    """Where consumers are alike, nature's own score holds."""

    @formula
    def add(self) -> None:
        """Score the latest pulls."""

    def measure(self) -> dict[str, Array]:
        """The metrics that depend on what is best."""
        return {}


class TasteScore(Unscored):
    """An arm is worth its mean plus her offset. Regret is against the arm that is best for her."""

    def __init__(self, nature: Nature, rule: ConsumerRule) -> None:
        self.nature, self.rule = nature, rule
        self.regret, self.worse, self.gap = np.zeros((3, len(nature.arm)))

    @kernel
    def add(self) -> None:
        means, offsets, taste = self.nature.means, self.rule.offsets, self.rule.taste
        for r in range(len(taste)):
            column, arm, best = min(r, means.shape[1] - 1), self.nature.arm[r], -math.inf
            for a in range(len(means)):
                if self.nature.available[a]:
                    best = max(best, means[a, column] + offsets[taste[r], a])
            mean = means[arm, column]
            self.gap[r] = snapped(best - (mean + offsets[taste[r], arm]), abs(best) + abs(mean))
            self.regret[r] += self.gap[r]
            self.worse[r] += self.gap[r] > 0

    def measure(self) -> dict[str, Array]:
        return {"regret": self.regret, "best_arm": self.gap == 0, "worse_pulls": self.worse}
