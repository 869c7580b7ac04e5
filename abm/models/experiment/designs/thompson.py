"""Thompson sampling with daily updates."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from abm.core.arrays import Floats
from abm.core.errors import InputError
from abm.core.streams import Streams
from abm.core.words import percent
from abm.inference.posterior import chance_of_best, mean_posterior
from abm.models.experiment.designs.base import Trial
from abm.models.experiment.designs.sequential import Sequential
from abm.models.experiment.evidence import DROPPED, WINS, Sums
from abm.models.experiment.percent import Rate
from abm.models.experiment.problem import Problem


class Thompson(Sequential, kind="thompson"):
    """Give each arm a `floor`, and split the rest of the day by the probability of being the best.

    The floor is 10%, or half an even share if that is less. `top_two` gives half of the traffic to
    the likely best and half to its likely challenger (Russo, 2016). The test ends as `sequential`
    does, which controls false positives at `alpha`. With ``stop = "posterior"`` it ends once an
    arm's probability of being the best is 1 − `alpha`, which does not.
    """

    floor: Rate | None = None
    top_two: bool = False
    stop: Literal["always_valid", "posterior"] = "always_valid"

    def fit(self, problem: Problem) -> None:
        super().fit(problem)
        self.keeps_alpha = self.stop == "always_valid"
        self.least_share = min(0.1, 0.5 / problem.arms) if self.floor is None else self.floor
        if self.least_share * problem.arms > 1 + 1e-9:
            even = percent(1 / problem.arms)
            raise InputError(f"is above an even share, which is {even}; lower it", "floor")

    def notes(self) -> Sequence[str]:
        unsafe = "Stopping on the probability of being best does not control false positives."
        return [unsafe] * (not self.keeps_alpha)

    def start(self, streams: Streams) -> Trial:
        self.best = np.full((self.problem.arms, len(streams)), 1 / self.problem.arms)
        return super().start(streams)

    def allocate(self) -> Floats:
        wanted, tested, floor = self.best, self.in_test(), self.least_share
        if self.top_two:  # the first draw's best or, half the time, the next other best
            odds = wanted / np.maximum(1 - wanted, 1e-15)
            wanted = wanted * (1 + np.maximum(sum(odds) - odds, 0))
        wanted, left = wanted * tested, 1 - floor * sum(tested)
        return np.asarray(floor * tested + wanted * (left / (sum(wanted) + 1e-300)))

    def analyse(self, day: int, sums: Sums) -> None:
        super().analyse(day, sums)
        baseline, running = self.problem.baseline, np.flatnonzero(self.trial.decided == 0)
        visitors, totals, squares = (each.take(running, axis=1) for each in sums[:3])
        large_order = baseline.mean_square / baseline.mean
        mean, sd = mean_posterior(visitors, totals, squares, 0.0, large_order)
        mean[self.in_test().take(running, axis=1) == 0] = -1e150
        self.best[:, running] = chance_of_best(mean, sd)

    def judge(self, day: int) -> None:
        if self.stop == "always_valid":
            super().judge(day)
        else:
            sure = self.best >= 1 - self.alpha
            self.trial.verdicts[:] = WINS * sure[1:] + DROPPED * sure[0]
