"""The experiment as a Mesa model."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import kernel
from abm.core.model import BatchAgent, BatchModel
from abm.core.streams import Streams
from abm.inference.dunnett import critical_value
from abm.models.experiment.designs.base import Trial, leading_variant
from abm.models.experiment.evidence import Sums, add_cohort, lift_interval
from abm.models.experiment.nature import Nature
from abm.models.experiment.setup import Experiment


class Report(NamedTuple):
    """What each replication says of its leading `arm`: the design's lift, and the naive one."""

    arm: Ints
    lift: Floats
    low: Floats
    high: Floats
    naive: Floats
    naive_stderr: Floats


@kernel
def _report(trial: Trial, out: Report) -> None:
    found = trial.comparisons
    for r in range(len(out.arm)):
        v = trial.shipped[r] - 1 if trial.shipped[r] else leading_variant(trial, r, False)
        mean, control = found.mean[v, r], found.control[v, r]
        out.arm[r], out.lift[r] = v + 1, mean / control - 1 if control > 0 else math.nan
        variances = found.variance[v, r], found.control_variance[v, r], found.pooled[v, r]
        out.low[r], out.high[r] = lift_interval(mean, control, *variances, found.bound[v, r])
        out.naive[r] = found.naive[v, r]
        out.naive_stderr[r] = abs(found.naive_variance[v, r]) ** 0.5


class Experimenter(BatchAgent):
    """Keeps the books, and splits the traffic and decides as the design says."""

    def __init__(self, model: "ExperimentModel") -> None:
        super().__init__(model, "experimenter")
        self.design, self.cohort = model.setup.design, model.nature.cohort
        problem = model.setup.problem
        self.trial = self.design.start(self.streams)
        self.complete = Sums.empty(problem.arms, len(self.streams))  # cohorts with nothing to come
        self.longest_delay, self.day = len(problem.calendar.delay) - 1, 0

    def step(self) -> None:
        """Enter the day's results, and look at them if the design does today."""
        self.day = day = self.model.round
        if day > self.longest_delay:
            add_cohort(self.cohort(day - self.longest_delay, day), self.complete)
        if self.design.looks_on(day):
            self._analyse()
            self.design.decide(day)

    def _analyse(self) -> None:
        sums = Sums(*map(np.copy, self.complete)) if self.longest_delay else self.complete
        for day in range(max(self.day - self.longest_delay, 0) + 1, self.day + 1):
            add_cohort(self.cohort(day, self.day), sums)
        self.design.analyse(self.day, sums)

    def report(self) -> Report:
        """The lifts at the decision or, before it, today."""
        if not self.design.looks_on(self.day):
            self._analyse()
        size = len(self.streams)
        report = Report(np.empty(size, np.int32), *np.empty((5, size)))
        _report(self.trial, report)
        return report


class ExperimentModel(BatchModel[Experiment]):
    """On each day the visitors are split among the arms, until one is shipped to them all."""

    def __init__(self, setup: Experiment, streams: Streams) -> None:
        super().__init__(setup, streams)
        self.nature = Nature(self)
        self.experimenter = Experimenter(self)
        calendar = self.setup.problem.calendar
        self.exposure = np.array([calendar.exposure(day) for day in range(setup.rounds + 1)])

    def play(self) -> None:
        if not self.experimenter.trial.decided.all():
            self.nature.welcome(self.round, self.experimenter.design.allocate())
            self.experimenter.step()

    def measure(self) -> Mapping[str, Array | float]:
        setup, nature, trial = self.setup, self.nature, self.experimenter.trial
        report, decided = self.experimenter.report(), trial.decided > 0
        gap = _of_arm(nature.gaps, trial.shipped)
        true_lift = _of_arm(nature.truth.means, report.arm) / nature.truth.means[0] - 1
        before = self.exposure[np.where(decided, trial.decided, self.round)]
        lost = before * nature.gaps[0] + sum(nature.exposed * (nature.gaps - nature.gaps[0]))
        end = setup.problem.calendar.exposure(setup.rounds + setup.lifetime)
        naive_error, margin = report.naive - true_lift, (report.high - report.low) / 2
        naive_margin = critical_value(setup.design.alpha) * report.naive_stderr
        return {
            **setup.design.measure(),
            "shipped": trial.shipped > 0,
            "false_winner": (trial.shipped > 0) & (gap >= nature.gaps[0]),
            "best_shipped": decided & (gap == 0),
            "decided_round": np.where(decided, trial.decided, np.nan),
            "regret": lost + gap * (self.exposure[self.round] - before),
            "test_regret": lost,
            "shipping_regret": gap * decided * (end - before),
            "lift": report.lift,
            "lift_error": report.lift - true_lift,
            "lift_covered": (report.low <= true_lift) & (true_lift <= report.high),
            "lift_margin": np.where(np.isfinite(margin), margin, np.nan),
            "naive_error": naive_error,
            "naive_covered": abs(naive_error) <= naive_margin,
        }


def _of_arm(values: Floats, arm: Ints) -> Floats:
    return values[arm, np.arange(len(arm))]
