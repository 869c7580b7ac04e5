"""What the solved policies share."""

from dataclasses import dataclass

import numpy as np

from abm.core.arrays import Array, Floats, Shared
from abm.models.bandit.incentives.theory.piecewise import running


@dataclass(eq=False, kw_only=True)
class Plan(Shared):
    """A policy, and the regret of a round in each `block` of rounds. The last holds for ever."""

    rates: Floats
    block: int = 1

    def regret(self, rounds: Array | int) -> Floats:
        """The expected regret after so many rounds."""
        done = np.minimum(rounds // self.block, len(self.rates) - 1)
        whole = running(self.rates)[done] * self.block
        return np.asarray(whole + (rounds - done * self.block) * self.rates[done])
