"""Free rewards from each arm, which the planner sees before round 1."""

from collections.abc import Iterator

import numpy as np

from abm.arms.rewards import Rewards
from abm.core.arrays import Floats, Ints
from abm.core.compiled import kernel
from abm.core.streams import Streams


class _FreePulls:
    def __init__(self, rewards: Rewards, means: Floats, streams: Streams) -> None:
        self.rewards, self.means, self.keys = rewards, means, streams.keys()

    @kernel
    def draw(self, arm: int, position: int, out: Floats) -> None:
        for r in range(len(out)):
            mean = self.means[arm, min(r, self.means.shape[1] - 1)]
            out[r] = self.rewards.draw(mean, arm, self.keys[r], position)


def free_pulls(
    count: int, rewards: Rewards, means: Floats, streams: Streams
) -> Iterator[tuple[Ints, Floats]]:
    """So many pulls of each arm in turn, with their rewards. A longer start extends a shorter."""
    source = _FreePulls(rewards, means, streams)
    for position in range(count * len(means)):
        arm, reward = position % len(means), np.empty(len(streams))
        source.draw(arm, position, reward)
        yield np.full(len(streams), arm, np.int32), reward
