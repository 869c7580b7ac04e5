"""What an arm's posterior mean may be after some pulls, as seen before the first."""

import dataclasses
import math

import numpy as np

from abm.core.arrays import Floats
from abm.core.distributions import Beta, Discrete, Distribution, Normal
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.models.bandit.incentives.theory.piecewise import Piecewise

_GRID = 8192  # values of a Gaussian sample's average
_REACH = 9  # standard errors that the grid spans beyond the prior


def posterior_means(prior: Distribution, problem: Problem, pulls: int, totals: Floats) -> Floats:
    """The posterior mean for each total of so many pulls, to the bit as planners compute it."""
    out = np.empty((1, len(totals)))
    beliefs = Beliefs([prior], dataclasses.replace(problem, arms=1))
    beliefs.means(np.full(out.shape, float(pulls)), totals[None], out)
    return np.asarray(out[0])


def forecast(prior: Distribution, problem: Problem, pulls: int) -> Piecewise:
    """The distribution of the posterior mean after `pulls` pulls."""
    mean = prior.expectation()
    if pulls == 0:
        return Piecewise.of(Discrete(values=[mean], probs=[1.0]))
    if problem.law == "deterministic":
        return Piecewise.of(prior)
    if problem.law == "bernoulli":
        values = posterior_means(prior, problem, pulls, np.arange(pulls + 1.0))
        chances = successes(prior, pulls)
        values, index = np.unique(values, return_inverse=True)
        return Piecewise(values, values, np.bincount(index, chances).astype(float), mean)
    noise = problem.sd / math.sqrt(pulls)
    if isinstance(prior, Normal):
        return Piecewise.of(Normal(mean=mean, sd=prior.sd**2 / math.hypot(prior.sd, noise)))
    low, high = prior.support()
    averages = np.linspace(low - _REACH * noise, high + _REACH * noise, _GRID)
    ends = np.maximum.accumulate(posterior_means(prior, problem, pulls, averages * pulls))
    return Piecewise(ends[:-1], ends[1:], np.diff(_average_below(prior, noise, averages)), mean)


def successes(prior: Distribution, pulls: int) -> Floats:
    """The chance of 0, 1, ... successes."""
    from scipy.special import betainc, betaln, xlog1py, xlogy

    wins = np.arange(pulls + 1.0)
    losses = pulls - wins
    ways = -betaln(wins + 1, losses + 1) - math.log(pulls + 1)
    if isinstance(prior, Beta):
        return np.exp(ways + betaln(prior.a + wins, prior.b + losses) - betaln(prior.a, prior.b))  # type: ignore[no-any-return]
    if isinstance(prior, Discrete):
        atoms = zip(*prior.atoms(), strict=True)
        each = (p * np.exp(ways + xlogy(wins, v) + xlog1py(losses, -v)) for v, p in atoms)
        return np.asarray(sum(each))
    low, high = prior.support()
    upper = betainc(wins + 1, losses + 1, high) - betainc(wins + 1, losses + 1, low)
    lower = betainc(losses + 1, wins + 1, 1 - low) - betainc(losses + 1, wins + 1, 1 - high)
    inside = np.where(wins < low * pulls, lower, upper)  # the form that keeps its digits
    return np.asarray(inside / (high - low) / (pulls + 1))


def totals_at(prior: Discrete, problem: Problem, pulls: int, levels: Floats) -> list[float]:
    """The quantiles of the total of so many Gaussian rewards."""
    from scipy.optimize import brentq

    def excess(total: Floats, level: float) -> Floats:
        return _average_below(prior, noise, total / pulls) - min(level, 1 - 1e-12)

    noise = problem.sd / math.sqrt(pulls)
    low, high = pulls * np.add(prior.support(), [-40 * noise, 40 * noise])
    return [brentq(excess, low, high, (level,), 1e-9 * noise) for level in levels]


def _average_below(prior: Distribution, noise: float, x: Floats) -> Floats:
    """The distribution function of a discrete or uniform mean plus normal noise."""
    from scipy.special import ndtr

    if isinstance(prior, Discrete):
        atoms = zip(*prior.atoms(), strict=True)
        return np.asarray(sum(p * ndtr((x - v) / noise) for v, p in atoms))
    low, high = prior.support()
    z = (x - np.array([[low], [high]])) / noise
    integral = z * ndtr(z) + np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    return np.asarray((integral[0] - integral[1]) * noise / (high - low))
