"""Peer prediction as a Mesa model."""

import copy
from collections import defaultdict
from collections.abc import Mapping

from abm.core.arrays import Array
from abm.core.compiled import kernel
from abm.core.model import BatchModel
from abm.core.streams import Streams
from abm.models.peer_prediction.accounts import Accounts
from abm.models.peer_prediction.agents import Nature, Rater, Requester
from abm.models.peer_prediction.quality import Marks, concordance
from abm.models.peer_prediction.setup import PeerPrediction
from abm.models.peer_prediction.strategies import classify


class PeerPredictionModel(BatchModel[PeerPrediction]):
    """In each round all raters see one item, report on it at the same time, and are paid."""

    def __init__(self, setup: PeerPrediction, streams: Streams) -> None:
        super().__init__(setup, setup.signals.luck(streams))
        setup = self.setup
        self.nature = Nature(self, setup.game)
        self.requester = Requester(self, setup.mechanism, self.nature.truth)
        self.accounts = Accounts(
            setup.game, self.nature.signals, self.requester.reports, setup.mechanism.points
        )
        labels = setup.game.labels * setup.has_truth
        self.marks = Marks(self.requester.reports, self.nature.truth, labels)
        self.raters = [
            Rater(self, copy.deepcopy(rule), setup.game, self.accounts, index)
            for index, rule in enumerate(setup.rules)
        ]

    @kernel
    def play(self) -> None:
        self.nature.step()
        for rater in self.raters:
            rater.step()
        self.accounts.report(self.round)
        self.requester.step()
        self.accounts.book()
        self.marks.mark()
        for rater in self.raters:
            rater.learn()

    def measure(self) -> Mapping[str, Array | float]:
        setup, accounts, rounds = self.setup, self.accounts, max(1, self.round)
        paid = max(1, self.round - setup.mechanism.first_paid + 1)
        each = {
            "payment": accounts.earned * accounts.unit / paid,
            "accuracy": accounts.honest / rounds,
            "regret": accounts.regrets(self.round),
            "last_switch": accounts.last_switch.astype(float),
            "effort": accounts.looks.astype(float),
        }
        found = classify(accounts.strategies) | {"settled_round": accounts.last_switch.max(axis=0)}
        if setup.effort_cost:
            each["utility"] = each["payment"] - setup.effort_cost * accounts.looked / rounds
        if setup.has_truth:
            each["correct"] = self.marks.right / rounds
            found["majority"] = self.marks.majority / rounds
        if "concordance" in setup.rankings:
            quality = self.marks.right if setup.has_truth else accounts.honest
            found["concordance"] = concordance(quality, accounts.earned)
        if "auc" in setup.rankings:
            diligent = 2 * accounts.looked >= self.round if setup.effort_cost else accounts.looks
            found["auc"] = concordance(diligent, accounts.earned)
        own = defaultdict(list)
        for rater in self.raters:
            for name, value in rater.rule.measure().items():
                own[name].append(value)
        for name in setup.for_groups:
            own |= {f"{name}_{n}": list(each[name][group]) for n, group in enumerate(setup.groups)}
        means = {name: sum(values) / len(values) for name, values in (each | own).items()}
        return {**found, **means, **setup.mechanism.measure()}

    def trace(self) -> Mapping[str, Array]:
        return {"truthful_totals": self.accounts.truthful_totals(self.traced)}
