"""Models whose replications end one by one, each on a condition of its own."""

import numpy as np

from abm.core.arrays import Ints
from abm.core.compiled import Variable, formula, kernel
from abm.core.model import BatchModel, S
from abm.core.streams import Streams


class EndingModel(BatchModel[S]):
    """A model in which a replication may end before the last round, and then costs no more time.

    Agents move in the replications that `playing` lists, and leave the others as they are, so
    later records repeat an ended replication's last values. `ended` has the round in which each
    one ended, or 0. The game is over when none is left.
    """

    left = Variable()

    def __init__(self, setup: S, streams: Streams) -> None:
        super().__init__(setup, streams)
        self.ended, self.left = np.zeros(len(streams), np.int32), len(streams)
        self._playing = np.arange(len(streams), dtype=np.int32)

    @formula
    def playing(self) -> Ints:
        """The replications that have not ended, in rising order."""
        return self._playing[: self.left]

    @kernel
    def end(self, condition: Ints) -> None:
        """End, with this round, each replication whose entry is not 0."""
        left = 0
        for r in self._playing[: self.left]:
            if condition[r]:
                self.ended[r] = self.round
            else:
                self._playing[left] = r
                left += 1
        self.left = left
        self.running = self.running and left > 0
