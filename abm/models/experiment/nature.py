"""The visitors: who sees which arm, what they order, when that shows, and what is lost."""

import math
from typing import TYPE_CHECKING

import numpy as np

from abm.core.arrays import Floats, Ints, Keys, zeros
from abm.core.compiled import kernel
from abm.core.model import BatchAgent
from abm.core.streams import normal, uniform
from abm.models.experiment.draws.binomial import fill_binomial
from abm.models.experiment.draws.orders import add_values, fill_extreme_share
from abm.models.experiment.evidence import Cohort

if TYPE_CHECKING:
    from abm.models.experiment.model import ExperimentModel


@kernel
def _split(shares: Floats, traffic: float, keys: Keys, day: int, visitors: Floats) -> None:
    """Round the shares to whole visitors, so that each is right on average."""
    size = len(keys)
    reached, given = np.empty(size), np.zeros(size)
    for r in range(size):
        reached[r] = 0.0005 + 0.999 * uniform(keys[r], day)  # clear of the sum's rounding error
    for a in range(len(shares)):
        for r in range(size):
            reached[r] += traffic * shares[a, r]
            whole = np.floor(reached[r])
            visitors[a, r], given[r] = whole - given[r], whole


@kernel
def _add_losses(
    visitors: Floats, traffic: float, factor: float, gaps: Floats, decided: Ints, lost: Floats
) -> None:
    """Count a day of the test, where it still runs. Visitors outside it see the control."""
    loss = gaps[0] * traffic
    for a in range(1, len(gaps)):
        for r in range(len(lost)):
            loss[r] += visitors[a, r] * (gaps[a, r] - gaps[0, r])
    for r in range(len(lost)):
        lost[r] += factor * loss[r] * (decided[r] == 0)


@kernel
def _adjust(
    raw: Cohort, means: Floats, correlation: float, keys: Keys, day: int, out: Cohort
) -> None:
    """Take out of each visitor's result what a covariate predicts of it.

    Her deviation d from the mean becomes d (1 − ρ² + ρ √(1 − ρ²) Z), for a standard normal Z. That
    keeps the mean and the heavy tail, and leaves 1 − ρ² of the variance.
    """
    left = 1 - correlation**2
    for a in range(len(means)):
        for r in range(means.shape[1]):
            out.totals[a, r] = normal(keys[a, r], day)
        for r in range(means.shape[1]):
            mean, expected = means[a, r], raw.visitors[a, r] * means[a, r]
            scatter = max(raw.squares[a, r] - mean * (2 * raw.totals[a, r] - expected), 0.0)
            noise = correlation * math.sqrt(left * scatter) * out.totals[a, r]
            total = expected + left * (raw.totals[a, r] - expected) + noise
            out.totals[a, r] = total
            out.squares[a, r] = left * scatter + mean * (2 * total - expected)


class Nature(BatchAgent):
    """Knows the arms' true rates. `lost` is the regret while the test runs."""

    def __init__(self, model: "ExperimentModel") -> None:
        super().__init__(model, "nature")
        setup, streams = model.setup, self.streams
        self.calendar, self.correlation = setup.problem.calendar, setup.problem.correlation
        self.truth, self.tables = setup.arms.truth_in(streams.role("truth")), setup.tables
        self.gaps = self.truth.worth.max(axis=0) - self.truth.worth
        self.lost, self.split_keys = zeros((len(streams),)), streams.role("split").keys()
        self.order_keys, self.tail_keys, self.value_keys, self.covariate_keys = (
            streams.role(name).grid(len(self.gaps))
            for name in ("orders", "tails", "values", "covariates")
        )
        self.orders, self.extreme, self.chances = zeros((3, *self.gaps.shape))
        self.arrived = np.cumsum([0, *self.calendar.delay])
        # A ring buffer of the cohorts whose orders may still arrive.
        self.recent = len(self.calendar.delay)
        self.cohorts = [Cohort(*zeros((4, *self.gaps.shape))) for _ in range(self.recent)]
        self.waiting = zeros((self.recent, *self.gaps.shape))  # visitors with no order yet

    def welcome(self, day: int, shares: Floats, decided: Ints) -> None:
        """Split the day's visitors, and collect the orders that arrive today from any day's."""
        traffic, cohort = float(self.calendar.traffic(day)), self.cohorts[day % self.recent]
        _split(shares, traffic, self.split_keys, day, cohort.visitors)
        cohort.shares[:], self.waiting[day % self.recent] = shares, cohort.visitors
        cohort.totals[:] = cohort.squares[:] = 0
        factor = self.calendar.factor(day)
        _add_losses(cohort.visitors, traffic, factor, self.gaps, decided, self.lost)
        for late, share in enumerate(self.calendar.delay[:day]):
            if share:
                self._collect(day - late, late)

    def _collect(self, day: int, late: int) -> None:
        """Draw the orders that arrive so many days after a day's visits."""
        position, orders, rates = day * self.recent + late, self.orders, self.truth.rates
        waiting = self.waiting[day % self.recent]
        _, _, totals, squares = self.cohorts[day % self.recent]
        factor = self.calendar.factor(day)
        chances = np.multiply(rates, factor * self.calendar.delay[late], self.chances)
        if late:  # among those who have not ordered yet
            chances /= np.maximum(1 - rates * (factor * self.arrived[late]), 1e-300)
        self._draw(waiting, chances, self.order_keys, position, orders)
        waiting -= orders
        if self.tables is None:
            totals += orders
            squares += orders
            return
        fill_extreme_share(orders.ravel(), chances.ravel())
        self._draw(orders, chances, self.tail_keys, position, self.extreme)
        drawn = orders, self.extreme, self.truth.scales, self.value_keys, position
        add_values(self.tables, *drawn, totals, squares)

    def _draw(self, trials: Floats, chances: Floats, keys: Keys, place: int, out: Floats) -> None:
        fill_binomial(trials.ravel(), chances.ravel(), keys.ravel(), place, out.ravel())

    def cohort(self, day: int, today: int) -> Cohort:
        """What the experimenter can see today of a recent day's visitors."""
        raw = self.cohorts[day % self.recent]
        if not self.correlation:
            return raw
        adjusted = raw._replace(totals=np.empty_like(raw.totals), squares=np.empty_like(raw.totals))
        means = self.truth.means * (self.calendar.factor(day) * self.arrived[today - day + 1])
        _adjust(raw, means, self.correlation, self.covariate_keys, day, adjusted)
        return adjusted
