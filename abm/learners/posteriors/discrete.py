"""Posteriors over finitely many possible means."""

from collections.abc import Sequence

import numpy as np

from abm.core.arrays import FloatMatrix, Floats, Ints, KeyMatrix
from abm.core.choice import pick_weighted
from abm.core.compiled import kernel
from abm.core.distributions import Discrete
from abm.core.elementary import exp, log
from abm.learners.posteriors.base import Posterior
from abm.learners.problem import Problem


@kernel
def _weigh(values: Floats, probs: Floats, sd: float, pulls: Floats, totals: Floats) -> Floats:
    """Prior times likelihood, as (value, replication), scaled so that the largest is 1.

    Rewards are Bernoulli where `sd` is 0. An impossible outcome costs a factor of e^709, so a
    prior that rules out what happened still yields the values that contradict it least.
    """
    weights, top = np.empty((len(values), len(pulls))), np.full(len(pulls), -np.inf)
    for v, value in enumerate(values):
        prior, win, loss = log(probs[v]), log(value), log(1 - value)
        for r in range(len(pulls)):
            if sd > 0:
                fit = -0.5 * ((totals[r] - pulls[r] * value) / sd) ** 2 / (pulls[r] or 1.0)
            else:
                fit = totals[r] * win + (pulls[r] - totals[r]) * loss
            weights[v, r] = prior + fit
            top[r] = max(top[r], prior + fit)
    for v in range(len(values)):
        for r in range(len(pulls)):
            weights[v, r] = exp(weights[v, r] - top[r])
    return weights


@kernel
def _average(values: Floats, weights: Floats, sd: float, out: Floats) -> None:
    """Rounding must not take a mean down to the lowest value, which only a failure that rules out
    all the others can do. It would tie with an arm whose prior mean is that value."""
    total, least = np.zeros(len(out)), values[0]
    if len(values) > 1 and (sd > 0 or values[1] < 1):
        least += 1e-14 * max(-values[0], values[-1])
    out[:] = 0
    for v, value in enumerate(values):
        for r in range(len(out)):
            total[r] += weights[v, r]
            out[r] += weights[v, r] * value
    for r in range(len(out)):
        out[r] = max(out[r] / total[r], least)


class Atoms(Posterior):
    """Discrete priors, and Bernoulli or Gaussian rewards."""

    def __init__(self, priors: Sequence[Discrete], problem: Problem) -> None:
        values, probs = zip(*(prior.atoms() for prior in priors), strict=True)
        self.values, self.probs, self.sd = np.concatenate(values), np.concatenate(probs), problem.sd
        self.starts = np.cumsum([0, *map(len, values)])

    @kernel
    def means(self, pulls: FloatMatrix, totals: FloatMatrix, out: FloatMatrix) -> None:
        for arm in range(len(pulls)):
            own = slice(self.starts[arm], self.starts[arm + 1])
            weights = _weigh(self.values[own], self.probs[own], self.sd, pulls[arm], totals[arm])
            _average(self.values[own], weights, self.sd, out[arm])

    @kernel
    def draw(
        self,
        pulls: FloatMatrix,
        totals: FloatMatrix,
        keys: KeyMatrix,
        round: int,
        who: Ints,
        out: FloatMatrix,
    ) -> None:
        picked = np.empty(out.shape[1], np.int32)
        for arm in range(len(pulls)):
            own = slice(self.starts[arm], self.starts[arm + 1])
            weights = _weigh(self.values[own], self.probs[own], self.sd, pulls[arm], totals[arm])
            pick_weighted(weights, keys[arm], round, picked)
            for r in range(len(picked)):
                out[arm, r] = self.values[own.start + picked[r]]
