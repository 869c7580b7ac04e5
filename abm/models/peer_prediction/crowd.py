"""A file of real crowd labels, and the joint distribution of two raters' labels in it."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError, placed, suggest
from abm.core.observed.totals import without_totals
from abm.core.tables import Column, Table, TableSource
from abm.core.tables.marks import may_mean_no_value, same_but_for_spelling, spelling, to_number
from abm.core.tables.source import FileOrFrame
from abm.core.words import counted
from abm.models.peer_prediction.labels import MOST_LABELS

UNKNOWN = -1  # the true label of an item that has none


def meaning(label: str) -> tuple[bool, float, str]:
    """What spellings of one label share. It sorts numbers by value, and then words."""
    number = math.nan if label.isalpha() else to_number(label, "," if "," in label else ".")
    return (True, 0, spelling(label)) if math.isnan(number) else (False, number, "")


@dataclass(frozen=True)
class Crowd:
    """The labels of items that have two raters or more, sorted by item and then by rater.

    Raters, items and labels are numbered in the order of their names, so the rows' order does not
    matter. `votes` counts each item's labels, and `truths` has its true one, if any are given.
    """

    raters: Array
    items: Array
    labels: Array
    votes: Array
    truths: Array | None
    rater_names: list[str]
    names: list[str]

    def peers(self) -> Array:
        """For each label, how many other raters labelled its item."""
        return np.asarray(self.votes.sum(axis=1)[self.items] - 1)

    def rater_sum(self, values: Array | None = None) -> Array:
        """For each label, the sum of the values, or else the count, over its rater's labels."""
        return np.asarray(np.bincount(self.raters, values)[self.raters])


def pooled_joint(votes: Array, weights: Floats) -> Floats:
    """The joint of two different raters' labels, on an item that is drawn by its weight."""
    sizes = votes.sum(axis=1)
    weighted = votes * (weights / (sizes * (sizes - 1.0)))[:, None]
    pairs = weighted.T @ votes
    np.fill_diagonal(pairs, (weighted * (votes - 1)).sum(axis=0))
    return np.asarray((pairs + pairs.T) / (2 * pairs.sum()))


class _TruthFile(TableSource, family="truth"):
    """A file with a row for each item's true label."""


class CrowdTable(TableSource):
    """A mix-in for a file with a row for each `label` that a `rater` gave an `item`."""

    rater: Column
    item: Column
    label: Column
    truth: Column | None = None
    truth_path: FileOrFrame | None = None
    missing: list[Annotated[str, BeforeValidator(str, str | float)]] | None = None
    weight: Literal["pairs", "items"] | None = None

    def crowd(self) -> Crowd:
        """Read the file. This starts `counts` and `remarks`, which say what was left out."""
        beside = [] if self.truth is None or self.truth_path else [self.truth]
        table = self.read(self.rater, self.item, self.label, *beside)
        table = without_totals(table, [self.rater, self.item], [])
        self.counts, self.remarks = {"rows": len(table)}, list(table.notes)
        table = self._without_blanks(table)
        rater_names, raters = self._identify(table, self.rater)
        item_names, items = self._identify(table, self.item)
        names, labels = self._name_labels(table)
        _, first, group = np.unique(items * len(table) + raters, True, True)
        changed = np.unique(group[labels != labels[first][group]])
        shared = first[np.bincount(items[first])[items[first]] > 1]
        if not len(shared):
            fix = "check the rater and item columns, or collect overlapping labels"
            raise InputError(f"no item in {self.path.name} has labels from two raters; {fix}")
        self.counts |= {
            "repeated": len(table) - len(first),
            "conflicting": len(changed),
            "used": len(first),
            "alone": len(first) - len(shared),
            "raters": len(rater_names),
            "items": len(item_names),
        }
        names, labels = self._in_use(names, labels[shared])
        kept, items = np.unique(items[shared], return_inverse=True)
        votes = np.bincount(items * len(names) + labels, minlength=len(kept) * len(names))
        truths = self._truths(table, [item_names[item] for item in kept], names)
        if truths is not None:
            known = f"{np.count_nonzero(truths != UNKNOWN):,} of the {counted(len(kept), 'item')}"
            self.remarks.append(f"The true label is known for {known} with two raters or more.")
        votes = votes.reshape(len(kept), -1)
        return Crowd(raters[shared], items, labels, votes, truths, rater_names, names)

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
        self.counts["blank"] = int(blank.sum())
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
            meaning(code)
            for code in self.missing or []
            if column == self.label or may_mean_no_value(code)
        }
        if not codes:
            return np.zeros(len(table), bool)
        return cells.map(lambda cell: meaning(cell) in codes, bool)

    def _identify(self, table: Table, column: Column) -> tuple[list[str], Array]:
        names, codes = table.labels(column)
        if pair := same_but_for_spelling(names):
            self.remarks.append(
                f"In column {column!r}, names that differ only in case or spacing, such as "
                f"{pair[0]!r} and {pair[1]!r}, were kept apart. Spell them alike if they are one."
            )
        keys = [name.zfill(20) if name.isdecimal() else name for name in names]
        order = sorted(range(len(names)), key=keys.__getitem__)
        return [names[place] for place in order], np.argsort(order)[codes]

    def _name_labels(self, table: Table) -> tuple[list[str], Array]:
        texts, codes = table.labels(self.label)
        keys = [meaning(text) for text in texts]
        names = dict(sorted(dict(zip(keys[::-1], texts[::-1], strict=True)).items()))
        for text, key in zip(texts, keys, strict=True):
            if text != names[key] and len(self.remarks) < 5:
                self.remarks.append(f"The label {text!r} was read as {names[key]!r}.")
        index = {key: position for position, key in enumerate(names)}
        return list(names.values()), np.array([index[key] for key in keys])[codes]

    def _in_use(self, names: list[str], labels: Array) -> tuple[list[str], Array]:
        seen, labels = np.unique(labels, return_inverse=True)
        used = [names[label] for label in seen]
        if not 2 <= len(seen) <= MOST_LABELS:
            found = f"items with two raters have {counted(len(seen), 'different label')}"
            fix = f"there must be from 2 to {MOST_LABELS}, so check the column or group its values"
            raise InputError(f"in {self.path.name}, {found}; {fix}", "label")
        if unseen := sorted(set(names) - set(used)):
            listed = ", ".join(repr(name[:40]) for name in unseen[:5]) + ", ..." * (len(unseen) > 5)
            self.remarks.append(f"Labels that no item with two raters has were left out: {listed}.")
        return used, labels

    def _truths(self, table: Table, items: list[str], names: list[str]) -> Array | None:
        """Each item's true label, from a column of this file or from a file of its own."""
        if self.truth_path is None:
            return (
                None if self.truth is None else _truths(table, self.item, self.truth, items, names)
            )
        own = self.label if self.truth is None else self.truth
        named = isinstance(self.item, str) and isinstance(own, str)
        item, column = (self.item, own) if named else (0, 1 if self.truth is None else own)
        with placed("truth_path"):
            keys = {"kind": _TruthFile, "path": self.truth_path, "header": self.header}
            return _truths(_TruthFile.build(keys).read(item, column), item, column, items, names)

    def item_weights(self, votes: Array) -> Floats:
        """Weigh each item as `weight` says, and remark on how."""
        pairs = votes.sum(axis=1) * (votes.sum(axis=1) - 1.0)
        crowded = 4 * pairs.sum() ** 2 / (pairs @ pairs) < len(pairs)  # by Kish's effective number
        weight = self.weight or ("items" if crowded else "pairs")
        options = {"pairs": pairs, "items": np.ones(len(pairs))}
        chosen, (other,) = options.pop(weight), options
        agreement, otherwise = (pooled_joint(votes, x).trace() for x in (chosen, options[other]))
        note = f"Each {'item' if weight == 'items' else 'pair of raters on an item'} counts alike"
        if crowded:
            note += f" (the most crowded item has {pairs.max() / pairs.sum():.0%} of the pairs)"
        self.remarks.append(
            f"{note}, and two raters agree with probability {agreement:.3f}. With "
            f'weight = "{other}" that is {otherwise:.3f}.'
        )
        return np.asarray(chosen)

    def tally(self) -> str:
        """What became of the file's rows."""
        counts = (
            "{name} has {rows:,} rows: {used:,} used, {blank:,} dropped as blank, and {repeated:,} "
            "dropped as repeats of a rater and item (the first label counts; conflicts: "
            "{conflicting:,}). Raters: {raters:,}. Items: {items:,}, including {alone:,} with one "
            "rater and so no pair."
        )
        return counts.format(name=self.path.name, **self.counts)


def _truths(
    table: Table, item: Column, column: Column, items: list[str], names: list[str]
) -> Array:
    """A blank, or a mark for no value that is not a label, leaves an item's truth unknown."""
    numbers = {meaning(name): number for number, name in enumerate(names)}
    texts, codes = table.labels(column, blanks=True)
    for code, text in enumerate(texts):
        if text and meaning(text) not in numbers and not may_mean_no_value(text):
            cause = f"no rater gave the true label {text!r}; {suggest(text, names)}"
            raise table.error(np.argmax(codes == code), cause)
    given = np.array([numbers.get(meaning(text), UNKNOWN) for text in texts])[codes]
    places = {name.removesuffix(".0"): place for place, name in enumerate(items)}  # saved as floats
    places |= {name: place for place, name in enumerate(items)}
    texts, codes = table.labels(item)
    where = np.array([places.get(x, places.get(x.removesuffix(".0"), -1)) for x in texts])[codes]
    rows, truths = np.flatnonzero((given != UNKNOWN) & (where >= 0)), np.full(len(items), UNKNOWN)
    if not len(rows):
        fix = "check that both name the items alike"
        raise InputError(f"{table.path.name} has a true label for no item with two raters; {fix}")
    truths[where[rows[::-1]]] = given[rows[::-1]]
    for row in rows[truths[where[rows]] != given[rows]][:1]:
        raise table.error(row, f"item {items[where[row]]!r} has two true labels; keep one")
    return truths
