"""Signals taken from a table of crowd labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from abm.core.errors import InputError
from abm.core.words import counted
from abm.models.peer_prediction.crowd import UNKNOWN, CrowdTable, pooled_joint
from abm.models.peer_prediction.signals.dealers import Dealer, ItemDealer
from abm.models.peer_prediction.signals.joint import Pairwise


class TableSignals(CrowdTable, Pairwise, kind="table"):
    """Signals from a file with a row for each `label` that a `rater` gave an `item`.

    The joint distribution pools all ordered pairs of different raters on one item. `weight` says
    whether each pair or each item counts alike; by default pairs do, unless a few items have most
    of them. Blank labels, and any listed in `missing`, are left out; of a rater's labels for one
    item, the first counts.

    True labels may be in the column `truth`, or in a file `truth_path` with a row for each item.
    Each round then draws an item that has one, and deals out the labels of different raters of it.
    """

    def __post_init__(self) -> None:
        crowd = self.crowd()
        self.names = crowd.names
        self._items = None if crowd.truths is None else (crowd.votes, crowd.truths)
        if self._items is None:
            self.joint = pooled_joint(crowd.votes, self.item_weights(crowd.votes))

    def dealer(self, raters: int) -> Dealer:
        if self._items is None:
            return super().dealer(raters)
        votes, truths = self._items
        usable = (truths != UNKNOWN) & (votes.sum(axis=1) >= raters)
        if not votes[usable].any(axis=0).all():
            cause = f"too few items have a true label and {raters} raters for every label to occur"
            raise InputError(f"{cause}; use fewer raters, or give no true labels")
        votes, truths = votes[usable], truths[usable]
        self.remarks.append(
            f"The signals come from the {counted(len(votes), 'item')} with a true label and at "
            f"least {raters} raters."
        )
        weights = self.item_weights(votes)
        self.joint = pooled_joint(votes, weights)
        shares = votes * (weights / weights.sum() / votes.sum(axis=1))[:, None]
        self.with_truth = np.tile(shares.T @ np.eye(len(self.joint))[truths], (raters, 1, 1))
        return ItemDealer(votes, truths, weights)

    def facts(self) -> dict[str, Any]:
        return {"counts": self.counts}

    def notes(self) -> Sequence[str]:
        return [f"{self.tally()} The labels are taken as the raters' true signals.", *self.remarks]
