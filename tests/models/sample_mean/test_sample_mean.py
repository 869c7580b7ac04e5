import math

import numpy as np
import pytest
from scipy import optimize, stats

from abm import InputError
from abm.core.distributions import Beta, Distribution
from abm.models.sample_mean.theory import chernoff_rate
from tests.support import assert_conforms, assert_mean, finals, setup_of

COIN = {"kind": "discrete", "values": [0, 1], "probs": [0.8, 0.2]}
SMOOTH = [{"kind": "uniform", "low": -1, "high": 3}, {"kind": "beta", "a": 2, "b": 5}]


@pytest.mark.parametrize("margin", [1e-3, 0.1, 0.7, 0.8])
def test_a_coins_rate_is_its_divergence(margin):
    divergence = stats.entropy([0.2 + margin, 0.8 - margin], [0.2, 0.8])
    assert chernoff_rate(Distribution.build(COIN), margin) == pytest.approx(divergence, rel=1e-6)


def test_a_narrow_beta_has_the_rate_of_the_gamma_that_it_nears():
    law = Distribution.build({"kind": "beta", "a": 2, "b": 20_000})
    assert chernoff_rate(law, 1e-4) == pytest.approx(2 * (1 - math.log(2)), rel=1e-3)


@pytest.mark.parametrize("draws", SMOOTH)
def test_other_rates_match_numerical_integration(draws):
    law = Distribution.build(draws)
    x = law.quantile((np.arange(100_000) + 0.5) / 100_000) - law.expectation() - 0.2
    best = optimize.minimize_scalar(lambda t: np.exp(t * x).mean(), bounds=(0, 50))
    assert chernoff_rate(law, 0.2) == pytest.approx(-math.log(best.fun), rel=1e-3)


@pytest.mark.parametrize("draws", [COIN, *SMOOTH, {"kind": "normal", "mean": 9, "sd": 2}])
def test_averages_conform_and_obey_the_three_theorems(draws):
    setup = setup_of("sample_mean", rounds=20, draws=draws, margin=0.1)
    assert_conforms(setup)
    records, facts = finals(setup, 10_000), setup.facts()
    assert_mean(records["average"], setup.draws.frozen().mean())
    assert_mean(records["standardised"] ** 2, 1)
    assert records["tail"].mean() < math.exp(-20 * facts["rate"])


def test_an_average_exactly_at_the_margin_is_in_the_tail():
    tail = finals(setup_of("sample_mean", rounds=10, draws=COIN, margin=0.1), 20_000)["tail"]
    assert_mean(tail, stats.binom.sf(2, 10, 0.2))


def test_bad_input_names_its_key():
    with pytest.raises(InputError, match=r"margin: no draw is that far .* at most 0\.8"):
        setup_of("sample_mean", rounds=5, draws=COIN, margin=0.9)
    with pytest.raises(InputError, match="draws: never vary"):
        setup_of("sample_mean", rounds=5, draws=COIN | {"probs": [0, 1]}, margin=0.1)


@pytest.mark.parametrize(
    ("a", "b", "margin", "rate"),
    [(1, 1e7, 1e-7, 1 - math.log(2)), (1e8, 1e8, 1e-4, 4), (1e-3, 1e-3, 0.25, 0.1309)],
)
def test_extreme_betas_have_the_rates_of_an_exponential_a_normal_and_a_coin(a, b, margin, rate):
    assert chernoff_rate(Beta(a=a, b=b), margin) == pytest.approx(rate, rel=2e-3)
