"""The cascade as a Mesa model. The options, and the signals that name them, are 1 and -1."""

from collections.abc import Mapping

import numpy as np

from abm.core.arrays import Array, Ints
from abm.core.compiled import kernel
from abm.core.model import BatchAgent, BatchModel
from abm.core.streams import Streams, uniform, uniforms
from abm.models.cascade.setup import Cascade


class Nature(BatchAgent):
    """Knows the better option, and gives each person a signal."""

    def __init__(self, model: "CascadeModel") -> None:
        super().__init__(model, "nature")
        self.accuracy, self.keys = model.setup.signals.accuracy, self.streams.keys()
        self.better = np.where(uniforms(self.keys, 0) < 0.5, 1, -1).astype(np.int8)
        self.signal = np.zeros_like(self.better)

    @kernel
    def step(self) -> None:
        """Draw the signal of this round's person."""
        round = self.model.round
        for r in range(len(self.keys)):
            truth = self.better[r]
            self.signal[r] = truth if uniform(self.keys[r], round) < self.accuracy else -truth


class Person(BatchAgent):
    """The person whose turn it is. She has her own `signal` and the public's `lead`."""

    def __init__(self, model: "CascadeModel", signal: Array, lead: Ints) -> None:
        super().__init__(model, "person")
        self.coin, self.keys = model.setup.people.ties == "coin", self.streams.keys()
        self.signal, self.lead, self.choice = signal, lead, np.zeros_like(signal)

    @kernel
    def step(self) -> None:
        """Choose the likelier option. The first few people do not see the lead."""
        round, choice, tied = self.model.round, self.choice, False
        seeing = round > self.model.setup.people.unseen
        for r in range(len(choice)):
            odds = np.int32(self.lead[r] * seeing + self.signal[r])
            choice[r] = np.sign(odds)
            tied |= bool(odds == 0)
        for r in range(len(choice) if tied else 0):
            own, chosen = self.signal[r], choice[r]
            tossed = 1 if uniform(self.keys[r], round) < 0.5 else -1
            choice[r] = chosen if chosen else tossed if self.coin else own


class Public(BatchAgent):
    """Those still waiting, who see the choices and update by Bayes' rule.

    `lead` is their log odds for option 1, in units of one signal's. Agreeing with a lead of 1 is
    worth less than the 1 that it adds if a coin may have decided, but starts a cascade either way.
    """

    def __init__(self, model: "CascadeModel") -> None:
        super().__init__(model, "public")
        self.lead, self.before_cascade = np.zeros((2, len(self.streams)), np.int32)

    @kernel
    def step(self) -> None:
        """Add each choice's evidence, given what its maker knew. End once none has any."""
        seeing, telling = self.model.round > self.model.setup.people.unseen, False
        for r in range(len(self.lead)):
            free = (abs(self.lead[r]) <= 1) | (not seeing)
            self.lead[r] += self.model.person.choice[r] * free
            self.before_cascade[r] += free
            telling |= free
        self.model.running = telling


class CascadeModel(BatchModel[Cascade]):
    """In each round one person gets a signal and chooses in public."""

    def __init__(self, setup: Cascade, streams: Streams) -> None:
        super().__init__(setup, streams)
        self.nature, self.public = Nature(self), Public(self)
        self.person = Person(self, self.nature.signal, self.public.lead)

    @kernel
    def play(self) -> None:
        self.nature.step()
        self.person.step()
        self.public.step()

    def measure(self) -> Mapping[str, Array | float]:
        correct, outside = self.person.choice == self.nature.better, self.public.before_cascade
        herded = outside < self.round
        return {
            "correct": correct,
            "in_cascade": herded,
            "wrong_cascade": herded & ~correct,
            "before_cascade": outside,
        }
