"""Peer prediction's parts, metrics and facts."""

import itertools
from collections.abc import Sequence
from dataclasses import field
from typing import Annotated

import numpy as np

from abm.core.errors import InputError, placed
from abm.core.fields import NonNegative
from abm.core.parts import one_or_many
from abm.core.setup import Metric, Setup
from abm.facts.peer_prediction import PeerPredictionFacts
from abm.learners.declarations import still_declares
from abm.models.peer_prediction.game import Game
from abm.models.peer_prediction.mechanisms import CorrelatedAgreement, Mechanism
from abm.models.peer_prediction.raters import Colluding, RaterRule
from abm.models.peer_prediction.signals import Signals
from abm.models.peer_prediction.signals.base import MOST_RATERS
from abm.models.peer_prediction.verdict import verdict

METRICS = (
    Metric("truthful", "Share of runs with all raters truthful", "binary"),
    Metric("permuted", "Share of runs with all on one relabelling", "binary"),
    Metric("uninformative", "Share of runs with all ignoring their signals", "binary"),
    Metric("unanimous", "Share of runs with all on one strategy", "binary"),
    Metric("payment", "Mean payment for a rater and a paid round"),
    Metric("accuracy", "Share of reports equal to the signal", "share"),
    Metric("regret", "Regret against the best fixed strategy"),
    Metric("last_switch", "Round of a rater's last change of strategy", least=0),
    Metric("settled_round", "Round of the last change by any rater", least=0),
    Metric("effort", "Share of raters who look at their signals", "share"),
)
OPTIONAL = (
    Metric("utility", "Mean payment less the cost of effort"),
    Metric("correct", "Share of reports equal to the true label", "share"),
    Metric("majority", "Share of items that the majority gets right", "share"),
    Metric("concordance", "Share of pairs of raters that pay ranks rightly", "share"),
    Metric("auc", "Chance that a rater who looks outearns one who does not", "share"),
)


class PeerPrediction(Setup, kind="peer_prediction"):
    """Raters see correlated signals, are paid by comparing their reports, and learn what pays.

    `raters` is one table for all, or a list with one for each. `count` repeats a table. A
    rater pays `effort_cost` in each round in which she looks at her signal.
    """

    signals: Signals
    mechanism: Mechanism = field(default_factory=CorrelatedAgreement)
    raters: Annotated[RaterRule | list[RaterRule], one_or_many(RaterRule)]
    effort_cost: NonNegative = 0.0

    world = ("signals",)
    played_by = "abm.models.peer_prediction.model:PeerPredictionModel"

    def __post_init__(self) -> None:
        self.tables = self.raters if isinstance(self.raters, list) else [self.raters]
        listed = self.tables is self.raters
        counts = [rule.count or (1 if listed else self.signals.raters()) for rule in self.tables]
        self.rules = [rule for rule, n in zip(self.tables, counts, strict=True) for _ in range(n)]
        if not 2 <= (count := len(self.rules)) <= MOST_RATERS:
            fix = f"peers are needed for comparison, so give from 2 to {MOST_RATERS}"
            raise InputError(f"the number of raters is {count}; {fix}", "raters")
        self.game = self._game(count)
        for index, rule in enumerate(self.tables):
            with placed("raters", *[index] * listed):
                rule.check(self.game)
        self.has_truth = self.signals.with_truth is not None
        self.groups = list(itertools.starmap(slice, itertools.pairwise(np.cumsum([0, *counts]))))
        self.learning = any(rule.learns for rule in self.tables)
        self.for_groups = ["payment", "correct" if self.has_truth else "accuracy"] * listed
        self.for_groups += ["effort", "utility"] * bool(listed and self.effort_cost)
        looking = {rule.looks(self.game) for rule in self.tables}
        mixed = len(looking) > 1 or bool(self.effort_cost and self.learning and count > 2)
        self.rankings = ["concordance"] * (count > 2 or mixed) + ["auc"] * mixed

    def _game(self, raters: int) -> Game:
        with placed("signals"):
            joints = self.signals.fit(raters)
        with placed("mechanism"):
            (pay := self.mechanism).fit(joints, self.signals.with_truth)
        names = self.signals.names or list(map(str, range(pay.labels)))
        shares = joints.sum(axis=(0, 1, 3)) / joints.sum()
        terms = pay.unit, pay.low, pay.high, float(self.effort_cost)
        return Game(self.signals, raters, pay.labels, self.rounds, *terms, names, shares)

    def metrics(self) -> Sequence[Metric]:
        wanted = ["utility"] * bool(self.effort_cost) + ["correct", "majority"] * self.has_truth
        found = [*METRICS, *(each for each in OPTIONAL if each.name in wanted + self.rankings)]
        for metric in [each for each in found if each.name in self.for_groups]:
            found += metric.for_each("group", len(self.groups))
        rules = [*self.tables, self.mechanism]
        found += [each for rule in rules for each in rule.metrics()]
        return list({each.name: each for each in found}.values())  # a rule's own name prevails

    def sections(self) -> Sequence[str]:
        learning = ["outcomes", "convergence", "paths"] * self.learning
        own = ["pooled", *["groups"] * (len(self.groups) > 1), "theory", *learning]
        curves = ["effort"] * bool(self.effort_cost and self.learning) + self.rankings
        curves += ["payment", "accuracy", "regret"] * (self.learning or len(self.groups) == 1)
        curves += ["majority"] * (self.has_truth and self.learning)
        return [*(f"peer_prediction.{name}" for name in own), *(f"curve:{name}" for name in curves)]

    def facts(self) -> PeerPredictionFacts:
        facts: PeerPredictionFacts = {
            "raters": self.game.raters,
            "signals": {"names": list(self.game.names), **self.signals.facts()},  # type: ignore[typeddict-item]
            "groups": [int(group.stop - group.start) for group in self.groups],
            "learning": self.learning,
        }
        if not self.mechanism.has_theory():
            return facts
        facts["verdict"] = verdict(self.mechanism, self.effort_cost, self.signals.is_one_of_many)
        mixtures = [rule.mixture(self.game) for rule in self.rules]
        unchanged = all(still_declares(type(rule), "mixture") for rule in self.tables)
        if unchanged and all(each is not None for each in mixtures):
            paid = self.mechanism.expected(np.array(mixtures), np.array(mixtures))
            facts["expected"] = [float(paid[group].mean()) for group in self.groups]
        return facts

    def notes(self) -> Sequence[str]:
        alone = sum(isinstance(rule, Colluding) for rule in self.rules) == 1
        lonely = ["A colluding rater with no partner reports at random."] * alone
        return [*self.signals.notes(), *lonely]
