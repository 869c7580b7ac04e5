"""A market of the user's own items."""

from collections.abc import Sequence
from dataclasses import field
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from abm.core.arrays import FloatMatrix, Floats
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import NonNegative, Positive
from abm.core.observed.features import categories_note, encode, lacks_number, text_features
from abm.core.observed.money import CURRENCY, amounts
from abm.core.observed.totals import without_totals
from abm.core.streams import Streams, uniform
from abm.core.tables import Column, Table, TableSource
from abm.models.pricing.markets.base import MOST_DIMENSIONS, Decoy, Market, Shape
from abm.models.pricing.markets.features import MOST_CELLS, whiten
from abm.models.pricing.problem import Problem


class TableMarket(TableSource, Market, kind="table"):
    """Items drawn at random from a file, whose `value` column is what a buyer would pay.

    `features` may hold numbers or text; list under `categorical` any whose numbers are mere codes.
    A blank is a category of its own; a row that lacks a number is dropped.
    Of the values, the seller is told only `price_range`, by default the lowest and the highest.
    `tolerance` is in the table's units, and by default 5% of the highest price.
    """

    features: Annotated[list[Column], Field(min_length=1)]
    value: Column
    categorical: list[Column] = field(default_factory=list)
    price_range: tuple[NonNegative, Positive] | None = None
    tolerance: Positive | None = None

    def __post_init__(self) -> None:
        if self.value in self.features:
            cause = f"{self.value!r} is the value, which the seller must not see"
            raise InputError(f"{cause}; remove it from the features", "features")
        if self.price_range and self.price_range[0] >= self.price_range[1]:
            raise InputError("give the lowest price first, and then a higher one", "price_range")
        table = self.read(*self.features, self.value, telling=CURRENCY)
        table = without_totals(table, self.features, [self.value])
        self._notes = list(table.notes)
        text = text_features(table, self.features, self.categorical)
        numeric = [column for column in self.features if column not in text]
        table = self._complete_rows(table, numeric)
        self._read_values(table)
        self._read_features(encode(table, numeric, text, MOST_DIMENSIONS, MOST_CELLS), text)

    def _complete_rows(self, table: Table, numeric: list[Column]) -> Table:
        """The rows that lack no number. `blank` fills in a feature, but never the value."""
        needed = [*(numeric if self.blank is None else []), self.value]
        gaps = {column: lacks_number(table, column) for column in needed}
        dropped = np.any(list(gaps.values()), axis=0)
        self.dropped = int(dropped.sum())
        where = ", ".join(f"{gap.sum():,} in {name!r}" for name, gap in gaps.items() if gap.any())
        if 2 * self.dropped > len(table):
            worst = max(gaps, key=lambda column: gaps[column].sum())
            lost = f"{self.dropped:,} of the {len(table):,} rows of {self.path.name}"
            fix = (
                f"leave out {worst!r}, list it under categorical, or set blank = 0 if blank means 0"
            )
            fix = "check the value column, or delete those rows" if worst == self.value else fix
            raise InputError(f"{lost} lack a number ({where}); {fix}")
        if self.dropped:
            self._notes.append(
                f"Dropped {self.dropped:,} of {len(table):,} rows for missing cells ({where}); "
                f"the first is row {table.rows[dropped][0]}."
            )
        return table.where(~dropped)

    def _read_values(self, table: Table) -> None:
        self.values = values = amounts(table, self.value)
        for index in np.flatnonzero(values < 0).tolist():
            cause = f"the value {values[index]:g} is negative"
            raise table.error(index, f"{cause}; correct it, or delete the row")
        if not values.any():
            raise InputError(f"every value in {self.path.name} is 0; is this the column?", "value")
        self.low, self.high = self.price_range or (float(values.min()), float(values.max()))
        if outside := np.count_nonzero((values < self.low) | (values > self.high)):
            self._notes.append(f"Items whose values lie outside the price range: {outside:,}.")

    def _read_features(self, blocks: dict[Column, Floats], text: list[Column]) -> None:
        columns = np.hstack(list(blocks.values()))
        if not columns.size:
            cause = f"every feature is constant in {self.path.name}"
            raise InputError(f"{cause}; give one that differs between items", "features")
        for column, block in blocks.items():
            if not block.size:
                self._notes.append(f"Feature {column!r} is constant, and was left out.")
        self._notes += categories_note(blocks, text)
        self.items = whiten(columns)
        if repeats := 1 + columns.shape[1] - self.items.shape[1]:
            self._notes.append(f"Left out {repeats} of the dimensions, which repeat the others.")

    def problem(self, rounds: int) -> Problem:
        dimension, low = self.items.shape[1], self.low / self.high
        tolerance = self.tolerance / self.high if self.tolerance else 0.05
        guess = ((low + 1) / 2,) + (0.0,) * (dimension - 1)
        return Problem(dimension, rounds, low, tolerance, guess, linear=False, unit=self.high)

    def start(self, problem: Problem, streams: Streams, shape: Shape) -> None:
        self.keys, self.worth = streams.role("items").keys(), self.values / self.high
        self.shown = np.zeros(len(streams), np.uint64)

    @kernel
    def show(self, round: int, features: FloatMatrix, value: Floats) -> None:
        items, rows = self.items, self.shown
        for r in range(len(rows)):
            rows[r] = int(uniform(self.keys[r], round) * len(items))
            value[r] = self.worth[rows[r]]
        for i in range(len(features)):  # the other order evicts its own writes from the cache
            for r in range(len(rows)):
                features[i, r] = items[rows[r], i]

    def decoy(self, streams: Streams) -> Decoy:
        return Decoy(np.zeros((1, len(streams))), 0.5)

    def facts(self) -> dict[str, Any]:
        values = np.sort(self.values)
        prices = values.clip(self.low, self.high)
        earned = prices * (len(values) - np.searchsorted(values, prices))
        best = {"price": prices[earned.argmax()], "share": earned.max() / values.sum()}
        return {"rows": len(prices), "dropped": self.dropped, "single_price": best}

    def notes(self) -> Sequence[str]:
        source = (
            f"Items are drawn from {len(self.values):,} rows of {self.path.name}, and column "
            f"{self.value!r} is taken as what a buyer would pay. Of it, the seller is told only "
            f"to price from {self.low:,.10g} to {self.high:,.10g}."
        )
        return [source, *self._notes]
