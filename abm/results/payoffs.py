"""Which algorithm would a firm choose? The game in which two rivals each pick one.

A study plays it by sweeping both of the keys that a model's facts name; see `abm.facts.rivals`.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from abm.core.arrays import FloatMatrix, Floats
from abm.facts.rivals import RivalsFacts
from abm.results.cell import Cell, side_by_side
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
    slack = _ROUNDING * np.abs(payoffs).max()
    is_best = (payoffs @ mix <= value + slack).all()
    return mix if is_best and mix[list(used)].min() > _ROUNDING else None


class PayoffMatrix:
    """Every pairing of one variant at one point of the rest of the sweep, as `cells[row][column]`.

    The first rival picks the row. `names` has each rival's algorithms, and `metrics` its payoff.
    """

    def __init__(self, cells: Sequence[Cell]) -> None:
        self.rivals = rivals = cells[0].read(RivalsFacts)["rivals"]
        self.first = cells[0]
        self.metrics = [f"{rivals['payoff']}_{seat}" for seat in (0, 1)]
        by_names = {tuple(map(cell.shown, rivals["keys"])): cell for cell in cells}
        self.names = [list(dict.fromkeys(names)) for names in zip(*by_names, strict=True)]
        self.is_complete = len(by_names) == len(self.names[0]) * len(self.names[1])
        rows, columns = self.names if self.is_complete else ([], [])
        self.cells = [[by_names[row, column] for column in columns] for row in rows]

    def pairings(self) -> Iterator[tuple[int, int, Cell]]:
        """Each row and column, with its cell."""
        return ((i, j, cell) for i, row in enumerate(self.cells) for j, cell in enumerate(row))

    def means(self, metric: str) -> FloatMatrix:
        """A metric's mean in each pairing."""
        return np.array([[cell.summary[metric].mean for cell in row] for row in self.cells], float)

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


def payoff_matrices(cells: Iterable[Cell]) -> list[PayoffMatrix]:
    """A matrix for each setting in which every pairing has results."""
    cells = [cell for cell in cells if cell.replications]
    if not cells or "payoffs" not in cells[0].sections:
        return []
    settings = defaultdict(list)
    for cell in (cell for cell in cells if len(cell.swept) > 1):
        rivals = cell.read(RivalsFacts)["rivals"]
        if rivals["keys"] and cell.swept.keys() >= set(rivals["keys"]):
            rest = [(key, value) for key, value in cell.swept.items() if key not in rivals["keys"]]
            settings[cell.variant, repr(rest)].append(cell)
    matrices = (PayoffMatrix(group) for group in settings.values())
    return [matrix for matrix in matrices if matrix.is_complete]


def payoff_frame(cells: Iterable[Cell]) -> pd.DataFrame:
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
