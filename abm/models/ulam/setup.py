"""The parts, metrics and facts of Ulam's game."""

from collections.abc import Sequence
from dataclasses import field

from abm.core.setup import Metric, Setup
from abm.facts.ulam import UlamFacts
from abm.models.ulam.players import Adversarial, Berlekamp, Game, QuestionerRule, ResponderRule
from abm.models.ulam.volume import bound


class Ulam(Setup, kind="ulam"):
    """Find a hidden number by yes-or-no questions, when some answers are lies."""

    game: Game
    questioner: QuestionerRule = field(default_factory=Berlekamp)
    responder: ResponderRule = field(default_factory=Adversarial)

    world = ("game",)
    played_by = "abm.models.ulam.model:UlamModel"

    def metrics(self) -> Sequence[Metric]:
        return [
            Metric("questions", "Questions asked", least=0),
            Metric("correct", "Right guesses", "binary"),
        ]

    def sections(self) -> Sequence[str]:
        return ["ulam.bound", "ulam.candidates"]

    def facts(self) -> UlamFacts:
        return {"bound": bound(self.game.counts())}

    def notes(self) -> Sequence[str]:
        if (fewest := bound(self.game.counts())) <= self.rounds:
            return []
        return [f"Being sure takes {fewest} questions or more, but rounds allows {self.rounds}."]
