"""Amounts in more than one currency."""

import json
import re

import numpy as np

from abm.core.arrays import Floats
from abm.core.tables import Column, Table
from abm.core.tables.marks import currency_in, spelling

CURRENCY = r"currency( code| iso)?|ccy|währung|devise|moneda"  # names of a column that tells it


def is_named(column: Column, pattern: str) -> bool:
    """Whether a column's name, however it is spelt, matches a pattern."""
    return bool(re.fullmatch(pattern, spelling(str(column))))


def exchange_rates(table: Table, column: Column, by_sign: bool = False) -> Floats | float:
    """What turns each row's amount into one currency. If several are used, `currencies` must say.

    A row's currency is the sign beside its number, or, unless `by_sign`, what a column named for
    currencies holds.
    """
    index = {"": 0}
    codes = np.zeros(len(table), np.int32)
    if not (cells := table.columns[column]).plain:
        codes = cells.map(lambda text: index.setdefault(currency_in(text), len(index)), np.int32)
    for other, cells in table.columns.items():
        if not by_sign and is_named(other, CURRENCY):
            codes = cells.map(lambda x: index.setdefault(x.strip().upper(), len(index)), np.int32)
    if len(index) == 1 or table.keys.currencies == {}:
        return 1.0
    names, (used, first) = list(index), np.unique(codes, return_index=True)
    rows = {names[code]: row for code, row in zip(used, first, strict=True) if code}
    rates = {name.upper(): rate for name, rate in (table.keys.currencies or {}).items()}
    if not rates and len(rows) < 2:
        return 1.0
    for name in [name for name in rows if name not in rates][-1:]:
        listed = ", ".join(f"{each} (row {table.rows[rows[each]]})" for each in list(rows)[:6])
        keys = ", ".join(f"{json.dumps(each, ensure_ascii=False)} = ..." for each in list(rows)[:6])
        fix = f"give each one's worth with currencies = {{ {keys} }}"
        fix += ", or set currencies = {} if the amounts are converted already"
        raise table.error(rows[name], f"column {column!r} has amounts in {listed}; {fix}")
    return np.array([rates.get(name, 1.0) for name in names])[codes]


def amounts(table: Table, column: Column) -> Floats:
    """The column as numbers, in one currency."""
    return table.numbers(column) * exchange_rates(table, column)
