"""Ulam's game as a Mesa model."""

import copy
from collections.abc import Mapping

import numpy as np

from abm.core.arrays import Array
from abm.core.model import BatchAgent, BatchModel
from abm.core.streams import Streams
from abm.models.ulam.setup import Ulam
from abm.models.ulam.volume import after


class Responder(BatchAgent):
    """Answers, with a copy of its rule in each replication."""

    def __init__(self, model: "UlamModel") -> None:
        super().__init__(model, "responder")
        self.rules = [copy.copy(model.setup.responder) for _ in range(len(self.streams))]
        for rule, key in zip(self.rules, self.streams.keys().tolist(), strict=True):
            rule.start(model.setup.game, key)


class Questioner(BatchAgent):
    """Asks until one candidate is left."""

    def __init__(self, model: "UlamModel") -> None:
        super().__init__(model, "questioner")
        game, self.rule = model.setup.game, model.setup.questioner
        self.counts = [game.counts()] * len(self.streams)
        self.asked = np.zeros(len(self.streams), np.int32)
        self.unsolved = list(range(len(self.streams))) * (game.size > 1)

    def step(self) -> None:
        for r in self.unsolved:
            known = self.counts[r]
            question = self.rule.ask(known)
            answer = self.model.responder.rules[r].answer(known, question)
            self.counts[r] = after(known, question, answer)
        self.asked[self.unsolved] += 1
        self.unsolved = [r for r in self.unsolved if sum(self.counts[r]) > 1]


class UlamModel(BatchModel[Ulam]):
    """A round is one question and its answer."""

    def __init__(self, setup: Ulam, streams: Streams) -> None:
        super().__init__(setup, streams)
        self.questioner, self.responder = Questioner(self), Responder(self)

    def play(self) -> None:
        self.questioner.step()
        if not self.questioner.unsolved:
            self.finish()

    def measure(self) -> Mapping[str, Array | float]:
        games = zip(self.responder.rules, self.questioner.counts, strict=True)
        correct = [rule.concedes(known) for rule, known in games]
        return {"questions": self.questioner.asked, "correct": np.array(correct)}

    def trace(self) -> Mapping[str, Array]:
        left = [sum(known) for known in self.questioner.counts[: self.traced]]
        return {"candidates": np.array(left, float), "asked": self.questioner.asked}
