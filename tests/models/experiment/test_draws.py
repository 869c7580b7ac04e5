"""A day's orders, against their exact distributions and against drawing every visitor."""

import numpy as np
import pytest
from scipy import stats

from abm.core.streams import Streams
from abm.models.experiment.draws.binomial import fill_binomial
from abm.models.experiment.draws.orders import tabulate
from abm.models.experiment.outcomes import LogNormalValues, ObservedValues, Outcome
from tests.models.experiment.cases import LATE, WEEKLY, conversion, experiment, revenue
from tests.support import assert_mean


def binomials(trials, chance, size):
    keys, out = Streams(1, range(size)).keys(), np.empty(size)
    fill_binomial(np.full(size, float(trials)), np.full(size, float(chance)), keys, 3, out)
    return out


@pytest.mark.parametrize(
    ("trials", "chance"),
    [
        (1, 0.3),
        (19, 0.5),
        (20, 0.5),
        (330, 0.03),
        (340, 0.03),
        (5000, 0.97),
        (1e10, 0.4),
        (1e10, 1e-9),
    ],
)
def test_binomial_draws_have_the_exact_distribution(trials, chance):
    exact, size = stats.binom(int(trials), chance), 400_000
    edges = np.unique(exact.ppf(stats.norm.cdf(np.linspace(-3.7, 3.7, 60))))
    edges = edges[edges < trials]
    seen = np.bincount(np.searchsorted(edges, binomials(trials, chance, size)))
    assert stats.chisquare(seen, size * np.diff([0, *exact.cdf(edges), 1])).pvalue > 1e-4


def test_binomial_draws_that_are_certain():
    assert [set(binomials(*each, 50)) for each in [(0, 0.3), (70, 0), (70, 1)]] == [{0}, {0}, {70}]


def first_day(arms, traffic, size, days=1):
    """What can be seen of the first day's visitors to the control, after some days."""
    model = experiment(arms, traffic=2 * traffic).model(size)
    model.advance(days)
    cohort = model.nature.cohort(1, days)
    return cohort.totals[0], cohort.squares[0]


@pytest.mark.parametrize(("traffic", "cap"), [(100, None), (450, None), (8000, None), (8000, 300)])
def test_a_days_revenue_is_that_of_drawing_each_order(traffic, cap):
    size, rng = 10_000, np.random.default_rng(1)
    totals, squares = first_day(revenue(0.05, 0.05, cap=cap), traffic, size)
    day = np.arange(size).repeat(rng.binomial(traffic, 0.05, size))
    values = np.minimum(rng.lognormal(np.log(80) - 1.5**2 / 2, 1.5, len(day)), cap or np.inf)
    theirs = np.bincount(day, values, size), np.bincount(day, values**2, size)

    def t_ratio(total, square):
        return (total - traffic * 0.05 * values.mean()) / np.sqrt(square + 1)

    assert stats.ks_2samp(totals, theirs[0]).pvalue > 1e-3
    assert stats.ks_2samp(squares, theirs[1]).pvalue > 1e-3
    assert stats.ks_2samp(t_ratio(totals, squares), t_ratio(*theirs)).pvalue > 1e-3


@pytest.mark.parametrize(
    "values",
    [
        LogNormalValues(80, 2.0),
        LogNormalValues(80, 1.5, cap=200),
        LogNormalValues(5, 0.0),
        ObservedValues(np.array([-900.0, *range(1, 3000), 1e6]), None),
    ],
)
def test_the_tables_keep_the_first_two_moments(values):
    tables, outcome = tabulate([values]), Outcome(1, values)
    assert tables.mean[0, -1] == pytest.approx(outcome.mean, rel=1e-6)
    assert tables.square_mean[0, -1] == pytest.approx(outcome.mean_square, rel=1e-3)


def test_a_capped_mean_is_the_integral():
    exact = stats.lognorm(1.5, scale=80 * np.exp(-(1.5**2) / 2))
    capped = exact.expect(lambda x: x, ub=200) + 200 * exact.sf(200)
    assert Outcome(0.5, LogNormalValues(80, 1.5, 200)).mean == pytest.approx(capped / 2)


@pytest.mark.parametrize(("days", "arrived"), [(1, 0.4), (2, 0.7), (3, 0.7), (4, 1)])
@pytest.mark.parametrize("correlation", [0, 0.8])
def test_late_orders_on_a_weekday_with_a_covariate(days, arrived, correlation):
    arms = conversion(0.5, 0.5, delay=LATE, weekly=WEEKLY, correlation=correlation)
    totals, squares = first_day(arms, 400, 8000, days)
    rate = 0.5 / np.mean(WEEKLY) * arrived
    variance = 400 * rate * (1 - rate) * (1 - correlation**2)
    assert_mean(totals, 400 * rate)
    assert_mean((totals - 400 * rate) ** 2, variance)
    assert_mean(squares - totals**2 / 400, variance * 399 / 400)
