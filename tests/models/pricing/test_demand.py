"""The sellers that learn demand from a table: the default, `logistic` and `grid`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from abm import InputError
from abm.models.pricing.sellers.robust import bandit, curve, index
from tests.models.pricing.markets import guessing, liar, market, rounds_of
from tests.support import assert_conforms, assert_mean, finals, setup_of

ROWS = 2000
_rng = np.random.default_rng(1)
X = _rng.normal(size=(ROWS, 3))
Z = X @ [0.6, -0.8, 0]
U = (_rng.permutation(ROWS) + 0.5) / ROWS
E = _rng.permutation(special.ndtri(U))


def table(values, seller="robust", rounds=5000, buyer="rational", features=X, **keys):
    frame = pd.DataFrame(features).add_prefix("x")
    items = {"kind": "table", "path": frame.assign(v=values), "features": [*frame], "value": "v"}
    return setup_of("pricing", rounds=rounds, market=items | keys, seller=seller, buyer=buyer)


def share(setup, replications=24):
    """Of the value, at the prices posted, had every buyer been truthful."""
    played = finals(setup, replications)
    return 1 - played["regret"].sum() / played["value"].sum()


def best_markup(ratios):
    """The share of the value that the best multiple of a known scale earns, by brute force."""
    ordered = np.sort(ratios)
    return (ordered * np.arange(len(ordered), 0, -1)).max() / ordered.sum()


@pytest.mark.parametrize(
    ("scale", "ratios", "least"),
    [
        (np.exp(0.7 * Z), np.exp(0.3 * E), 0.96),
        (np.exp(0.5 * Z), -np.log(U), 0.93),
        (np.exp(0.3 * Z), np.exp(0.1 * E) * (U < 0.4), 0.88),
        (np.exp(0.2 * Z), np.exp(0.05 * E) * np.where(U < 0.3, 10, 1), 0.8),
        (np.exp(0.3 * Z), np.exp(0.05 * E) * np.where(U < 0.1, 3, 1), 0.93),
        (5 + Z, np.exp(0.05 * E), 0.95),
        (5 + Z, np.ones(ROWS), 0.96),
        (1, U, 0.94),
    ],
)
def test_it_nears_a_seller_who_knows_the_demand(scale, ratios, least):
    assert share(table(scale * ratios, rounds=10_000)) > least * best_markup(ratios)


def test_it_learns_where_one_person_in_a_hundred_buys():
    values = np.where(U < 0.01, 1 + 100 * U, 0)
    assert share(table(values, rounds=40_000), 8) > 0.5 * best_markup(values)


def test_it_finds_the_upper_of_two_segments():
    setup = table(np.tile([10] * 7 + [100] * 3, 2), rounds=20_000, features=np.repeat([0, 1], 10))
    assert finals(setup, 20)["revenue"].mean() > 0.95 * 600_000


def test_it_finds_a_price_point_that_the_curve_misses():
    values = np.exp(0.5 * np.round((0.1 * Z + 0.3 * E) / 0.5))
    alone = share(table(values, {"vigilance": 0}, 20_000))
    assert share(table(values, rounds=20_000)) > 0.93 * best_markup(values) > alone


@pytest.mark.parametrize("curve_earns", [0.1, 0.2, 0.3, 0.5])
def test_the_bandit_nears_the_better_of_the_curve_and_the_best_price(curve_earns):
    rule, rng, earned = bandit.PriceBandit(-9.0, 16, 1.0), np.random.default_rng(1), 0
    for values in rng.random((20_000, 16)):  # a price of 1/2 earns 1/4
        single = rule.arm != bandit.CURVE
        price = np.where(single, rule.prices[rule.arm], 2 * curve_earns)
        sold = values > np.where(single, price, 0.5)
        rule.observe(price, sold)
        earned += (price * sold).mean()
    assert earned > 20_000 * max(0.9 * 0.25, 0.98 * curve_earns)


@pytest.mark.parametrize("strategy", ["first", "random", "adaptive", "decoy"])
def test_each_lie_costs_at_most_three_items(strategy):
    values = np.exp(0.5 * Z + 0.2 * E)
    lost = 1 - share(table(values, buyer=liar(200, strategy))) / share(table(values))
    assert 5000 * lost < 3 * 200


def test_its_estimate_is_the_median():
    setup = table(np.exp(0.5 * Z + 0.3 * E), guessing("robust"), 3000)
    model = setup.model(500)
    model.advance(3000)
    assert_mean(model.nature.offer.sold, 0.5)
    least = np.abs(np.exp(0.5 * Z + 0.3 * E) - np.exp(0.5 * Z)).mean()
    assert model.measure()["absolute_loss"].mean() < 1.08 * 3000 * least


def test_features_that_predict_who_buys_do_not_move_the_price():
    buys = special.expit(2 * Z - 1) > U
    values = np.exp(0.2 * E) * buys
    assert share(table(values, rounds=10_000)) > 0.85 * best_markup(values)


def test_it_follows_a_feature_whose_effect_is_not_monotone():
    values = np.exp(0.6 * np.minimum(np.abs(X[:, 0]), 2) + 0.1 * E)
    assert share(table(values)) > 0.93 * best_markup(np.exp(0.1 * E)) > 1.2 * best_markup(values)


def test_bends_end_as_least_squares_residuals():
    features = np.column_stack([-np.log(U), U < 0.2])
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    bends, seen = index.Bends(2, 1), []
    for round, x in enumerate(np.tile(features, (5, 1)), 1):
        bends.look(round, x[:, None].copy())
        seen.append(bends.values[:, 0].copy())
    for row, x in enumerate(np.repeat(features.T, 2, axis=0)):
        bend = np.minimum(np.abs(x), 2) if row % 2 else np.sign(x)
        residual = bend - np.polyval(np.polyfit(x, bend, 1), x)
        np.testing.assert_allclose(np.array(seen)[-ROWS:, row], residual, rtol=0.02, atol=0.02)


@pytest.mark.parametrize("feature", [0.4, -1.5])
def test_an_update_is_the_kalman_step_for_the_numerical_gradient(feature):
    def chance(parameters):
        best, log_spread, log_revenue, power, knee, weight, odds = parameters
        u, spread = weight * feature, np.exp(log_spread)
        base = max(1 + power * u, knee)
        shift = (np.log(base) + (1 + power * u) / base - 1) / power
        buying = special.expit(special.logit(np.exp(log_revenue - best + spread)) + odds * feature)
        return buying * np.exp(-spread * np.exp((log_price - shift - best) / spread))

    start, fit = np.array([-1.0, -1.2, -2.0, 0.6, 0.5, 1.0, 0.3]), curve.Curve(1, 1, False)
    covariance, x = 0.01 * np.eye(5) + 0.002, np.array([[feature]])
    fit.mean[:, 0], fit.covariance[..., 0] = start[:5], covariance
    fit.index.weights[:], fit.odds.weights[:] = start[5:]
    fit.look(1, x)
    log_price = fit.shift[0] - 0.9
    fit.learn(x, np.array([log_price]), np.array([True]), np.full(1, 1e-30))
    gradient, expected = optimize.approx_fprime(start, chance), chance(start)
    np.testing.assert_allclose([fit.by_index[0], fit.by_odds[0]], gradient[5:] / feature, atol=1e-6)
    gradient, noise = gradient[:5], expected * (1 - expected) * np.exp(-curve.WORTH * fit.shift[0])
    gain = covariance @ gradient / (noise + gradient @ covariance @ gradient)
    np.testing.assert_allclose(fit.mean[:, 0], start[:5] + gain * (1 - expected), atol=1e-7)
    covariance -= np.outer(gain, gradient) @ covariance
    np.testing.assert_allclose(fit.covariance[..., 0], covariance, atol=1e-8)


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from([0, 1e-6, 1, 2, 1e6]), min_size=3, max_size=6).filter(any),
    st.sampled_from(["robust", "logistic", guessing("robust"), {"vigilance": 0}]),
    st.sampled_from(["first", "random", "adaptive", "decoy"]),
    st.sampled_from([0, 100, 10**6]),
)
def test_odd_tables_and_endless_lies_leave_every_price_finite(values, seller, strategy, lies):
    features = np.arange(len(values)) ** 4
    played = finals(table(values, seller, 3000, liar(lies, strategy), features), 8)
    assert all(np.isfinite(column).all() for column in played.values())


@pytest.mark.parametrize("seller", ["robust", "logistic", "grid"])
def test_long_runs_are_compiled_and_conform(seller):
    setup = table(np.exp(0.2 * Z) * np.where(U < 0.3, 10, 1), seller, 300, liar(40))
    assert setup.model().is_compiled
    assert_conforms(setup, 9)


def test_logistic_recovers_a_logistic_demand_and_its_best_price():
    values = np.exp(0.5 * Z + stats.logistic.ppf(U) / 5)
    model = table(values, "logistic", 20_000).model(16)
    model.advance(20_000)
    assert model.seller.rule.centre[-1].mean() == pytest.approx(5, rel=0.1)
    assert share(table(values, "logistic")) > 0.96 * best_markup(values / np.exp(0.5 * Z))


def test_grid_posts_what_its_learner_picks_and_rewards_it_with_the_revenue():
    heard = []

    class InTurn:
        def recommend(self, round):
            return round % 3

        def observe(self, arm, reward):
            heard.append((arm, reward))

    seller = {"kind": "grid", "learner": InTurn, "prices": [20, 50, 90]}
    setup = table(np.full(ROWS, 60), seller, 3, price_range=[0, 100])
    assert [model.nature.offer.price[0] for model in rounds_of(setup)] == [0.5, 0.9, 0.2]
    assert heard == [(1, 0.5), (2, 0.0), (0, 0.2)]


def test_grid_finds_the_monopoly_price_of_uniform_values():
    seller = {"kind": "grid", "count": 10, "spacing": "even"}
    assert share(table(U, seller, 20_000), 8) > 0.9 * 0.5


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"seller": guessing("grid")}, "seller.objective: grid makes no estimates"),
        ({"seller": {"kind": "grid", "prices": [0.5, 2]}}, "seller.prices: 2 is outside"),
        ({"seller": {"kind": "grid", "prices": [0.5, 1], "count": 3}}, "seller.count"),
        ({"seller": "grid", "kind": "sphere"}, "never negative"),
        ({"seller": "logistic", "kind": "sphere"}, "never negative"),
    ],
)
def test_what_cannot_be_run_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        market(**keys)
