"""A table of many joint distributions."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError, suggest
from abm.core.observed.labels import check_spelling
from abm.core.observed.rows import members_of
from abm.core.observed.totals import without_totals
from abm.core.streams import Streams
from abm.core.tables import Column, Table, TableSource
from abm.core.words import counted
from abm.models.peer_prediction.crowd import meaning
from abm.models.peer_prediction.labels import MOST_LABELS
from abm.models.peer_prediction.signals.joint import Pairwise

_ROUNDING = 0.01  # how far from 1 the sum of rounded probabilities may be


class _Parsed(NamedTuple):
    """Each question's labels and joint, and why any others cannot be run."""

    joints: dict[str, tuple[list[str], Floats]]
    left_out: dict[str, str]


class _JointTable(TableSource):
    question_column: Column = "question"
    first: Column = "first"
    second: Column = "second"
    probability: Column = "probability"

    def parsed(self) -> _Parsed:
        table = self.read(self.question_column, self.first, self.second, self.probability)
        known: dict[str, _Parsed] = table.derived  # which a sweep's cells share
        if (keys := repr([self.decimal, self.blank, self.currencies, self.totals])) not in known:
            known[keys] = self._parse(table)
        return known[keys]

    def _parse(self, table: Table) -> _Parsed:
        labels = [self.question_column, self.first, self.second]
        table = without_totals(table, labels, [self.probability], None)
        questions, codes = table.labels(self.question_column)
        check_spelling(table.error, questions, codes, "question")
        weights = table.numbers(self.probability)
        for row in np.flatnonzero(weights < 0)[:1]:
            raise table.error(row, f"{weights[row]:g} is negative; give a probability or a count")
        columns = table.labels(self.first), table.labels(self.second)
        spelt = {meaning(text): text for texts, _ in columns for text in texts}
        number = {key: place for place, key in enumerate(sorted(spelt))}
        names = np.array([spelt[key] for key in number])
        pairs = np.array([np.array([number[meaning(x)] for x in xs])[at] for xs, at in columns])
        unequal = {(q, x, y) for q, x, y in zip(codes, *pairs, strict=True) if x != y}
        if unequal and not any((q, y, x) in unequal for q, x, y in unequal):
            fix = "share each pair's probability between its two orders, or list the other with 0"
            raise InputError(f"{self.path.name} has unequal labels in one order only; {fix}")
        found, counts = _Parsed({}, {}), bool((weights == np.rint(weights)).all())
        for question, rows in zip(questions, members_of(codes), strict=True):
            _check_question(table, question, rows, pairs[:, rows], None if counts else weights)
            used = rows[weights[rows] > 0]
            seen, cells = np.unique(pairs[:, used], return_inverse=True)
            if not 2 <= len(seen) <= MOST_LABELS:
                found.left_out[question] = f"has {counted(len(seen), 'label')}"
                continue
            joint = np.zeros((len(seen), len(seen)))
            joint[*cells.reshape(2, -1)] = weights[used] / math.fsum(weights[used])
            if joint.sum(axis=0).all() and joint.sum(axis=1).all():
                found.joints[question] = names[seen].tolist(), joint
            else:
                found.left_out[question] = "has a label that only one of the two raters sees"
        return found


def _check_question(
    table: Table, question: str, rows: Array, pairs: Array, chances: Floats | None
) -> None:
    _, firsts = np.unique(pairs[0] * (pairs.max() + 1) + pairs[1], return_index=True)
    for row in np.delete(rows, firsts)[:1]:
        raise table.error(row, f"question {question!r} has this pair twice; delete one row")
    if chances is not None and abs((total := math.fsum(chances[rows])) - 1) > _ROUNDING:
        cause = f"the probabilities of question {question!r} sum to {total:.4g}, not 1"
        raise table.error(rows[0], f"{cause}; list every pair, in both orders")


class _Listing(_JointTable, family="questions"):
    """A table's checked keys, before any question is chosen."""


class Joints(_JointTable, Pairwise, kind="joints"):
    """One `question` from a file with the joint distribution of two raters' labels for each.

    A row has the `probability`, or the count, of a `first` and a `second` label. Sweep `question`
    over "all" to run each, and get one pooled answer.
    """

    question: str | int | None = None

    is_one_of_many = True

    def __post_init__(self) -> None:
        joints, left_out = self.parsed()
        question = next(iter(joints)) if self.question is None and len(joints) == 1 else None
        question = question or str(self.question)
        if question in left_out:
            cause = f"{question!r} {left_out[question]}; it needs from 2 to {MOST_LABELS} for both"
            raise InputError(cause, "question")
        if question not in joints and self.question in (None, "all"):
            fix = 'or run each with "signals.question" = "all" under [sweep]'
            count = counted(len(joints), "question")
            raise InputError(f"name one of the file's {count}, {fix}", "question")
        if question not in joints:
            fix = suggest(question, joints)
            raise InputError(f"{self.path.name} has no question {question!r}; {fix}", "question")
        self.names, self.joint = joints[question]
        self._notes = [
            f"Question {name!r} {why}, and is left out." for name, why in left_out.items()
        ]

    @classmethod
    def choices(cls, key: str, table: dict[str, Any], folder: Path) -> list[Any]:
        if key != "question":
            return super().choices(key, table, folder)
        keys = {name: table[name] for name in _Listing.parameters() if name in table}
        return list(_Listing.build({**keys, "kind": _Listing}, folder).parsed().joints)

    def luck(self, streams: Streams) -> Streams:
        return streams.role(f"question {self.question}")

    def notes(self) -> Sequence[str]:
        return self._notes
