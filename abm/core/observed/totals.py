"""Rows that only add up other rows."""

import functools
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError
from abm.core.observed.rows import Rows, members_of
from abm.core.tables import Column, Table
from abm.core.tables.marks import spelling, tidy

_WORD = r"((sub|grand)?total[est]?|totaal|(zwischen)?summe|(ins)?gesamt\w*|sum|合[計计]|总计|итого)"
_ALL = r"(all|overall|combined|everyone)( (users|visitors|traffic|varia(nt|tion)s|arms|groups))?"
_MENTIONS_TOTAL = re.compile(rf"\b{_WORD}\b|^{_ALL}$", re.I)
_IS_SUMMARY = re.compile(rf"(\w+\W)?{_WORD}( \w+)?\W*|{_ALL}|average|mean", re.I)
_IS_CONTROL = re.compile(r"[ck]ontr[oô]l|baseline|holdout|original|default|^(a|0)$", re.I)


def without_totals(
    table: Table,
    labels: Sequence[Column],
    numbers: Sequence[Column],
    least: int | None = 5,
    groups: Column | None = None,
) -> Table:
    """The table without its totals, with a note on any. A doubtful row is a question.

    The key `totals` answers it: it lists the rows to leave out, by label or by number. Each of
    the `groups`, such as the tests in a file, may have totals of its own. With no `numbers`,
    only the listed rows are left out.
    """
    if table.keys.totals == []:
        return table
    found, every = np.zeros(len(table), bool), [*labels, *([] if groups is None else [groups])]
    for name in table.keys.totals or ():
        listed = table.rows == name if isinstance(name, int) else _labelled(table, every, name)
        if not listed.any():
            raise InputError(f"{table.path.name} has no row {name!r}; remove it", "totals")
        found |= listed
    if found.all():
        raise InputError(f"these are all the rows of {table.path.name}; list fewer", "totals")
    if numbers:
        found[~found] = find_totals(table.where(~found), every, numbers, least)
    if groups is not None:
        group = table.labels(groups, blanks=True)[1]
        members = members_of(group)
        for each in np.unique(group[_suspects(table, labels)[1] & ~found]):
            own = members[each][~found[members[each]]]
            found[own] = find_totals(table.where(own), labels, numbers, least)
    rows, table = table.rows[found], table.where(~found)
    if table.keys.totals is None and numbers:
        _ask_about_summaries(table, labels, numbers[0])
        _ask_about_footer(table, labels[:1], numbers)
    notes = [f"Row {row} is a total, and was left out." for row in rows[:1]]
    if len(rows) > 1:
        notes = [f"{len(rows):,} rows are totals, and were left out; the first is row {rows[0]}."]
    return replace(table, notes=(*table.notes, *notes))


def _labelled(table: Table, labels: Sequence[Column], name: str) -> Array:
    numbered = (table.columns[x].parsed(".") == int(name) for x in labels if name.isdecimal())
    spelt = _matching(table, labels, lambda text: spelling(text) == spelling(name))
    return functools.reduce(np.logical_or, numbered, spelt)


def _matching(table: Table, labels: Sequence[Column], test: Callable[[str], object]) -> Array:
    found = (table.columns[label].holds(lambda text: test(tidy(text))) for label in labels)
    return functools.reduce(np.logical_or, found, np.zeros(len(table), bool))


def _suspects(table: Table, labels: Sequence[Column]) -> tuple[Array, Array]:
    """The rows that a label calls a total, and those together with the rows that lack a label."""
    named = _matching(table, labels, _MENTIONS_TOTAL.search)
    return named, functools.reduce(np.logical_or, map(table.blank, labels), named)


def find_totals(
    table: Table, labels: Sequence[Column], numbers: Sequence[Column], least: int | None = 5
) -> Array:
    """Marks the rows that add up others, in every column of `numbers`.

    A row that one of the `labels` calls a total, or leaves blank, counts if it sums all the others.
    Several count if each sums the rest, or the group above or below it. With no such label, only
    the first or last row counts, and only if it sums `least` others: among fewer it may be chance.
    """
    (named, suspects), found = _suspects(table, labels), np.zeros(len(table), bool)
    for values in _readings(table, numbers) if suspects.any() or least else ():
        values[gaps := np.isnan(values)] = 0
        is_long = least and np.count_nonzero(values.any(axis=1)) > least
        ends = np.flatnonzero(~gaps.all(axis=1))[[0, -1]] if is_long else ()
        found |= _subtotals(values, suspects) | _subtotals(values, named)
        found |= _grand_total(values, suspects, ends)
    return found


def _readings(table: Table, numbers: Sequence[Column]) -> list[Floats]:
    """The columns as (row, column), with each decimal mark that may be meant, and NaN for a gap."""
    columns = [table.columns[column] for column in numbers]
    marks = table.marks(numbers[0], whole=len(numbers) > 1)
    return [np.column_stack([cells.parsed(mark) for cells in columns]) for mark in marks]


def _agree(values: Floats, sums: Floats, within: float = 2e-4) -> Array:
    """A total of unrounded numbers differs a little from that of those shown: four digits do."""
    return np.asarray((abs(values - sums) <= within * abs(values)).all(axis=1) & values.any(axis=1))


def _grand_total(values: Floats, labelled: Array, ends: Iterable[int]) -> Array:
    suspects, total = labelled & (len(values) > 2), values.sum(axis=0)
    for row in ends:
        if _agree(values[[row]], total - values[[row]])[0]:
            suspects[row] |= (values == values[row]).all(axis=1).sum() == 1  # as ±1 would not be
    suspects[suspects] = _agree(values[suspects], total - values[suspects])
    return np.asarray(suspects & (suspects.sum() == 1))


def _subtotals(values: Floats, suspects: Array) -> Array:
    rows = np.flatnonzero(suspects)
    if not 2 <= len(rows) <= len(values) / 2:
        return np.zeros_like(suspects)
    running = np.cumsum(np.where(suspects[:, None], 0, values), axis=0)
    groups = np.diff(running[rows], axis=0, prepend=0, append=running[-1:])
    sums = groups[:-1], groups[1:], running[-1]
    return np.asarray(suspects & np.any([_agree(values[rows], s) for s in sums], axis=0).all())


def _ask_about_summaries(table: Table, labels: Sequence[Column], column: Column) -> None:
    """Ask about rows that are named like a total, and are placed or sized like one."""
    named = _matching(table, labels, _IS_SUMMARY.fullmatch)
    if not named.any() or 2 * named.sum() > len(table):
        return
    values = abs(np.nan_to_num(_readings(table, [column])[0][:, 0]))
    ours, others = values[named], values[~named]
    last = named[-1] and len(ours) == 1
    if last or (ours.max() > others.max() and ours.min() > np.median(others)):
        row = int(named.argmax())
        label = next(c for c in labels if _IS_SUMMARY.fullmatch(tidy(table.text(c, row))))
        names = table.where(named).labels(label, blanks=True)[0]
        raise _question(table, row, names, "looks like a total, but the rows do not add up to it")


def _ask_about_footer(table: Table, labels: Sequence[Column], numbers: Sequence[Column]) -> None:
    """A line of text below the table would become an arm, if its blanks were read as numbers."""
    for label in labels if table.keys.blank is not None else ():
        names, codes = table.labels(label, blanks=True)
        if all(table.blank(each)[codes == codes[-1]].tolist() == [True] for each in numbers):
            cause = "has no numbers, so it may be a remark"
            raise _question(table, len(table) - 1, [names[codes[-1]]], cause)


def ask_about_ends(rows: Rows) -> None:
    """Ask about an arm in the first or last row that is about the sum of all the others.

    A control may well be that large, so one that is named as such is taken for an arm.
    """
    if rows.table.keys.totals is not None or len(rows.arms) < 3:
        return
    values = np.column_stack([rows.counts, rows.sums])
    for row, within in (0, 2e-4), (len(values) - 1, 0.02):
        name, own = rows.names[rows.arms[row]], values[[row]]
        alone = np.count_nonzero(rows.arms == rows.arms[row]) == 1
        adds_up = _agree(own, values.sum(axis=0) - own, within)[0]
        if alone and adds_up and not _IS_CONTROL.search(name):
            cause = "is about the sum of the other rows"
            raise _question(rows.table, rows.places[row], [name], cause)


def _question(table: Table, row: int, names: list[str], cause: str) -> InputError:
    listed = json.dumps([name for name in names[:5] if name], ensure_ascii=False)
    fix = f"set totals = {listed} to leave it out, or totals = [] if it is data"
    return table.error(row, f"{names[0][:40]!r} {cause}; {fix}")
