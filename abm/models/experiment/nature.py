"""The visitors: who sees which arm, what they order, when that shows, and what is lost."""

from typing import TYPE_CHECKING

import numpy as np

from abm.core.arrays import Floats, zeros
from abm.core.model import BatchAgent
from abm.core.streams import uniforms
from abm.models.experiment.draws.orders import Orders
from abm.models.experiment.draws.visitors import adjust, round_robin, split
from abm.models.experiment.evidence import Cohort

if TYPE_CHECKING:
    from abm.models.experiment.model import ExperimentModel


class Nature(BatchAgent):
    """Knows the arms' true rates. `exposed` counts each arm's visitors by their days' factors."""

    def __init__(self, model: "ExperimentModel") -> None:
        super().__init__(model, "nature")
        setup, streams = model.setup, self.streams
        self.calendar, self.correlation = setup.problem.calendar, setup.problem.correlation
        self.truth = setup.arms.truth_in(streams.role("truth"))
        self.gaps = self.truth.worth.max(axis=0) - self.truth.worth
        self.exposed, self.split_keys = zeros(self.gaps.shape), streams.role("split").keys()
        self.takes_turns = setup.design.takes_turns
        arms = len(self.gaps)
        first = (uniforms(self.split_keys, 0) * arms).astype(int)
        self.turns = (first + np.arange(arms)[:, None]) % arms
        self.orders, self.chances = Orders(setup.tables, self.truth.scales, streams), 0 * self.gaps
        self.covariate_keys = streams.role("covariates").grid(arms)
        self.arrived = np.cumsum([0, *self.calendar.delay])
        # A ring buffer of the cohorts whose orders may still arrive.
        self.recent = len(self.calendar.delay)
        self.cohorts = [Cohort(*zeros((4, *self.gaps.shape))) for _ in range(self.recent)]
        self.waiting = zeros((self.recent, *self.gaps.shape))  # visitors with no order yet

    def welcome(self, day: int, shares: Floats) -> None:
        """Split the day's visitors, and collect the orders that arrive today from any day's."""
        cohort, arms = self.cohorts[day % self.recent], len(shares)
        before, after = map(self.calendar.visitors, (day - 1, day))
        if self.takes_turns:
            new = round_robin(after, arms) - round_robin(before, arms)
            np.multiply(new.take(self.turns), shares > 0, cohort.visitors)
        else:
            split(shares, float(after - before), self.split_keys, day, cohort.visitors)
        cohort.shares[:], self.waiting[day % self.recent] = shares, cohort.visitors
        cohort.totals[:] = cohort.squares[:] = 0
        self.exposed += self.calendar.factor(day) * cohort.visitors
        for late, share in enumerate(self.calendar.delay[:day]):
            if share:
                self._collect(day - late, late)

    def _collect(self, day: int, late: int) -> None:
        """Draw the orders that arrive so many days after a day's visits."""
        position, rates = day * self.recent + late, self.truth.rates
        waiting = self.waiting[day % self.recent]
        _, _, totals, squares = self.cohorts[day % self.recent]
        factor = self.calendar.factor(day)
        chances = np.multiply(rates, factor * self.calendar.delay[late], self.chances)
        if late:  # among those who have not ordered yet
            chances /= np.maximum(1 - rates * (factor * self.arrived[late]), 1e-300)
        waiting -= self.orders.add(waiting, chances, position, totals, squares)

    def cohort(self, day: int, today: int) -> Cohort:
        """What the experimenter can see today of a recent day's visitors."""
        raw = self.cohorts[day % self.recent]
        if not self.correlation:
            return raw
        means = self.truth.means * (self.calendar.factor(day) * self.arrived[today - day + 1])
        return adjust(raw, means, self.correlation, self.covariate_keys, day)
