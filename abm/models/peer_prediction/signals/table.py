"""Signals taken from a table of crowd labels."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from abm.core.arrays import Array
from abm.core.errors import InputError
from abm.core.observed.totals import without_totals
from abm.core.tables import Column, Table, TableSource
from abm.core.tables.marks import may_mean_no_value, same_but_for_spelling, spelling
from abm.core.tables.numbers import to_number
from abm.core.words import counted
from abm.models.peer_prediction.signals.base import MOST_LABELS
from abm.models.peer_prediction.signals.joint import Pairwise


def _meaning(label: str) -> tuple[bool, float, str]:
    """What spellings of one label share. It sorts numbers by value, and then words."""
    number = math.nan if label.isalpha() else to_number(label, "," if "," in label else ".")
    return (True, 0, spelling(label)) if math.isnan(number) else (False, number, "")


class TableSignals(TableSource, Pairwise, kind="table"):
    """Signals from a file with a row for each `label` that a `rater` gave an `item`.

    The joint distribution pools all ordered pairs of different raters on one item. `weight` says
    whether each pair or each item counts alike; by default pairs do, unless a few items have most
    of them. Blank labels, and any listed in `missing`, are left out; of a rater's labels for one
    item, the first counts.
    """

    rater: Column
    item: Column
    label: Column
    missing: list[Annotated[str, BeforeValidator(str, str | float)]] | None = None
    weight: Literal["pairs", "items"] | None = None

    def __post_init__(self) -> None:
        table = without_totals(
            self.read(self.rater, self.item, self.label), [self.rater, self.item], []
        )
        self._counts = {"rows": len(table)}
        self._notes = list(table.notes)
        table = self._without_blanks(table)
        raters, items = self._identify(table, self.rater), self._identify(table, self.item)
        names, labels = self._name_labels(table)
        _, first, group = np.unique(items * len(table) + raters, True, True)
        changed = np.unique(group[labels != labels[first][group]])
        self._counts |= {"repeated": len(table) - len(first), "conflicting": len(changed)}
        raters, items, labels = raters[first], items[first], labels[first]
        shared = np.bincount(items)[items] > 1
        if not shared.any():
            fix = "check the rater and item columns, or collect overlapping labels"
            raise InputError(f"no item in {self.path.name} has labels from two raters; {fix}")
        self._counts |= {
            "used": len(first),
            "alone": int((~shared).sum()),
            "raters": int(raters.max()) + 1,
            "items": int(items.max()) + 1,
        }
        self._pool(names, items[shared], labels[shared])

    def _without_blanks(self, table: Table) -> Table:
        blank = table.blank(self.label)
        for column in self.rater, self.item, self.label:
            blank |= self._listed_as_missing(table, column)
        if blank.all():
            raise InputError(f"this column of {self.path.name} is all blank; fill it in", "label")
        empty = int(table.blank(self.label).sum())
        if 2 * empty > len(table) and "" not in (self.missing or []):
            rows = f"{empty:,} of the {len(table):,} rows of {self.path.name}"
            fix = 'check it, or set missing = [""] to leave them out'
            raise InputError(f"column {self.label!r} is blank in {rows}; {fix}", "label")
        self._counts["blank"] = int(blank.sum())
        return table.where(~blank)

    def _listed_as_missing(self, table: Table, column: Column) -> Array:
        """Which rows hold a value in `missing`. A code such as 0 applies to labels only."""
        cells = table.columns[column]
        doubtful = cells.map(may_mean_no_value, bool)
        if self.missing in (None, [""]) and doubtful.any():
            text = table.text(column, row := int(doubtful.argmax())).strip()
            fix = f"set missing = [{text!r}] to leave such rows out, or missing = [] to keep them"
            raise table.error(row, f"{text!r} in column {column!r} may mean no value; {fix}")
        codes = {
            _meaning(code)
            for code in self.missing or []
            if column == self.label or may_mean_no_value(code)
        }
        if not codes:
            return np.zeros(len(table), bool)
        return cells.map(lambda cell: _meaning(cell) in codes, bool)

    def _identify(self, table: Table, column: Column) -> Array:
        names, codes = table.labels(column)
        if pair := same_but_for_spelling(names):
            self._notes.append(
                f"In column {column!r}, names that differ only in case or spacing, such as "
                f"{pair[0]!r} and {pair[1]!r}, were kept apart. Spell them alike if they are one."
            )
        return codes.astype(np.int64)

    def _name_labels(self, table: Table) -> tuple[list[str], Array]:
        texts, codes = table.labels(self.label)
        meanings = [_meaning(text) for text in texts]
        names = dict(sorted(dict(zip(meanings[::-1], texts[::-1], strict=True)).items()))
        for text, meaning in zip(texts, meanings, strict=True):
            if text != names[meaning] and len(self._notes) < 5:
                self._notes.append(f"The label {text!r} was read as {names[meaning]!r}.")
        index = {meaning: position for position, meaning in enumerate(names)}
        return list(names.values()), np.array([index[meaning] for meaning in meanings])[codes]

    def _pool(self, names: list[str], items: Array, labels: Array) -> None:
        seen, labels = np.unique(labels, return_inverse=True)
        self.names = [names[label] for label in seen]
        if not 2 <= len(seen) <= MOST_LABELS:
            found = f"items with two raters have {counted(len(seen), 'different label')}"
            fix = f"there must be from 2 to {MOST_LABELS}, so check the column or group its values"
            raise InputError(f"in {self.path.name}, {found}; {fix}", "label")
        if unseen := sorted(set(names) - set(self.names)):
            listed = ", ".join(repr(name[:40]) for name in unseen[:5]) + ", ..." * (len(unseen) > 5)
            self._notes.append(f"Labels that no item with two raters has were left out: {listed}.")
        votes = np.zeros((items.max() + 1, len(seen)), np.int64)
        np.add.at(votes, (items, labels), 1)
        self._weigh(votes[votes.any(axis=1)])

    def _weigh(self, votes: Array) -> None:
        """Pool the pairs of each item's `votes`, and say how they were weighted."""
        sizes = votes.sum(axis=1) * (votes.sum(axis=1) - 1.0)
        joints = {}
        for name, weighted in ("pairs", votes), ("items", votes / sizes[:, None]):
            pairs = weighted.T @ votes - np.diag(weighted.sum(axis=0))
            joints[name] = (pairs + pairs.T) / (2 * pairs.sum())
        crowded = 4 * sizes.sum() ** 2 / (sizes @ sizes) < len(sizes)  # by Kish's effective number
        weight = self.weight or ("items" if crowded else "pairs")
        self.joint = joints.pop(weight)
        ((other, joint),) = joints.items()
        note = f"Each {'item' if weight == 'items' else 'pair of raters on an item'} counts alike"
        if crowded:
            note += f" (the most crowded item has {sizes.max() / sizes.sum():.0%} of the pairs)"
        self._notes.append(
            f"{note}, and two raters agree with probability {self.joint.trace():.3f}. With "
            f'weight = "{other}" that is {joint.trace():.3f}.'
        )

    def facts(self) -> dict[str, Any]:
        return {"names": self.names, "counts": self._counts}

    def notes(self) -> Sequence[str]:
        counts = (
            "{name} has {rows:,} rows: {used:,} used, {blank:,} dropped as blank, and {repeated:,} "
            "dropped as repeats of a rater and item (the first label counts; conflicts: "
            "{conflicting:,}). Raters: {raters:,}. Items: {items:,}, including {alone:,} with one "
            "rater and so no pair. The labels are taken as the raters' true signals."
        )
        return [counts.format(name=self.path.name, **self._counts), *self._notes]
