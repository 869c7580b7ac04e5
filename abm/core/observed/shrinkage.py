"""The posterior of a table's true means, which shrinks the observed ones together.

The best of several noisy estimates is too high, so a design that is simulated on observed means
seems to save what is only noise. This is the normal hierarchical model, on a scale where an
estimate's variance does not depend on its mean:

    observed[test, arm] ~ Normal(true[test, arm], its sampling variance)
    true[test, arm]     ~ Normal(centre[test], spread[test]²)
    log spread[test]    ~ Normal(location, width²)

That alone would shrink one clear winner among equals too far. So in some share of the tests, one
unknown arm stands above or below the others, by ten times their spread.

The centres and the location have flat priors. All but the means lie on grids, so the posterior is
drawn from directly. A file's tests have the same location, width and shares.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from abm.core.arrays import Array, Floats
from abm.core.streams import Streams, uniforms

_POINTS = 96  # on the grid of spreads
_WIDTHS = np.array([0.15, 0.3, 0.6, 1.0, 1.6, 2.5])
_SHARES = np.array(  # of the tests in which no arm stands out, one is above, and one is below
    [[0.96, 0.02, 0.02], [0.6, 0.2, 0.2], [0.02, 0.96, 0.02], [0.02, 0.02, 0.96]]
)
_STANDS_OUT = 10.0
_CONSTANT = 1e-6  # an arm with this share of the pooled variance has a known mean
_GENEROUS = 400  # draws that the report is given
_LEAST_SPREAD = 0.05  # in standard errors: as good as none


@dataclass(frozen=True)
class Observed:
    """One test's estimates and their sampling variances, in standard deviations of a reward.

    `unit` is that standard deviation, or None for rates, which are on the arcsine scale.
    """

    values: Floats
    variances: Floats
    unit: float | None
    unsure: Array  # False for an arm that is seen to be constant

    @classmethod
    def of_rates(cls, trials: Array, rates: Floats) -> Self:
        """The quarter of a success that is added keeps small counts nearly unbiased."""
        angles = np.arcsin(np.sqrt((rates * trials + 0.25) / (trials + 0.5)))
        return cls(2 * angles, 1 / trials, None, trials > 0)

    @classmethod
    def of_means(
        cls, counts: Array, means: Floats, variances: Floats, kurtosis: float = 3.0
    ) -> Self | None:
        """From each arm's sample variance, or None if no arm's observations vary.

        With heavy tails, an arm that was lucky also has a large variance. So the arms share one
        variance, but for those whose own is more than three standard errors away from it.
        """
        own = np.where(counts > 1, variances, 0.0)
        if not (squares := math.fsum((counts - 1) * own)) > 0:
            return None
        pooled = squares / (counts - 1).sum()
        differs = (counts - 1) * (own / pooled - 1) ** 2 > 9 * max(kurtosis - 1, 2)
        relative = np.where(differs, np.maximum(own / pooled, _CONSTANT), 1.0)
        unit = math.sqrt(pooled)
        return cls(means / unit, relative / counts, unit, relative > _CONSTANT)

    def means(self, values: Floats) -> Floats:
        """Values on this scale, as mean rewards."""
        return np.sin(values / 2) ** 2 if self.unit is None else values * self.unit

    def fit(self, between: Floats, shift: Floats) -> tuple[Floats, Floats, Floats]:
        """The centre, its standard error and the log likelihood, as (case, arm that stands out).

        In each case the true means have the variance `between`, and one is moved by `shift`.
        """
        weights = 1 / (self.variances + between[:, None])
        total = weights.sum(axis=1, keepdims=True)
        centre = (weights * self.values).sum(axis=1, keepdims=True) / total
        offsets, moved = self.values - centre, weights * shift[:, None]
        logs = (np.log(weights) - weights * offsets**2).sum(axis=1, keepdims=True) - np.log(total)
        logs = logs + moved * (2 * offsets - shift[:, None]) + moved**2 / total
        return centre - moved / total, total**-0.5, logs / 2


def p_value(statistic: float, freedom: int) -> float:
    """Of a chi-square statistic."""
    from scipy import special

    return float(special.chdtrc(freedom, statistic)) if freedom > 0 else 1.0


def _equal_arms_p_value(tests: Sequence[Observed]) -> float:
    """Cochran's Q test that, within each of these tests, all the arms have one mean."""
    freedom, squares = sum(len(test.values) - 1 for test in tests), 0.0
    for test in tests:
        centre = np.average(test.values, weights=1 / test.variances)
        squares += ((test.values - centre) ** 2 / test.variances).sum()
    return p_value(squares, freedom)


class Population:
    """What a file's tests say together about how far a test's arms lie apart.

    A case is a spread, with or without an arm that stands out.
    """

    def __init__(self, tests: Sequence[Observed]) -> None:
        from scipy import special

        self.size = len(tests)
        self.p_value = _equal_arms_p_value(tests)
        errors = [math.sqrt(test.variances[test.unsure].min()) for test in tests]
        widest = 3 * max(*errors, *(np.ptp(test.values) for test in tests))
        widest = min(widest, math.pi / 2) if tests[0].unit is None else widest
        least = _LEAST_SPREAD * np.median(errors) / self.size**0.25
        self.spreads = np.geomspace(least, widest, _POINTS)
        evidence = sum(np.log(self.priors() @ self.likelihood(test)) for test in tests)
        self.chances = special.softmax(evidence)

    def priors(self) -> Floats:
        """The chance of each case, with a row for each location, width and share."""
        return _priors(math.log(self.spreads[1] / self.spreads[0]))

    def cases(self, arms: int) -> tuple[Floats, Floats]:
        """Each case's variance and shift, which together give the arms that case's spread."""
        rest = self.spreads / math.sqrt(1 + _STANDS_OUT**2 / arms)
        shift = _STANDS_OUT * rest
        return np.hstack([self.spreads, rest, rest]) ** 2, np.hstack([0 * shift, shift, -shift])

    def likelihood(self, test: Observed) -> Floats:
        """How well each case explains a test, up to a factor."""
        from scipy import special

        pieces = min(3 * _POINTS, 1 + len(test.values) // 1000)
        between, shift = (np.array_split(each, pieces) for each in self.cases(len(test.values)))
        logs = (test.fit(*each)[2] for each in zip(between, shift, strict=True))
        return np.asarray(special.softmax(np.hstack([np.logaddexp.reduce(x, 1) for x in logs])))


@functools.lru_cache(maxsize=2)
def _priors(step: float) -> Floats:
    logs = step * np.arange(_POINTS)
    density = np.exp(-0.5 * ((logs - logs[:, None]) / _WIDTHS[:, None, None]) ** 2)
    rows = density.reshape(-1, _POINTS) + 1e-300
    rows /= rows.sum(axis=1, keepdims=True)
    return np.asarray(np.kron(_SHARES, rows))


def _pick(weights: Floats, streams: Streams) -> Array:
    """For each replication, an index drawn in proportion to its row of weights, or to the one."""
    totals, luck = np.cumsum(weights, axis=-1), uniforms(streams.keys(), 0)
    if weights.ndim == 1:
        return np.asarray(np.searchsorted(totals, luck * totals[-1]))
    return np.asarray((totals < luck[:, None] * totals[:, -1:]).sum(axis=1))


class Posterior:
    """The true means of one of a population's tests.

    >>> test = Observed.of_rates(np.array([1000, 1000]), np.array([0.10, 0.11]))
    >>> means = Posterior(Population([test]), test).draw(Streams(1, range(5000)))
    >>> means.mean(axis=1).round(3).tolist()
    [0.104, 0.107]
    """

    def __init__(self, population: Population, test: Observed) -> None:
        self.population, self.test = population, test
        self._likelihood = population.likelihood(test)

    def draw(self, streams: Streams, generous: bool = False) -> Floats:
        """Means as (arm, replication). What tests have in common depends on no role's streams.

        A `generous` draw has a prior that is flat in the spread, rather than in its logarithm. It
        overstates the differences between arms, but its upper quantiles cover the true ones.
        """
        from scipy import special

        population, test, size = self.population, self.test, len(self.test.values)
        shared = Streams(streams.seed, streams.replications).role("population of tests")
        tilt = np.resize(population.spreads, len(population.chances)) if generous else 1.0
        priors = population.priors()[_pick(population.chances * tilt, shared)]
        case = _pick(priors * self._likelihood, streams.role("spread"))
        between, shift = (each[case] for each in population.cases(size))
        centres, stderrs, logs = test.fit(between, shift)
        arm = _pick(special.softmax(logs, axis=1), streams.role("arm that stands out"))
        keys = streams.role("arms").grid(size + 1)
        luck = special.ndtri(uniforms(keys.ravel(), 0)).reshape(keys.shape)
        centre = centres[np.arange(len(arm)), arm] + stderrs[:, 0] * luck[0]
        centre = centre + shift * (np.arange(size)[:, None] == arm)
        variances, values = test.variances[:, None], test.values[:, None]
        kept = between / (between + variances)
        drawn = centre + kept * (values - centre) + np.sqrt(kept * variances) * luck[1:]
        return test.means(np.where(test.unsure[:, None], drawn, values))

    def summary(self, draws: Floats, streams: Streams) -> dict[str, Any]:
        """What the report says, from draws as (arm, draw), and generous ones from these streams."""
        generous = self.draw(streams.over(range(min(_GENEROUS, draws.shape[1]))), generous=True)
        losses, larger = (each.max(axis=0) - each.mean(axis=0) for each in (draws, generous))
        return {
            "means": draws.mean(axis=1),
            "best": np.bincount(draws.argmax(axis=0), minlength=len(draws)) / draws.shape[1],
            "even_loss": [np.quantile(losses, 0.025), np.quantile(larger, 0.975)],
            "generous_losses": np.resize(larger, _GENEROUS),
            "p_value": _equal_arms_p_value([self.test]),
            "tests": self.population.size,
            "tests_p_value": self.population.p_value,
        }
