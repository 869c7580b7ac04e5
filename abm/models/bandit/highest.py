"""The chance that each arm has the highest score, or the highest draw from its posterior."""

from collections.abc import Sequence

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.distributions import Beta, Distribution
from abm.models.bandit.problem import Problem


def share_ties(scores: Floats) -> Floats:
    """The chance of picking each row in each column, if ties for the highest are broken evenly."""
    best = scores == scores.max(axis=0)
    return np.asarray(best / best.sum(axis=0))


def chance_highest(
    priors: Sequence[Distribution] | None, problem: Problem, pulls: Ints, totals: Floats
) -> Floats | None:
    """The chance that each arm's posterior draw is the highest, as (arm, record).

    It is None unless rewards are Bernoulli and every prior is a Beta distribution.
    """
    from scipy import special

    priors = priors or [Beta(a=1, b=1)] * problem.arms
    shapes = np.array([(prior.a, prior.b) for prior in priors if isinstance(prior, Beta)])
    if problem.law != "bernoulli" or len(shapes) < problem.arms:
        return None
    a, b = (shapes[:, :1] + totals)[..., None], (shapes[:, 1:] + pulls - totals)[..., None]
    nodes, weights = np.polynomial.legendre.leggauss(64)
    chances = np.empty(pulls.shape)
    for arm in range(problem.arms):
        below = special.betainc(a, b, special.betaincinv(a[arm], b[arm], (nodes + 1) / 2))
        chances[arm] = (np.delete(below, arm, 0).prod(axis=0) * weights).sum(axis=1)
    return np.asarray(chances / chances.sum(axis=0))
