"""What the priors say of the arms' means before anything is seen."""

import numpy as np

from abm.core.arrays import Floats
from abm.core.distributions import Beta, Distribution, Normal
from abm.core.errors import InputError
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.models.bandit.incentives.theory.piecewise import Piecewise
from abm.models.bandit.incentives.theory.reach import priors_of

_ROUNDING = 1e-9  # of the means' range: the most that sums over the records can be off
_TAIL = 1e-12


def prior_means(problem: Problem) -> Floats:
    """Each arm's prior mean."""
    return np.array([prior.expectation() for prior in priors_of(problem)], float)


def prior_variances(problem: Problem) -> Floats:
    """Each arm's prior variance."""
    return np.array([_variance(prior) for prior in priors_of(problem)], float)


def _variance(prior: Distribution) -> float:
    match prior:
        case Beta(a=a, b=b):
            return a * b / (a + b) ** 2 / (a + b + 1)
        case Normal(sd=sd):
            return sd**2
    table = Piecewise.of(prior)
    return float((table.mass * (table.values - table.mean) ** 2).sum())


def ranges(problem: Problem) -> Floats:
    """The least and the greatest mean of each arm, as two rows. A prior is taken to end where
    10⁻¹² of it is left."""
    levels = np.array([_TAIL, 1 - _TAIL])
    return np.array([prior.quantile(levels) for prior in priors_of(problem)], float).T.copy()


def negligible(problem: Problem) -> float:
    """A gain that is no larger than this counts as a tie."""
    ends = ranges(problem)
    return float(_ROUNDING * max(np.ptp(ends), 1e-3 * abs(ends).max()))


def has_posterior(problem: Problem) -> bool:
    """Whether the posterior means can be worked out."""
    try:
        Beliefs(problem.priors, problem)
    except InputError:
        return False
    return True
