"""Persuasion as a Mesa model."""

from collections.abc import Mapping

import numpy as np

from abm.core.arrays import Array, Ints
from abm.core.compiled import kernel
from abm.core.model import BatchAgent, BatchModel
from abm.core.streams import Streams
from abm.models.persuasion.setup import Persuasion


class Nature(BatchAgent):
    """Draws each round's state, and keeps the score."""

    def __init__(self, model: "PersuasionModel") -> None:
        super().__init__(model, "nature")
        tables, self.prior, self.keys = model.setup.tables, model.setup.states, self.streams.keys()
        self.payoffs = np.dstack([tables.sender, tables.receiver]).astype(float)
        self.state, self.totals = np.zeros(len(self.keys), np.int32), np.zeros((len(self.keys), 2))

    @kernel
    def step(self) -> None:
        """Draw a new state from the prior."""
        self.prior.draw(None, self.keys, self.model.round, self.state)

    @kernel
    def pay(self, action: Ints) -> None:
        """Add what the action brings the sender and the receiver in the present state."""
        for r in range(len(action)):
            state, taken = np.uint32(self.state[r]), np.uint32(action[r])
            sender, receiver = self.payoffs[state, taken, 0], self.payoffs[state, taken, 1]
            self.totals[r, 0] += sender
            self.totals[r, 1] += receiver


class Sender(BatchAgent):
    """Sees the state, and signals as his scheme says."""

    def __init__(self, model: "PersuasionModel", state: Ints) -> None:
        super().__init__(model, "sender")
        self.scheme, self.keys = model.setup.signals, self.streams.keys()
        self.state, self.signal = state, np.zeros_like(state)

    @kernel
    def step(self) -> None:
        self.scheme.draw(self.state, self.keys, self.model.round, self.signal)


class Receiver(BatchAgent):
    """Knows the game and the scheme, and sees only the signal.

    Her best response to each signal never changes, so she works it out once.
    """

    def __init__(self, model: "PersuasionModel", signal: Ints) -> None:
        super().__init__(model, "receiver")
        self.responses = model.setup.outcome.actions
        self.signal, self.action = signal, np.zeros_like(signal)

    @kernel
    def step(self) -> None:
        for r in range(len(self.signal)):
            self.action[r] = self.responses[np.uint32(self.signal[r])]


class PersuasionModel(BatchModel[Persuasion]):
    """Each round is a new case: a state, a signal and an action."""

    def __init__(self, setup: Persuasion, streams: Streams) -> None:
        super().__init__(setup, streams)
        self.nature = Nature(self)
        self.sender = Sender(self, self.nature.state)
        self.receiver = Receiver(self, self.sender.signal)

    @kernel
    def play(self) -> None:
        self.nature.step()
        self.sender.step()
        self.receiver.step()
        self.nature.pay(self.receiver.action)

    def measure(self) -> Mapping[str, Array | float]:
        sender, receiver = self.nature.totals.T / max(1, self.round)
        return {"sender_payoff": sender, "receiver_payoff": receiver}
