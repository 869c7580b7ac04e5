"""One replication of an ordinary Mesa model, to be stepped by hand like any of our models."""

import contextlib
from collections.abc import Mapping

import numpy as np

from abm.core.arrays import Floats
from abm.core.errors import InputError
from abm.core.model import BatchModel
from abm.core.streams import Streams
from abm.models.ordinary.history import KINDS
from abm.models.ordinary.isolation import counters, restored
from abm.models.ordinary.recording import row_of
from abm.models.ordinary.replication import running
from abm.models.ordinary.setup import Ordinary, seeds


class OrdinaryModel(BatchModel[Ordinary]):
    """Holds the user's model, which has the global random generators until it finishes."""

    def __init__(self, setup: Ordinary, streams: Streams) -> None:
        if len(streams) != 1:
            raise InputError("a Mesa model's replications run one at a time; ask for one")
        (seed,), needs = seeds(streams), {*setup.reporters.needs, *KINDS}
        super().__init__(setup, streams)
        with contextlib.ExitStack() as stack:
            stack.enter_context(restored(counters(setup.simulation.user)))
            self.replication = stack.enter_context(running(setup.simulation, seed, needs))
            self._close = stack.pop_all().close

    def play(self) -> None:
        self.replication.advance(self.round)
        if not self.replication.model.running:
            self.finish()

    def finish(self) -> None:
        super().finish()
        self._close()

    def measure(self) -> Mapping[str, Floats]:
        row = row_of(self.replication.model, self.replication.collected(), self.setup.reporters)
        return {m.name: np.array([x]) for m, x in zip(self.setup.metrics(), row, strict=True)}
