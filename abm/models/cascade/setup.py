"""The cascade's parts, metrics and facts."""

from collections.abc import Sequence
from dataclasses import field

import numpy as np

from abm.core.arrays import spaced
from abm.core.errors import InputError
from abm.core.fields import Natural, Probability
from abm.core.parts import Part
from abm.core.setup import Metric, Setup
from abm.facts.cascade import CascadeFacts
from abm.models.cascade.theory import Ties, forecast

METRICS = (
    Metric("correct", "Share choosing rightly", "binary"),
    Metric("in_cascade", "Share in a cascade", "binary"),
    Metric("wrong_cascade", "Share in a wrong cascade", "binary"),
    Metric("before_cascade", "People who chose before a cascade", least=0),
)


class Signals(Part, family="signals", kind="binary"):
    """Each person's private signal names the better of two options with probability `accuracy`."""

    accuracy: Probability

    def __post_init__(self) -> None:
        if not 0.5 < self.accuracy < 1:
            raise InputError("must be above 0.5, which tells nothing, and below 1", "accuracy")


class People(Part, family="people", kind="bayesian"):
    """Choose the likelier option. `ties` go to a coin or to one's own signal.

    The first `unseen` people choose without seeing each other; later ones see every choice.
    """

    ties: Ties = "coin"
    unseen: Natural = 0


class Cascade(Setup, kind="cascade"):
    """`rounds` people choose in turn, each from one private signal and the choices before hers."""

    signals: Signals
    people: People = field(default_factory=People)

    world = ("signals",)
    played_by = "abm.models.cascade.model:CascadeModel"

    def __post_init__(self) -> None:
        if self.people.unseen > self.rounds:
            limit = f"is more than rounds, {self.rounds:,}; lower it, or raise rounds"
            raise InputError(limit, "people", "unseen")

    def metrics(self) -> Sequence[Metric]:
        return METRICS

    def sections(self) -> Sequence[str]:
        return ["theory", "curve:correct", "cascade.start", "curve:wrong_cascade", "paired:correct"]

    def facts(self) -> CascadeFacts:
        rules = self.signals.accuracy, self.people.ties, self.people.unseen
        rounds = spaced(1, self.rounds, 15)
        columns = np.transpose([forecast(*rules, person) for person in rounds.tolist()])
        early = np.arange(self.people.unseen, min(self.people.unseen + 14, self.rounds)) + 1
        begun = np.array([forecast(*rules, person).in_cascade for person in early.tolist()])
        return {
            "theory": {
                metric.name: {"rounds": rounds, "values": values}
                for metric, values in zip(METRICS, columns, strict=True)
            },
            "start": {"people": early, "begun": begun},
        }
