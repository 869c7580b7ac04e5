"""A platform's recent rewards."""

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.compiled import kernel


class Reputation:
    """Keeps `mean`, the mean of each replication's last `window` rewards. `count` says of how many.

    Rewards are rounded in their last bits, so that the running total is exact. Otherwise its
    rounding errors, and not a fair draw, would decide between platforms with equal rewards.
    `scale` is the size of each replication's rewards.
    """

    def __init__(self, window: int, scale: Floats, mean: Floats, count: Ints) -> None:
        self.mean, self.count, self.slot = mean, count, np.zeros_like(count)
        self.recent, self.total = np.zeros((len(mean), window)), np.zeros(len(mean))
        self.rounder = np.ldexp(np.ones(len(mean)), np.frexp(4 * window * scale)[1])

    @kernel
    def add(self, who: Ints, reward: Floats) -> None:
        """Count a reward in each of the replications `who`."""
        recent, window = self.recent, np.int32(self.recent.shape[1])
        for i in range(len(who)):
            r = np.uint32(who[i])
            slot, rounded = np.uint32(self.slot[r]), reward[i] + self.rounder[r] - self.rounder[r]
            self.total[r] = total = self.total[r] - recent[r, slot] + rounded
            self.count[r] = count = min(self.count[r] + 1, window)
            recent[r, slot], self.mean[r] = rounded, total / count
            self.slot[r] = 0 if slot + 1 == window else slot + 1

    @kernel
    def forget(self) -> None:
        """Begin again with no rewards."""
        for r in range(len(self.count)):
            self.total[r] = self.count[r] = self.slot[r] = 0
            for slot in range(self.recent.shape[1]):
                self.recent[r, slot] = 0
