"""Columns that describe a row, as numbers or as categories."""

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.errors import InputError
from abm.core.observed.money import exchange_rates
from abm.core.tables import Column, Table
from abm.core.tables.marks import WORDS, may_mean_no_value, spelling

MOST_CELLS = 250_000_000  # 2 GB


def lacks_number(table: Table, column: Column) -> Array:
    """Which rows are blank, or hold one of the usual marks for a missing number."""
    cells = table.columns[column]
    return cells.holds(lambda text: may_mean_no_value(text) or spelling(text) in ("", "none"))


def is_numeric(table: Table, column: Column) -> bool:
    """Whether most of the filled cells are numbers. The rest are then mistakes, not categories.

    "Yes" and "no" are numbers only beside other numbers, and not beside other words.
    """
    if (cells := table.columns[column]).plain:
        return True
    numbers = ~np.isnan(cells.parsed(table.marks(column)[0]))
    words = np.count_nonzero(~numbers & ~lacks_number(table, column))
    numerals = np.count_nonzero(numbers & ~cells.holds(lambda text: spelling(text) in WORDS))
    return bool(numerals > words or (numbers.any() and not words) or table.blank(column).all())


def text_features(table: Table, features: list[Column], categorical: list[Column]) -> list[Column]:
    """The features that are categories: those that are listed as such, and those of words."""
    for column in categorical:
        if column not in features:
            raise InputError(f"{column!r} is not a feature; add it to features", "categorical")
    return [column for column in features if column in categorical or not is_numeric(table, column)]


def _numbers(table: Table, column: Column) -> Floats:
    try:
        values = table.numbers(column)
    except InputError as error:
        fix = "If the column holds categories, list it under categorical too."
        raise InputError(f"{error.message.removesuffix('.')}. {fix}") from None
    return values * exchange_rates(table, column, by_sign=True)


def _categories(table: Table, column: Column) -> Array:
    """Each row's category, from 0. Blank is one; case and spacing do not tell them apart."""
    labels, codes = table.labels(column, blanks=True)
    return np.unique([spelling(label) for label in labels], return_inverse=True)[1][codes]


def encode(
    table: Table, numeric: list[Column], text: list[Column], most: int, cells: int = MOST_CELLS
) -> dict[Column, Floats]:
    """Each column as (row, coordinate): a number as it is, and text as an indicator for each
    category but the first. A constant column has no coordinates.

    There may be `most` coordinates, and `cells` numbers in all.
    """
    codes = {column: _categories(table, column) for column in text}
    width = 1 + len(numeric) + sum(int(each.max()) for each in codes.values())
    if width > most:
        cause = f"these make {width:,} dimensions, above the limit of {most}"
        widest = max(codes, key=lambda column: codes[column].max(), default=None)
        fix = "use fewer" if widest is None else f"leave out {widest!r}, or merge its categories"
        raise InputError(f"{cause}; {fix}", "features")
    if width * len(table) > cells:
        cause = f"{len(table):,} rows of {width} dimensions are above the limit of {cells:,}"
        raise InputError(f"{cause} numbers; use a sample of the rows", "path")
    blocks: dict[Column, Floats] = {}
    for column in numeric:
        values = _numbers(table, column)
        blocks[column] = values[:, None][:, : int(np.ptp(values) > 0)]
    for column, each in codes.items():
        blocks[column] = (each[:, None] == np.arange(1, each.max() + 1)).astype(float)
    return blocks


def categories_note(blocks: dict[Column, Floats], text: list[Column]) -> list[str]:
    """The note, if any, that says which columns were read as categories, and of how many."""
    counts = ", ".join(f"{c!r} ({blocks[c].shape[1] + 1})" for c in text if blocks[c].size)
    return [f"Read as unordered categories, not numbers: {counts}."] if counts else []
