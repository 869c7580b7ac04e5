"""Arms taken from the results of a real test."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from abm.arms.base import Arms
from abm.arms.parametric import reward_range
from abm.arms.rewards import BernoulliRewards, Rewards, UnequalNormalRewards
from abm.arms.samples import ResampledRewards
from abm.core.arrays import Floats
from abm.core.observed.arms import ArmTable
from abm.core.streams import Streams
from abm.learners.problem import Problem


class TableArms(ArmTable, Arms, kind="table"):
    """Arms from a file or DataFrame, with the results of a real test.

    With `trials` and `successes`, an arm is Bernoulli. With `reward`, a row is one observation, and
    a pull pays one of the arm's observations, drawn at random. With `count`, `mean` and `variance`
    or `sd`, rewards are normal. `control` names the control's columns, if it has its own. `where`
    picks rows, `cumulative` says whether an arm's rows are running totals, and `strata` compares
    the arms within periods. In a file of many tests, `test_column` tells them apart and `test`
    picks one; sweep it over "all" to run each.

    Each replication draws its true means from a posterior that shrinks the observed ones together.
    With `truth` = "observed" they are the observed ones, whose noise then counts as a saving.
    """

    def __post_init__(self) -> None:
        self._results, self._posterior = results, posterior = self.results(), self.posterior()
        self.names, self.counts, self.means = results.names, results.counts, results.means
        self._samples = None
        if results.samples:
            unsure = posterior.test.unsure if posterior else np.zeros(len(self.names), bool)
            self._samples = ResampledRewards(results.samples, unsure)
            self._results = replace(results, samples=None)  # so that workers are sent one copy

    def problem(self, rounds: int) -> Problem:
        count, names = len(self.names), self.names
        if self._results.binary:
            return Problem(count, rounds, "bernoulli", 0, 1, names=names)
        if self._samples:
            values = self._samples.values
            low, high = reward_range(float(values.min()), float(values.max()))
            variances = self._samples.variances().tolist()
            return Problem(count, rounds, "bounded", low, high, names=names, variances=variances)
        if sd := math.sqrt(self._results.variances.max()):  # planners are told the largest
            return Problem(count, rounds, "gaussian", -math.inf, math.inf, sd, names=names)
        low, high = reward_range(float(self.means.min()), float(self.means.max()))
        return Problem(count, rounds, "deterministic", low, high, names=names)

    def average_mean(self) -> float:
        return float(self.means.mean())

    def luck(self, streams: Streams) -> Streams:
        return streams if self.test is None else streams.role(f"test {self.test}")

    def true_means(self, streams: Streams) -> Floats:
        if not self._posterior:
            return np.array(self.means, float)[:, None]
        means = self._posterior.draw(streams)
        if not self._samples:
            return means
        return np.clip(means, self._samples.means[:, :1], self._samples.means[:, 1:])

    def rewards(self) -> Rewards:
        if self._results.binary:
            return BernoulliRewards()
        return self._samples or UnequalNormalRewards(np.sqrt(self._results.variances))

    def records_saving(self) -> bool:
        return bool(self._posterior)

    def facts(self) -> dict[str, Any]:
        observed: dict[str, Any] = {"counts": self.counts, "unit": self.unit}
        if not self._results.binary:
            sds = np.sqrt(self._results.variances).astype(object)
            sds[self.counts < 2] = None
            observed["sds"] = sds
            observed["skews"] = self._results.skews
        facts = {"names": self.names, "means": self.means, "observed": observed}
        if self._posterior:
            count = min(4000, max(20, 400_000 // len(self.names)))
            streams = self.luck(Streams(0, range(count))).role("summary")
            facts["posterior"] = self._posterior.summary(self.true_means(streams), streams)
        return facts

    def notes(self) -> Sequence[str]:
        name = self.path.name
        truth = f"Each replication draws the arms' true means from their posterior, given {name}."
        if not self._posterior:
            truth = f"The results observed in {name} are taken as the arms' true means."
            if not self._results.observed:
                truth += " No arm's results vary, so their noise is unknown."
        elif (p_value := self._posterior.population.p_value) > 0.05:
            cause = "the arms differ no more than equal arms would by chance"
            truth += f" No gain is shown: {cause} (p = {p_value:.2f})."
        return [truth, *self._results.notes]
