"""Persuasion's parts, metrics and facts."""

from collections.abc import Sequence
from dataclasses import field

import numpy as np

from abm.core.alias import AliasTable
from abm.core.errors import placed
from abm.core.setup import Metric, Setup
from abm.core.streams import Streams
from abm.facts import at_the_end
from abm.facts.persuasion import PersuasionFacts
from abm.models.persuasion.game import Game
from abm.models.persuasion.senders import Disclosure, Optimal
from abm.models.persuasion.theory import concave_envelope, respond, value_curve

METRICS = (
    Metric("sender_payoff", "Sender's mean payoff"),
    Metric("receiver_payoff", "Receiver's mean payoff"),
)


class Persuasion(Setup, kind="persuasion"):
    """A sender commits to what he will reveal, and a receiver acts on what she hears."""

    game: Game
    sender: Disclosure = field(default_factory=Optimal)

    world = ("game",)
    played_by = "abm.models.persuasion.model:PersuasionModel"

    def __post_init__(self) -> None:
        with placed("sender"):
            self.sender.check(self.game)

    def prepare(self, streams: Streams) -> None:
        self.tables = self.game.tables()
        with placed("sender"):
            self.scheme = self.sender.chances(self.game)
        self.outcome = respond(self.tables, self.scheme)
        self.states = AliasTable.of_rows(self.tables.prior[None])
        self.signals = AliasTable.of_rows(self.scheme)

    def metrics(self) -> Sequence[Metric]:
        return METRICS

    def sections(self) -> Sequence[str]:
        return ["theory", "persuasion.envelope", "persuasion.signals", "paired:sender_payoff"]

    def facts(self) -> PersuasionFacts:
        outcome = self.outcome
        facts: PersuasionFacts = {
            "theory": at_the_end(self.rounds, {m.name: getattr(outcome, m.name) for m in METRICS}),
            "prior": self.tables.prior,
            "scheme": self.scheme,
            "chances": outcome.chances,
            "posteriors": outcome.posteriors,
            "actions": outcome.actions,
        }
        if len(self.game.prior) == 2:
            curve = value_curve(self.tables)
            facts["curve"], facts["envelope"] = np.array(curve), np.array(concave_envelope(curve))
        return facts
