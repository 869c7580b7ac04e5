"""Two untuned sellers for a table of items, as plain classes such as a user would write."""

import math

import numpy as np
from scipy.special import expit

from abm.core.arrays import Floats


class PriceUcb:
    """An empirical Bernstein bound on the sales at each price of a geometric grid."""

    def __init__(self, rounds: int) -> None:
        count = 2 * max(4, math.ceil(1.5 * math.cbrt(rounds / math.log(rounds))))
        self.grid = np.geomspace(0.002, 0.9, count)
        self.tried, self.sales, self.arm = np.full(count, 1e-9), np.zeros(count), 0

    def price(self, round: int, features: Floats) -> float:
        rate, bonus = self.sales / self.tried, math.log(round + 1) / (2 * self.tried)
        hope = rate + np.sqrt(2 * bonus * rate * (1 - rate)) + bonus
        self.arm = int((self.grid * hope.clip(max=1)).argmax())
        return float(self.grid[self.arm])

    def observe(self, features: Floats, price: float, sold: bool) -> None:
        self.tried[self.arm] += 1
        self.sales[self.arm] += sold


class Regression:
    """A ridge logistic regression on the features and the log price, refitted whenever the data
    have grown by 15%. Until its demand slopes down, it tracks the median value."""

    def __init__(self, dimension: int, rounds: int, rng: np.random.Generator) -> None:
        self.x, self.y, self.n = np.empty((rounds, dimension + 2)), np.empty(rounds), 0
        self.beta, self.penalty = (
            np.zeros(dimension + 2),
            np.array([0.1] * dimension + [1e-3, 0.01]),
        )
        self.grid, self.log_median = np.linspace(math.log(1e-4), 0, 300), math.log(0.1)
        self.prices, self.rng, self.due = np.exp(self.grid), rng, 2 * dimension + 20

    def price(self, round: int, features: Floats) -> float:
        centre, dither = self.log_median, 0.5
        if self.beta[-1] < -0.05:
            level = 3 * (self.beta[:-2] @ features) + self.beta[-2]
            centre = self.grid[(self.prices * expit(level + self.beta[-1] * self.grid)).argmax()]
            dither = 0.1 * min(1, 100 / round) ** 0.25
        return math.exp(min(0, self.rng.normal(centre, dither)))

    def observe(self, features: Floats, price: float, sold: bool) -> None:
        row, self.y[self.n] = self.x[self.n], sold
        row[:-2], row[-2], row[-1] = 3 * features, 1, math.log(max(price, 1e-6))
        self.n += 1
        if self.beta[-1] >= -0.05:
            self.log_median = min(0, self.log_median + (2 * sold - 1) / math.sqrt(self.n))
        if self.n >= self.due:
            self.due = int(1.15 * self.n) + 1
            for _ in range(6):
                self._newton_step(self.x[: self.n], self.y[: self.n])

    def _newton_step(self, x: Floats, y: Floats) -> None:
        def cost(beta: Floats) -> float:
            return float(
                np.logaddexp(0, (1 - 2 * y) * (x @ beta)).sum() + self.penalty @ beta**2 / 2
            )

        fitted, before = expit(x @ self.beta), cost(self.beta)
        hessian = x.T @ (x * (fitted * (1 - fitted))[:, None]) + np.diag(self.penalty)
        step = np.linalg.solve(hessian, (y - fitted) @ x - self.penalty * self.beta)
        for _ in range(10):
            if cost(self.beta + step) <= before:
                break
            step /= 2
        self.beta += step
