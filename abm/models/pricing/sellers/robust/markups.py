"""Counts of offers and sales on a grid of markups, which find peaks that one curve cannot."""

import math

import numpy as np

from abm.core.compiled import formula, kernel

STEP = 0.2  # between markups, in log price
COUNT = 96
LOWEST = 2 - STEP * COUNT
REACH = 3  # steps that a scout may go above the highest markup that has sold


@formula
def nearest(markup: float) -> int:
    """The number of the nearest markup on the grid."""
    return int(min(max((markup - LOWEST) * (1 / STEP) + 0.5, 0.0), COUNT - 1.0))


@formula
def markup_of(number: int) -> float:
    """The markup at a point of the grid."""
    return LOWEST + STEP * number


class Markups:
    """Counts fade: answers are added with growing weights, and read in units of the latest."""

    def __init__(self, size: int) -> None:
        self.offers, self.sales = np.zeros((2, size, COUNT))
        self.highest = np.zeros(size, np.int64)
        self.prices = np.array([math.exp(LOWEST + STEP * k) for k in range(COUNT)])  # over e^shift

    @kernel
    def restart(self, r: int) -> None:
        """Forget the counts."""
        self.offers[r, :], self.sales[r, :], self.highest[r] = 0, 0, 0

    @formula
    def count(self, r: int, markup: float, sold: bool, weight: float) -> None:
        """Record an answer."""
        k = nearest(markup)
        self.offers[r, k] += weight
        self.sales[r, k] += weight * sold
        self.highest[r] = max(self.highest[r], k * sold)

    @formula
    def rate(self, r: int, k: int) -> float:
        """The share of a markup's offers that sold."""
        return float(self.sales[r, k] / max(self.offers[r, k], 1e-9))

    @kernel
    def promising(self, r: int, weight: float, own: int, last: int, revenue: float) -> int:
        """The markup up to `last`, other than its `own`, whose upper confidence bound most exceeds
        `revenue`; or −1. Sales cannot rise with the price, so a bound holds for those above too."""
        best, bound = -1, 1.0
        for k in range(min(self.highest[r] + REACH, last) + 1):
            if self.offers[r, k]:
                sales = self.sales[r, k] / weight
                most = sales + math.sqrt(sales * (1 - self.rate(r, k))) + 1
                bound = min(bound, most * weight / self.offers[r, k])
            hope = self.prices[k] * bound
            if k != own and hope > revenue:
                best, revenue = k, hope
        return best

    @formula
    def surely_sells(self, r: int, k: int, weight: float) -> float:
        """A markup's rate of sales, less two standard errors."""
        offers, sales = self.offers[r, k] / weight, self.sales[r, k] / weight
        return float((sales - 2 * math.sqrt(sales * (1 - sales / (offers + 1)))) / offers)
