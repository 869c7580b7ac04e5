"""The visitors: who sees which arm, what they order, when that shows, and what is lost."""

from typing import TYPE_CHECKING

import numpy as np

from abm.core.arrays import Floats, Ints, zeros
from abm.core.compiled import kernel
from abm.core.model import BatchAgent
from abm.core.streams import uniforms
from abm.models.experiment.draws.orders import Orders
from abm.models.experiment.draws.visitors import adjust, round_robin, split
from abm.models.experiment.evidence import Cohort

if TYPE_CHECKING:
    from abm.models.experiment.model import ExperimentModel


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


class Nature(BatchAgent):
    """Knows the arms' true rates. `lost` is the regret while the test runs."""

    def __init__(self, model: "ExperimentModel") -> None:
        super().__init__(model, "nature")
        setup, streams = model.setup, self.streams
        self.calendar, self.correlation = setup.problem.calendar, setup.problem.correlation
        self.truth = setup.arms.truth_in(streams.role("truth"))
        self.gaps = self.truth.worth.max(axis=0) - self.truth.worth
        self.lost, self.split_keys = zeros((len(streams),)), streams.role("split").keys()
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

    def welcome(self, day: int, shares: Floats, decided: Ints) -> None:
        """Split the day's visitors, and collect the orders that arrive today from any day's."""
        traffic, cohort = float(self.calendar.traffic(day)), self.cohorts[day % self.recent]
        if self.takes_turns:
            earlier, arms = self.calendar.visitors(day - 1), len(shares)
            new = round_robin(earlier + traffic, arms) - round_robin(earlier, arms)
            np.multiply(new.take(self.turns), shares > 0, cohort.visitors)
        else:
            split(shares, traffic, self.split_keys, day, cohort.visitors)
        cohort.shares[:], self.waiting[day % self.recent] = shares, cohort.visitors
        cohort.totals[:] = cohort.squares[:] = 0
        factor = self.calendar.factor(day)
        _add_losses(cohort.visitors, traffic, factor, self.gaps, decided, self.lost)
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
