"""Mesa models and agents whose state has a replication axis."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any, Generic, TypeVar

import mesa

from abm.core.arrays import Array
from abm.core.compiled import Kernel, Variable, is_compiled, kernel
from abm.core.setup import Setup
from abm.core.streams import Streams

S = TypeVar("S", bound=Setup)

TRACED = 3  # replications 0, 1 and 2 are traced in full


def release(model: mesa.Model) -> None:
    """Let a finished model be freed: Mesa 3.3 would keep it alive."""
    getattr(mesa.Agent, "_ids", {}).pop(model, None)


class BatchModel(mesa.Model, Generic[S]):  # type: ignore[misc]
    """Many independent replications, advanced together. One replication is plain Mesa.

    A subclass makes its agents in ``__init__`` and says in `play` who moves when. If `play` and all
    that it calls are kernels, `advance` plays its rounds without returning to Python. All chance
    comes from `streams`; Mesa's own generators would tie a replication to its batch.
    """

    round = Variable()
    running = Variable(bool)

    def __init__(self, setup: S, streams: Streams) -> None:
        super().__init__(rng=setup.seed)
        self.setup = copy.deepcopy(setup)
        self.streams = streams
        self.traced = min(len(streams), max(0, TRACED - streams.replications.start))

    def step(self) -> None:
        """Play the next round in every replication. Once the game has ended, nothing happens."""
        self._play_until(self.round + 1)
        if not self.running:
            self.finish()

    def advance(self, until: int) -> None:
        """Play up to round `until`, or to the end of the game if that comes first."""
        if not isinstance(type(self).play, Kernel):  # it may rely on Mesa's clock and events
            while self.running and self.round < until:
                self.step()
            return
        first = self.round
        self._play_until(until)
        self.steps += self.round - first
        if not self.running:
            self.finish()

    @kernel
    def _play_until(self, until: int) -> None:
        for round in range(self.round + 1, min(until, self.setup.rounds) + 1):
            if not self.running:
                break
            self.round = round
            self.play()
        self.running = self.running and self.round < self.setup.rounds

    @property
    def is_compiled(self) -> bool:
        """Whether `advance` plays its rounds without returning to Python."""
        return is_compiled(self._play_until)

    def finish(self) -> None:
        """End the game. `play` may call this early, or as a kernel set `running` to False."""
        self.running = False
        release(self)

    @kernel
    def play(self) -> None:
        """Let the agents make the moves of `self.round`, which counts from 1."""
        raise NotImplementedError

    def measure(self) -> Mapping[str, Array | float]:
        """Each of the setup's metrics as it stands: one value for each replication, or for all."""
        raise NotImplementedError

    def trace(self) -> Mapping[str, Array]:
        """Details for the report: numeric arrays, each of the same shape in every round.

        The last axis runs over replications, and only its first `self.traced` entries are kept.
        """
        return {}

    def conclusion(self) -> Mapping[str, Array]:
        """Details that are taken once, at the end, and kept for every replication."""
        return {}


class BatchAgent(mesa.Agent):  # type: ignore[misc]
    """One agent in all the replications of a batch, with random streams of its own."""

    def __init__(self, model: BatchModel[Any], role: str) -> None:
        super().__init__(model)
        self.role = role
        self.streams = model.streams.role(role)

    @kernel
    def step(self) -> None:
        """Make this agent's move in the round `self.model.round`."""

    def measure(self) -> Mapping[str, Array | float]:
        """This agent's own metrics, as they stand."""
        return {}


def measure_each(agents: Iterable[BatchAgent]) -> dict[str, Array | float]:
    """The agents' own metrics, under the names that `Metric.for_each` gives."""
    numbered = enumerate(agent.measure() for agent in agents)
    return {f"{name}_{number}": values for number, own in numbered for name, values in own.items()}
