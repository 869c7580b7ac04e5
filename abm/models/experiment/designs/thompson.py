"""Thompson sampling with daily updates."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from abm.core.arrays import Floats
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.streams import Streams
from abm.core.words import percent
from abm.inference.posterior import chance_of_best, mean_posterior
from abm.models.experiment.designs.base import Trial
from abm.models.experiment.designs.sequential import Sequential
from abm.models.experiment.evidence import DROPPED, WINS, Sums
from abm.models.experiment.percent import Rate
from abm.models.experiment.problem import Problem


@kernel
def _update_chances(sums: Sums, large_order: float, trial: Trial, best: Floats) -> None:
    """Where the test still runs, find each arm's chance of being the best of those left in it."""
    running = np.empty(len(trial.decided), np.uint32)
    arms, size = len(best), 0
    for r in range(len(running)):
        running[size] = r
        size += trial.decided[r] == 0
    mean, sd, chances = np.empty((arms, size)), np.empty((arms, size)), np.empty((arms, size))
    for a in range(arms):
        for i in range(size):
            r = running[i]
            seen = sums.visitors[a, r], sums.totals[a, r], sums.squares[a, r]
            centre, sd[a, i] = mean_posterior(*seen, 0.0, large_order)
            mean[a, i] = centre if a == 0 or trial.testing[a - 1, r] else -1e150
    chance_of_best(mean, sd, chances)
    for a in range(arms):
        for i in range(size):
            best[a, running[i]] = chances[a, i]


@kernel
def _top_two(best: Floats, out: Floats) -> None:
    """Each arm's chance of being the first draw's best or, half the time, the next other best."""
    size = best.shape[1]
    odds, all_odds = np.empty_like(best), np.zeros(size)
    for a in range(len(best)):
        for r in range(size):
            odds[a, r] = best[a, r] / max(1 - best[a, r], 1e-15)
            all_odds[r] += odds[a, r]
    for a in range(len(best)):
        for r in range(size):
            out[a, r] = best[a, r] * (1 + max(all_odds[r] - odds[a, r], 0.0)) / 2


@kernel
def _share_out(wanted: Floats, floor: float, shares: Floats) -> None:
    """Turn 1 for each arm in the test into the floor, plus its part of what is left."""
    size = shares.shape[1]
    left, total = np.ones(size), np.full(size, 1e-300)
    for a in range(len(shares)):
        for r in range(size):
            left[r] -= floor * shares[a, r]
            total[r] += wanted[a, r] * shares[a, r]
    for a in range(len(shares)):
        for r in range(size):
            shares[a, r] *= floor + left[r] * wanted[a, r] / total[r]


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
        self.least_share = min(0.1, 0.5 / problem.arms) if self.floor is None else self.floor
        if self.least_share * problem.arms > 1 + 1e-9:
            even = percent(1 / problem.arms)
            raise InputError(f"is above an even share, which is {even}; lower it", "floor")

    @property
    def keeps_alpha(self) -> bool:
        return self.stop == "always_valid"

    def notes(self) -> Sequence[str]:
        unsafe = "Stopping on the probability of being best does not control false positives."
        return [unsafe] * (not self.keeps_alpha)

    def start(self, streams: Streams) -> Trial:
        self.best = np.full((self.problem.arms, len(streams)), 1 / self.problem.arms)
        return super().start(streams)

    def allocate(self) -> Floats:
        wanted, shares = self.best, self.in_test()
        if self.top_two:
            _top_two(self.best, wanted := np.empty_like(shares))
        _share_out(wanted, float(self.least_share), shares)
        return shares

    def analyse(self, day: int, sums: Sums) -> None:
        super().analyse(day, sums)
        baseline = self.problem.baseline
        _update_chances(sums, baseline.mean_square / baseline.mean, self.trial, self.best)

    def judge(self, day: int) -> None:
        if self.stop == "always_valid":
            super().judge(day)
        else:
            sure = self.best >= 1 - self.alpha
            self.trial.verdicts[:] = WINS * sure[1:] + DROPPED * sure[0]
