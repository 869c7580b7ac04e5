"""Which arms an incentive-compatible planner can ever have tried."""

import math
from collections.abc import Sequence

from abm.core.distributions import Discrete, Distribution
from abm.core.words import counted
from abm.learners.problem import Problem

TIE = 1e-12  # values this close, relative to their size, differ by rounding alone


def priors_of(problem: Problem) -> Sequence[Distribution]:
    """The priors of a problem that is known to have them."""
    assert problem.priors is not None
    return problem.priors


def rounding(problem: Problem) -> float:
    """Means that differ by no more than this are tied."""
    priors = priors_of(problem)
    sizes = (abs(x) for prior in priors for x in (prior.expectation(), *prior.support()))
    return TIE * max(size for size in sizes if size < math.inf)


def ranking(problem: Problem) -> list[int]:
    """The arms from the highest prior mean to the lowest."""
    means = [prior.expectation() for prior in priors_of(problem)]
    return sorted(range(problem.arms), key=lambda arm: -means[arm])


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
