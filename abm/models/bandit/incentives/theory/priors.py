"""What the priors say before anything is seen: of the means, and of which arms can be tried."""

import math
from collections.abc import Sequence

import numpy as np

from abm.core.arrays import Floats
from abm.core.distributions import Discrete, Distribution
from abm.core.errors import InputError
from abm.core.words import counted
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem

TIE = 1e-12  # values this close, relative to their size, differ by rounding alone
_ROUNDING = 1e-9  # of the means' range: the most that sums over the records can be off
_TAIL = 1e-12


def priors_of(problem: Problem) -> Sequence[Distribution]:
    """The priors of a problem that is known to have them."""
    assert problem.priors is not None
    return problem.priors


def prior_means(problem: Problem) -> Floats:
    """Each arm's prior mean."""
    return np.array([prior.expectation() for prior in priors_of(problem)], float)


def prior_variances(problem: Problem) -> Floats:
    """Each arm's prior variance."""
    return np.array([prior.variance() for prior in priors_of(problem)], float)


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


def rounding(problem: Problem) -> float:
    """Means that differ by no more than this are tied."""
    priors = priors_of(problem)
    sizes = (abs(x) for prior in priors for x in (prior.expectation(), *prior.support()))
    return TIE * max(size for size in sizes if size < math.inf)


def ranking(problem: Problem) -> list[int]:
    """The arms from the highest prior mean to the lowest."""
    return list(np.argsort(-prior_means(problem), kind="stable").tolist())


def blockers(problem: Problem) -> dict[int, int]:
    """Each arm that can never be explored, and an arm that will always look better.

    The first consumer to try an arm expects its prior mean, so every other arm's posterior mean
    must be able to fall that low. With independent priors this is also enough. A warm
    start, or a taste for the arm, may get any arm tried.
    """
    if problem.warm_start or problem.tastes:
        return {}
    priors = priors_of(problem)
    floors = [(prior.support()[0], not _reaches_floor(prior, problem)) for prior in priors]
    safest = floors.index(max(floors))
    (floor, never), tie, found = floors[safest], rounding(problem), {}
    for arm, prior in enumerate(priors):
        mean = prior.expectation()
        if arm != safest and (never if abs(mean - floor) <= tie else mean < floor):
            found[arm] = safest
    return found


def _reaches_floor(prior: Distribution, problem: Problem) -> bool:
    """Whether some outcomes can show that the mean is the least that the prior allows."""
    if not isinstance(prior, Discrete):
        return False
    above = prior.atoms()[0][1:].tolist()
    return problem.law == "deterministic" or above in ([], [1] * (problem.law == "bernoulli"))


def reasons(problem: Problem) -> list[str]:
    """A sentence for each of the first ten arms that can never be explored."""
    priors, blocked = priors_of(problem), blockers(problem)
    sentences = [
        f"Arm {arm} can never be explored: its prior mean is {priors[arm].expectation():z.6g}, "
        f"and no outcome can make arm {other} look worse than {priors[other].support()[0]:z.6g}."
        for arm, other in list(blocked.items())[:10]
    ]
    more = len(blocked) - len(sentences)
    return sentences + [f"The same goes for {counted(more, 'more arm')}."] * (more > 0)
