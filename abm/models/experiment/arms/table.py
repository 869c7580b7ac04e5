"""Arms taken from the results of a real test."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from abm.core.errors import InputError, suggest
from abm.core.fields import Positive
from abm.core.observed.arms import ArmTable
from abm.core.observed.labels import control_among
from abm.core.observed.results import ArmResults
from abm.core.streams import Streams
from abm.core.tables.marks import spelling
from abm.models.experiment.arms.base import Arms, Truth
from abm.models.experiment.arms.parametric import Sigma
from abm.models.experiment.outcomes import LogNormalValues, ObservedValues, Outcome


class Table(ArmTable, Arms, kind="table"):
    """Arms from a file or DataFrame, with the columns of the bandit's `table` arms.

    The control is `control_arm`, or else the arm that is named like one, or else the first. Rows of
    rewards are resampled. A mean and variance become orders whose logarithm has the standard
    deviation `sigma`, at the rate that fits both. Without `lift`, each replication draws the true
    means from their posterior, unless `truth` is "observed". With `lift`, the table may be
    one history, with no column of arms.
    """

    control_arm: str | int | None = None
    sigma: Sigma = 1.0
    cap: Positive | None = None

    main_key = "path"

    def stated(self) -> dict[str, Outcome]:
        results = self.results()
        if self.cap and results.binary:
            raise InputError("is for revenue, and this table has conversions; remove it", "cap")
        control = self._control(results.names)
        self._order = [control, *(a for a in range(len(results.names)) if a != control)]
        self._posterior = self.posterior() if self.lift is None else None
        self.uncertain, self._notes = bool(self._posterior), results.notes
        baseline = self._outcome(results, control)
        arms = {results.names[control]: baseline}
        for arm in self._order[1:]:
            own = self._outcome(results, arm) if self.lift is None else baseline
            arms[results.names[arm]] = own if own.rate else replace(baseline, rate=0)
        return arms

    def needs_arm(self) -> bool:
        return self.lift is None and super().needs_arm()

    def _control(self, names: list[str]) -> int:
        if self.control_arm is None:
            return control_among(names)
        spelt = [spelling(name) for name in names]
        if (wanted := spelling(str(self.control_arm))) not in spelt:
            fix = suggest(self.control_arm, names)
            raise InputError(f"there is no arm {self.control_arm!r}; {fix}", "control_arm")
        return spelt.index(wanted)

    def _outcome(self, results: ArmResults, arm: int) -> Outcome:
        mean, variance = float(results.means[arm]), float(results.variances[arm])
        if results.binary or not (mean or variance):
            return Outcome(mean)
        if mean <= 0:
            cause = f"arm {results.names[arm][:40]!r} has a mean of {mean:g}"
            raise InputError(f"{cause}, and a relative lift needs means above 0", "path")
        if results.samples:
            orders = (sample := results.samples[arm])[sample != 0]
            return Outcome(len(orders) / len(sample), ObservedValues(orders, self.cap))
        spread = math.log1p(variance / mean**2)  # sigma² if every visitor orders
        rate = min(math.exp(self.sigma**2 - spread), 1)
        values = LogNormalValues(mean / rate, min(self.sigma, math.sqrt(spread)), self.cap)
        return Outcome(rate, values)

    def truth_in(self, streams: Streams) -> Truth:
        if not self._posterior:
            return super().truth_in(streams)
        control = self.outcomes[0]
        drawn = self._posterior.draw(streams.role(f"test {self.test}"))[self._order]
        worth = np.maximum(drawn, control.worth / 1000)
        if not control.values:
            return Truth(worth, np.ones_like(worth), worth, worth)
        shapes = [arm if arm.rate else control for arm in self.outcomes]
        rates, means, observed = np.array([(x.rate, x.mean, x.worth) for x in shapes]).T[:, :, None]
        scales = worth / observed
        return Truth(rates + 0 * worth, scales, means * scales, worth)

    def notes(self) -> Sequence[str]:
        control, name = repr(self.names[0][:60]), self.path.name
        if self.lift is not None:
            whose = "all the rows" if self.arm is None and not self.control else control
            truth = f"The baseline is taken from {whose} in {name}."
        elif self._posterior:
            truth = f"The control is {control}. True means are drawn from the posterior of {name}."
        else:
            truth = f"The control is {control}. The results in {name} are taken as the true means."
        return [truth, *self._notes, *super().notes()]
