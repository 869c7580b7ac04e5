"""A table's noise is not a saving."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm
from abm.core.observed.shrinkage import Observed, Population, Posterior
from abm.core.streams import Streams
from benchmarks.coverage.tables import simulated, true_saving
from tests.support import assert_conforms, assert_mean, finals, setup_of


def saved(results):
    return results.pooled.set_index("metric").loc["saved"]


def test_equal_arms_save_little_and_the_report_says_that_no_gain_is_shown():
    table = [0.3] * 4, 0, 300, 20, 3
    results, observed = simulated(*table), simulated(*table, truth="observed")
    assert saved(results)["mean"] < saved(observed)["mean"] / 3
    assert saved(results)["tests_low"] < 0 < saved(observed)["tests_low"]
    assert "No gain is shown" in results.notes[0]


@pytest.mark.parametrize(("rates", "spread"), [([0.3] * 3, 0.08), ([0.3, 0.3, 0.3, 0.38], 0)])
def test_arms_that_differ_save_about_what_they_truly_do(rates, spread):
    results = simulated(rates, spread, 500, 60, 1)
    assert saved(results)["mean"] == pytest.approx(true_saving(rates, spread), rel=0.2)
    assert "No gain" not in results.notes[0]


def test_draws_match_importance_sampling_from_the_stated_model():
    test = Observed.of_rates(np.array([200, 400, 300]), np.array([0.2, 0.3, 0.22]))
    population, rng, size = Population([test]), np.random.default_rng(1), 1_000_000
    case = rng.choice(288, size, p=population.priors().mean(axis=0))
    between, shift = (each[case] for each in population.cases(3))
    true = rng.uniform(0.2, 2, size) + np.sqrt(between) * rng.normal(size=(3, size))
    true[rng.integers(3, size=size), np.arange(size)] += shift
    weights = stats.norm.pdf(test.values, true.T, np.sqrt(test.variances)).prod(axis=1)
    weights /= weights.sum()
    drawn = Posterior(population, test).draw(Streams(1, range(20_000)))
    for measure in (lambda x: x[0], lambda x: x[1] - x[2], lambda x: np.ptp(x, axis=0)):
        values = measure(test.means(true))
        mean = weights @ values
        assert_mean(measure(drawn), mean, np.linalg.norm(weights * (values - mean)))


def revenue(rewards):
    rows = [(arm, value) for arm, values in rewards.items() for value in values]
    table = pd.DataFrame(rows, columns=["arm", "spend"])
    return {"kind": "table", "path": table, "arm": "arm", "reward": "spend"}


def test_resampled_rewards_have_the_drawn_mean_and_stay_observed_values():
    arms = revenue({"a": [0] * 40 + [5, 90], "b": [0] * 30 + [7, 8, 60], "c": [0] * 20})
    for arm in range(3):
        setup = setup_of("bandit", rounds=1, arms=arms, planner={"kind": "fixed", "arm": arm})
        paid = finals(setup, 40_000)["reward"]
        assert set(paid) <= {0, 5, 7, 8, 60, 90}
        drawn = setup.arms.true_means(Streams(2, range(40_000)))[arm]
        assert_mean(paid, drawn.mean(), stats.sem(drawn))
        assert drawn.mean() > 0.5
    assert_conforms(setup_of("bandit", rounds=20, arms=arms, planner="thompson"))


def test_arms_that_never_vary_are_taken_as_observed():
    arms = revenue({"a": [2, 2], "b": [3]})
    results = abm.run({"model": "bandit", "rounds": 10, "arms": arms, "planner": "fixed"})
    assert results.summary["mean"][0] == 10
    assert "noise is unknown" in results.notes[0]
