"""Which algorithm would a firm choose? The game in which two rivals each pick one.

A study plays it by sweeping both of the keys that a model's facts name; see `abm.facts.rivals`.
"""

import copy
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from abm.core.arrays import FloatMatrix, Floats
from abm.facts.rivals import RivalsFacts
from abm.results.cell import Cell, side_by_side
from abm.results.cells import Cells
from abm.results.stats import Estimate, estimate

Verdict = Literal["yes", "no", "cannot tell"]
MOST_MIXED = 8  # algorithms among which mixed equilibria are sought
_ROUNDING = 1e-9


def mixed_equilibria(first: FloatMatrix, second: FloatMatrix) -> Iterator[tuple[Floats, Floats]]:
    """The equilibria in which both players mix, by trying every pair of equally large supports.

    Payoffs are (first's choice, second's choice). Only a game with exact ties can have others.

    >>> pennies = np.array([[3.0, 0.0], [0.0, 1.0]])
    >>> [[mix.tolist() for mix in each] for each in mixed_equilibria(pennies, -pennies)]
    [[[0.25, 0.75], [0.25, 0.75]]]
    """
    first, second = (each / (np.abs(each).max() or 1) for each in (first, second))
    for size in range(2, min(first.shape) + 1):
        supports = (itertools.combinations(range(count), size) for count in first.shape)
        for rows, columns in itertools.product(*supports):
            one, two = _balancing(second.T, columns, rows), _balancing(first, rows, columns)
            if one is not None and two is not None:
                yield one, two


def _balancing(payoffs: FloatMatrix, rows: Sequence[int], used: Sequence[int]) -> Floats | None:
    """The mix of the `used` columns against which exactly these rows are best, if there is one."""
    size, mix = len(rows), np.zeros(payoffs.shape[1])
    system = np.block([[payoffs[np.ix_(rows, used)], -np.ones((size, 1))], [np.ones(size), 0]])
    if np.linalg.matrix_rank(system) <= size:
        return None
    *mix[list(used)], value = np.linalg.solve(system, np.eye(size + 1)[-1])
    is_best = (payoffs @ mix <= value + _ROUNDING).all()
    return mix if is_best and mix[list(used)].min() > _ROUNDING else None


class PayoffMatrix:
    """Every pairing of one variant at one point of the rest of the sweep, as `cells[row][column]`.

    The first rival picks the row. `names` has each rival's algorithms, and `metrics` its payoff.
    The cells are given row by row.
    """

    def __init__(self, cells: list[Cell]) -> None:
        self.first = cells[0]
        self.rivals = rivals = self.first.read(RivalsFacts)["rivals"]
        self.metrics = [f"{rivals['payoff']}_{seat}" for seat in (0, 1)]
        self.names = [self.first.names.values(key) for key in rivals["keys"]]
        width = len(self.names[1])
        self.cells = [cells[start : start + width] for start in range(0, len(cells), width)]

    def pairings(self) -> Iterator[tuple[int, int, Cell]]:
        """Each row and column, with its cell."""
        return ((i, j, cell) for i, row in enumerate(self.cells) for j, cell in enumerate(row))

    def means(self, metric: str) -> FloatMatrix:
        """A metric's mean in each pairing."""
        return np.array([[cell.mean(metric) for cell in row] for row in self.cells], float)

    def is_equilibrium(self, row: int, column: int) -> Verdict:
        """Whether neither rival gains by another algorithm, judged by paired 95% intervals."""
        here = self.cells[row][column]
        others = [each[column] for each in self.cells], self.cells[row]
        gains = [
            other.minus(here, metric)
            for metric, switches in zip(self.metrics, others, strict=True)
            for other in switches
            if other is not here
        ]
        slack = _ROUNDING * np.nan_to_num(np.abs(self.means(self.metrics[0]))).max()
        if any(gain.low > slack for gain in gains):
            return "no"
        return "yes" if all(gain.high <= slack for gain in gains) else "cannot tell"

    def equilibria(self) -> Iterator[tuple[int, int, Cell, Verdict]]:
        """The pairings that are, or may be, equilibria."""
        for i, j, cell in self.pairings():
            if (verdict := self.is_equilibrium(i, j)) != "no":
                yield i, j, cell, verdict

    def mixed(self) -> list[tuple[Floats, Floats]]:
        """The mixed equilibria of the mean payoffs."""
        first, second = map(self.means, self.metrics)
        if max(first.shape) > MOST_MIXED or np.isnan([first, second]).any():
            return []
        return list(mixed_equilibria(first, second))

    def under(self, mixes: tuple[Floats, Floats], metric: str) -> Estimate:
        """A metric if the rivals draw their algorithms with these chances, taken as exact."""
        weights = np.outer(*mixes)
        used = [(weights[i, j], cell) for i, j, cell in self.pairings() if weights[i, j]]
        values = side_by_side([cell for _, cell in used], metric)
        return estimate(np.array([weight for weight, _ in used]) @ values)


def payoff_matrices(cells: Cells) -> list[PayoffMatrix]:
    """A matrix for each setting in which every pairing has results."""
    if not cells or "payoffs" not in cells[0].sections:
        return []
    paired = cells.where(lambda c: c.replications and _keys(c) and c.swept.keys() >= {*_keys(c)})
    variants = paired.grouped(lambda cell: cell.variant).values()
    return [PayoffMatrix(setting) for each in variants for setting in _settings(each)]


def _keys(cell: Cell) -> list[str]:
    return cell.read(RivalsFacts)["rivals"]["keys"] if len(cell.swept) > 1 else []


def _settings(cells: Cells) -> list[list[Cell]]:
    """Every way to take one cell from each pairing, so that they agree on the other swept keys.

    A key that only some algorithms have, such as `epsilon`, is missing from the other pairings'
    cells. Those serve at each of its values.
    """
    keys = _keys(cells[0])
    pairings = cells.grouped(lambda cell: tuple(map(cell.shown, keys)))
    settings: list[tuple[dict[str, Any], list[Cell]]] = [({}, [])]
    known: set[str] = set()
    for names in itertools.product(*map(cells[0].names.values, keys)):
        played = pairings.get(names, Cells())
        own = {key for cell in played for key in cell.swept if key not in keys}
        shared, known = list(own & known), own | known
        alike = played.grouped(lambda cell: repr([*map(cell.swept.get, shared)]))  # noqa: B023
        settings = [
            (point | cell.swept, [*chosen, cell])
            for point, chosen in settings
            for cell in alike.get(repr([*map(point.get, shared)]), [])
        ]
    return [[_at(point, cell, chosen) for cell in chosen] for point, chosen in settings]


def _at(point: dict[str, Any], cell: Cell, others: list[Cell]) -> Cell:
    """A cell under all the swept keys of a point, with the labels that others have for them."""
    if cell.swept.keys() == point.keys():
        return cell
    placed = copy.copy(cell)
    placed.swept = point | cell.swept
    labels = {key: each.labels[key] for each in [*others, cell] for key in each.swept}
    placed.labels = cell.labels | labels
    return placed


def payoff_frame(cells: Cells) -> pd.DataFrame:
    """A row for each pairing: both payoffs and the customers' welfare, each with its 95% interval;
    the replications that they rest on; and whether the pairing is an equilibrium."""
    rows = []
    for matrix in payoff_matrices(cells):
        for i, j, cell in matrix.pairings():
            row = {k: v for k, v in cell.labels.items() if k not in matrix.rivals["keys"]}
            row |= {"algorithm_0": matrix.names[0][i], "algorithm_1": matrix.names[1][j]}
            for metric in [*matrix.metrics, matrix.rivals["welfare"]]:
                found = cell.summary[metric]
                ends = {"": found.mean, "_low": found.low, "_high": found.high}
                row |= {metric + end: float(value) for end, value in ends.items()}
            verdict = matrix.is_equilibrium(i, j)
            rows.append(row | {"replications": int(found.count), "equilibrium": verdict})
    return pd.DataFrame(rows)
