"""Uniform priors, where several arms and histories share one call."""

import numpy as np
import pytest
from scipy import stats

from abm.core.distributions import Uniform
from abm.core.streams import Streams
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem

ENDS = [(0.1, 0.9), (0.45, 0.5), (0.0, 0.05)]  # draws land inside mostly, seldom and hardly ever


def beliefs_for(law):
    problem = Problem(len(ENDS), 100, law, 0, 1, 0.7 * (law == "gaussian"))
    return Beliefs([Uniform(low=low, high=high) for low, high in ENDS], problem)


@pytest.mark.parametrize(
    ("law", "uncut"), [("bernoulli", stats.beta(5, 7)), ("gaussian", stats.norm(0.4, 0.049**0.5))]
)
def test_draws_follow_the_cut_posterior(law, uncut):
    shape = len(ENDS), 20_000
    pulls, totals, out = np.full(shape, 10, np.int32), np.full(shape, 4.0), np.empty(shape)
    beliefs_for(law).draw(
        pulls, totals, Streams(1, range(shape[1])).grid(3), 11, np.arange(shape[1]), out
    )
    for draws, ends in zip(out, ENDS, strict=True):
        below, upto = uncut.cdf(ends)
        assert stats.kstest((uncut.cdf(draws) - below) / (upto - below), "uniform").pvalue > 1e-4


@pytest.mark.parametrize("law", ["bernoulli", "gaussian"])
def test_means_do_not_depend_on_what_was_asked_before(law):
    rng, beliefs = np.random.default_rng(1), beliefs_for(law)
    for size in (50, 50, 50, 7):
        pulls = rng.integers(0, 3, (3, size)).astype(np.int32)
        totals, (remembered, fresh) = rng.binomial(pulls, 0.5) * 1.0, np.empty((2, 3, size))
        beliefs.means(pulls, totals, remembered)
        beliefs_for(law).means(pulls, totals, fresh)
        np.testing.assert_array_equal(remembered, fresh)
