"""The tests' mathematics, against statsmodels, SciPy and published tables."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.proportion import samplesize_proportions_2indep_onetail

from abm.inference.always_valid import always_valid_bound
from abm.inference.dunnett import critical_value
from abm.inference.group_sequential import crossing, efficacy_bounds, futility_bounds
from abm.inference.posterior import chance_of_best, mean_posterior
from abm.inference.sample_size import Effect, sample_size

FIFTHS = (0.2, 0.4, 0.6, 0.8, 1.0)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.floats(1e-4, 0.6), st.floats(0.01, 0.5), st.floats(1e-3, 0.2), st.floats(0.5, 0.99))
def test_sample_sizes_for_rates_are_those_of_statsmodels(rate, lift, alpha, power):
    theirs = samplesize_proportions_2indep_onetail(rate * lift, rate, power, alpha=alpha)
    ours = sample_size(Effect.of_rates(rate, rate * lift), critical_value(alpha), power)
    assert ours == math.ceil(theirs)


@pytest.mark.parametrize("difference", [0.01, 0.05, 0.3])
def test_sample_sizes_for_means_are_those_of_statsmodels(difference):
    theirs = NormalIndPower().solve_power(difference, None, 0.025, 0.8, alternative="larger")
    ours = sample_size(Effect(difference, 1, 1, known=True), critical_value(0.05), 0.8)
    assert ours == math.ceil(theirs)


@pytest.mark.parametrize(("alpha", "count"), [(0.05, 2), (0.01, 3), (0.2, 5)])
def test_dunnetts_value_leaves_alpha_outside(alpha, count):
    bound = np.full(count, critical_value(alpha, count))
    normal = stats.multivariate_normal(cov=0.5 + 0.5 * np.eye(count), seed=1)
    assert 1 - normal.cdf(bound, lower_limit=-bound) == pytest.approx(alpha, abs=5e-5)


@pytest.mark.parametrize(
    ("boundary", "published"),
    [
        ("obrien_fleming", [2.040 * math.sqrt(5 / k) for k in range(1, 6)]),
        ("obrien_fleming_spending", [4.877, 3.357, 2.680, 2.290, 2.031]),
        ("pocock_spending", [2.438, 2.427, 2.410, 2.397, 2.386]),
    ],
)
def test_bounds_for_five_even_looks_are_the_published_ones(boundary, published):
    np.testing.assert_allclose(efficacy_bounds(boundary, 0.05, FIFTHS), published, atol=1e-3)


@pytest.mark.parametrize("fractions", [(0.05, 0.3, 0.303, 1.0), tuple(np.arange(1, 51) / 50)])
def test_crossing_chances_are_those_of_simulated_walks(fractions):
    upper = np.array(efficacy_bounds("pocock_spending", 0.05, fractions))
    lower = np.minimum(futility_bounds(fractions, upper[-1], 0.8, 0.2), upper)
    elapsed, count = np.diff([0, *fractions]), 40_000
    steps = np.random.default_rng(1).normal(2.5 * elapsed, elapsed**0.5, (count, len(upper)))
    z = steps.cumsum(axis=1) / np.sqrt(fractions)
    first = ((z >= upper) | (z < lower)).argmax(axis=1)
    won = z[np.arange(count), first] >= upper[first]
    exact = np.cumsum(crossing(fractions, lower, upper, 2.5))
    seen = np.bincount(first, won, len(upper)).cumsum() / count
    assert (abs(seen - exact) < 4 * np.sqrt(exact * (1 - exact) / count)).all()
    assert sum(crossing(fractions, -upper, upper)) == pytest.approx(0.025)


def test_at_the_futility_bound_the_conditional_power_is_as_asked():
    z = futility_bounds([0.4], 2.0, 0.9, 0.15)[0]
    rest = stats.norm((2.0 + stats.norm.ppf(0.9)) * 0.6, math.sqrt(0.6))
    assert rest.sf(2.0 - z * math.sqrt(0.4)) == pytest.approx(0.15)


def test_at_the_always_valid_bound_the_mixture_of_likelihood_ratios_is_one_over_alpha():
    variance, effect = 0.04, 0.7
    seen = always_valid_bound(variance, effect, 0.05) * math.sqrt(variance)
    mixture = stats.norm.pdf(seen, 0, math.hypot(effect, 0.2)) / stats.norm.pdf(seen, 0, 0.2)
    assert mixture == pytest.approx(20)


def test_the_posterior_of_a_rate_has_the_moments_of_the_beta():
    beta = stats.beta(1 + 7, 1 + 33)
    assert mean_posterior(40.0, 7.0, 7.0, 0.0, 1.0) == pytest.approx((beta.mean(), beta.std()))


def test_the_chance_of_being_the_best_is_the_integral():
    rng = np.random.default_rng(1)
    mean, sd = rng.normal(size=(4, 300)), np.exp(rng.normal(size=(4, 300)))
    ours = chance_of_best(mean, sd)
    z = np.linspace(-6, 6, 1201)
    for arm in range(4):
        draws = mean[arm] + sd[arm] * z[:, None, None]
        below = np.delete(stats.norm.cdf(draws, mean, sd), arm, axis=1).prod(axis=1)
        exact = integrate.trapezoid(stats.norm.pdf(z)[:, None] * below, z, axis=0)
        assert abs(ours[arm] - exact).max() < 0.02
