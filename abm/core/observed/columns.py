"""The columns of a test's results: which rows to use, their periods, and their numbers."""

import re
from typing import Literal

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError, suggest
from abm.core.observed.money import amounts, exchange_rates, is_named
from abm.core.tables import Column, Table
from abm.core.tables.marks import spelling

Measure = Literal["trials", "successes", "reward", "count", "mean", "variance", "sd"]
Value = str | int | float | bool
TIME = r"(\w+ )?(da(y|te)|week|month|period|phase|time(stamp)?)|ds|dt|tag|datum|time since start"
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})*(\.\d*)?")
_TIME_OF_DAY = re.compile(r"(?<=\d)[T ,]+\d\d?:\d\d.*")


def selected(table: Table, wanted: dict[str, list[Value]]) -> Table:
    """The rows that have one of the listed values in each of these columns."""
    for column, values in wanted.items():
        names, codes = table.labels(column, blanks=True)
        meanings = [_meaning(name) for name in names]
        for value in values:
            if _meaning(value) not in meanings:
                fix = suggest(value, names)
                raise InputError(f"no row that is left has {value!r}; {fix}", "where", column)
        if not values:
            raise InputError("lists no value; give one", "where", column)
        table = table.where(np.isin(meanings, [_meaning(value) for value in values])[codes])
    return table


def _meaning(value: Value) -> str:
    return re.sub(r"^(-?\d+)\.0+$", r"\1", spelling(str(value)))


def days(table: Table, column: Column) -> Array:
    """A code for each value of a column, in which the times of one day count as one."""
    index: dict[str, int] = {}
    is_time = is_named(column, TIME)

    def code(text: str) -> int:
        if is_time and _UNIX_TIME.fullmatch(text):
            text = str(int(text[:10]) // 86_400)
        return index.setdefault(_TIME_OF_DAY.sub("", text.strip()), len(index))

    return table.columns[column].map(code, int)


def times(table: Table, column: Column) -> Array | None:
    """Each row's place in time, if the column leaves no doubt: by ISO dates, or a count of periods.

    Numbers with a gap, such as days 31 and 1, may have wrapped round.
    """
    names, codes = table.labels(column, blanks=True)
    if all(re.match(r"\d{4}-\d\d-\d\d", name) for name in names):
        return np.asarray(np.unique(names, return_inverse=True)[1][codes])
    numbers = table.columns[column].parsed(".")
    return numbers if np.ptp(numbers) == len(names) - 1 else None


def row_numbers(table: Table, columns: dict[Measure, Column]) -> tuple[Floats, ...]:
    """Each row's number of observations, their sum, and their squares about their own mean."""
    if "reward" in columns:
        return np.ones(len(table)), amounts(table, columns["reward"]), np.zeros(len(table))
    if "trials" in columns:
        trials = table.numbers(columns["trials"], whole=True)
        successes = table.numbers(columns["successes"], whole=True)
        return trials, successes, successes * (1 - successes / np.maximum(trials, 1))
    counts = table.numbers(columns["count"], whole=True)
    rates = exchange_rates(table, columns["mean"])
    key: Measure = "sd" if "sd" in columns else "variance"
    spreads = table.numbers(columns[key])
    for row in np.flatnonzero(spreads < 0)[:1]:
        raise table.error(row, f"the {key} is {spreads[row]:g}; it should be 0 or more")
    variances = (spreads**2 if key == "sd" else spreads) * rates**2
    sums = counts * table.numbers(columns["mean"]) * rates
    return counts, sums, np.maximum(counts - 1, 0) * variances
