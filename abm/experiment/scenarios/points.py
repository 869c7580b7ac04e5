"""A sweep's points, from a table that has a column for each key and a row for each point."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from abm.core.errors import InputError, placed
from abm.core.observed.features import is_numeric
from abm.core.observed.totals import find_totals, without_totals
from abm.core.tables import Column, Table, TableSource
from abm.core.tables.marks import WORDS, may_mean_no_value, spelling
from abm.experiment.scenarios.sources import parse_setting
from abm.experiment.scenarios.sweep import MOST_CELLS


class Points(TableSource, family="points", kind="points"):
    """A table with a column for each swept key, named by it, and a row for each point."""

    def values(self) -> dict[str, list[Any]]:
        """Each key's values, in the order of the rows."""
        table = self.read()
        table = without_totals(table, list(table.columns), [])
        if len(table) > MOST_CELLS:
            raise InputError(f"has more rows than the limit of {MOST_CELLS:,} cells")
        numeric = [column for column in table.columns if is_numeric(table, column)]
        if numeric and self.totals is None:
            for row in np.flatnonzero(find_totals(table, list(table.columns), numeric[-1:], None)):
                fix = f"set totals = [{table.rows[row]}] to leave it out, or totals = [] to keep it"
                raise table.error(row, f"this is a total of the other rows; {fix}")
        return {str(column): _values(table, column) for column in table.columns}


def with_points(sweep: Any, folder: Path) -> Any:
    """The sweep with any table of `points` written out, so that the results need no file."""
    points = sweep.get("points") if isinstance(sweep, Mapping) else None
    if points is None or (isinstance(points, Mapping) and "path" not in points):
        return sweep
    with placed("sweep", "points"):
        source = Points.build(points if isinstance(points, Mapping) else {"path": points}, folder)
        return {**sweep, "points": source.values()}


def _values(table: Table, column: Column) -> list[Any]:
    """Numbers as any table writes them; otherwise each cell as `--set` would read it."""
    cells = table.columns[column]
    texts = cells.map(str.strip, object)
    numbers = ~np.isnan(cells.parsed(table.marks(column)[0]))
    gaps = cells.holds(lambda text: not text.strip() or may_mean_no_value(text))
    words = any(spelling(text) in WORDS or re.match(r"0\d+$", text) for text in texts)
    if (numbers | gaps).all() and not words:
        values: Sequence[Any] = table.numbers(column).tolist()
        if not all(value.is_integer() and abs(value) < 1e19 for value in values):
            return list(values)
        # A seed may have more digits than a float.
        return [int(x if x.isdecimal() else value) for x, value in zip(texts, values, strict=True)]
    labels, codes = table.labels(column)
    settings = [parse_setting(f"value={label}")[1] for label in labels]
    dated = [hasattr(value, "isoformat") for value in settings]  # a date is a name, as of a test
    return [labels[code] if dated[code] else settings[code] for code in codes]
