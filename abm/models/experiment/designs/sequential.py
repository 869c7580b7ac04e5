"""The test that may be looked at every day."""

import numpy as np

from abm.core.arrays import Floats
from abm.core.compiled import kernel
from abm.inference.always_valid import always_valid_bound
from abm.models.experiment.designs.base import Design
from abm.models.experiment.evidence import Comparisons, give_verdicts


@kernel
def _set_bounds(found: Comparisons, effect: float, alpha: float) -> None:
    for v in range(len(found.bound)):
        own, controls, pooled = found.variance[v], found.control_variance[v], found.pooled[v]
        bounds = found.bound[v]
        for r in range(len(bounds)):
            bounds[r] = always_valid_bound(max(own[r] + controls[r], pooled[r]), effect, alpha)


class Sequential(Design, kind="sequential"):
    """Split evenly, and look every day at an always-valid interval (the mSPRT) for each lift.

    The variants share `alpha` equally. One wins once its interval is above 0, and is dropped once
    its interval is below `lift`, for which the intervals are also tuned. Without `lift`, only a
    harmful variant is dropped, and they are tuned for the lift that a fixed test could detect.
    """

    def prepare(self) -> None:
        lift = self.lift or self.detectable_lift(0.8) or 1.0
        self.tuned_difference = lift * self.problem.baseline.mean

    def allocate(self) -> Floats:
        shares = self.in_test()
        shares *= 1 / np.maximum(shares.sum(axis=0), 1)
        return shares

    def looks_on(self, day: int) -> bool:
        return True

    def set_bounds(self, day: int) -> None:
        alpha = self.alpha / self.problem.variants
        _set_bounds(self.trial.comparisons, self.tuned_difference, alpha)

    def judge(self, day: int) -> None:
        give_verdicts(self.trial.comparisons, -np.inf, float(self.lift or 0), self.trial.verdicts)
