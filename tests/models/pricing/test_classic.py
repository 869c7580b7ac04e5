"""The sellers with closed-form updates, against their formulas and invariants."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models.pricing.markets import guessing, liar, market, noisy, rounds_of
from tests.support import assert_mean, finals

KINDS = st.sampled_from(["orthant", "sphere", "adversarial"])
SEEDS = st.integers(0, 999)


def depth_of_theta(model):
    """At most 1 where the ellipsoid holds θ."""
    rule = model.seller.rule
    gap = (model.nature.market.theta - rule.centre).T[..., None]
    return np.linalg.norm(np.linalg.solve(rule.factor.T, gap), axis=(1, 2))


@given(st.integers(1, 8), KINDS, SEEDS)
def test_the_ellipsoid_keeps_theta_and_loses_volume_at_a_fixed_rate(d, kind, seed):
    rate = d / (d + 1) * (d * d / max(d * d - 1, 1)) ** ((d - 1) / 2)
    for model in rounds_of(market(guessing("ellipsoid"), d, rounds=25, kind=kind, seed=seed), 4):
        assert (depth_of_theta(model) <= 1 + 1e-6).all()
        np.testing.assert_allclose(np.linalg.det(model.seller.rule.factor.T), rate**model.round)


def test_shallow_cuts_follow_the_matrix_formula():
    d, rounds, sd = 3, 500, 0.001
    centre, matrix, delta = np.zeros(d), np.eye(d), sd * math.sqrt(4 * math.log(rounds))
    for model in rounds_of(market("ellipsoid", d, noisy(sd), rounds)):
        x = model.nature.offer.features[:, 0]
        price, spread = x @ centre, math.sqrt(x @ matrix @ x)
        if 2 * spread > max(d * d / rounds, 4 * d * delta):
            b, a, y = matrix @ x / spread, -delta / spread, 2 * model.nature.offer.sold[0] - 1
            centre = centre + y * (1 + d * a) / (d + 1) * b
            matrix = matrix - 2 * (1 + d * a) / ((d + 1) * (1 + a)) * np.outer(b, b)
            matrix *= d * d * (1 - a * a) / (d * d - 1)
        else:
            price -= spread + delta
        assert model.nature.offer.price[0] == pytest.approx(np.clip(price, 0, 1), abs=1e-9)


def test_shallow_cuts_keep_theta_through_noise_that_central_cuts_do_not():
    def kept(**keys):
        *_, model = rounds_of(market({"kind": "ellipsoid", **keys}, 3, noisy(0.005), 5000), 50)
        return (depth_of_theta(model) <= 1).mean()

    assert kept() == 1
    assert kept(noise=0) < 0.9


def test_one_lie_often_wrecks_the_ellipsoid_in_two_dimensions():
    errors = finals(market(guessing("ellipsoid"), 2, liar(1), 2000), 400)["ball_loss"]
    assert_mean(errors > 100, 0.58, 0.05)  # an independent simulator had 58 of 100


@given(st.integers(1, 8), KINDS, st.integers(0, 60), SEEDS)
def test_gradient_descent_stays_in_the_ball(d, kind, lies, seed):
    for model in rounds_of(market("gradient_descent", d, liar(lies), 60, kind, seed), 4):
        assert (np.linalg.norm(model.seller.rule.estimate, axis=0) <= 1 + 1e-12).all()


def test_density_matches_the_moments_of_the_tilted_gaussian():
    nodes, weights = np.polynomial.hermite_e.hermegauss(4)
    grid = np.stack(np.meshgrid(nodes, nodes)).reshape(2, -1)
    model = market("density", 2, kind="sphere", length=0.3).model()
    for _ in range(10):
        rule = model.seller.rule
        centre = rule.centre.copy()
        points = centre + rule.factor[..., 0].T @ grid
        model.step()
        sign = 2 * model.nature.offer.sold[0] - 1
        tilt = 1 + sign / 3 * model.nature.offer.features[:, 0] @ (points - centre)
        mass = np.outer(weights, weights).ravel() * tilt / (2 * np.pi)
        gaps = points - rule.centre
        np.testing.assert_allclose(points @ mass, rule.centre[:, 0], atol=1e-12)
        np.testing.assert_allclose(gaps * mass @ gaps.T, rule.shape()[0], atol=1e-12)


@pytest.mark.parametrize("kind", ["orthant", "sphere"])
def test_binary_search_keeps_its_bounds(kind):
    played = finals(market(guessing("binary_search"), 1, rounds=200, kind=kind), 500)
    width = 1 if kind == "orthant" else 2
    assert played["absolute_loss"].max() <= width
    assert played["ball_loss"].max() <= math.log2(width / 0.05)
    if kind == "orthant":  # an estimate is as often too high as too low
        assert_mean(played["revenue"] / played["value"], 0.5)


def prices(seller, value, rounds):
    return [
        m.nature.offer.price[0] for m in rounds_of(market(seller, 1, rounds=rounds, length=value))
    ]


def test_interval_searches_worked_by_hand():
    assert prices("binary_search", 0.7, 8) == pytest.approx([0.5, 0.75] + [0.625] * 6)
    climb = [8, 12, 9, 10, 11]  # sixteenths: the steps are 1/2, 1/4, 1/16
    assert prices("kleinberg_leighton", 0.7, 16) == pytest.approx(np.array(climb + [11] * 11) / 16)


@pytest.mark.parametrize(("rounds", "worst"), [(100, 3.3), (10_000, 4.4)])
def test_kleinberg_leighton_has_doubly_logarithmic_regret(rounds, worst):
    regret = finals(market("kleinberg_leighton", 1, rounds=rounds), 200)["regret"]
    assert regret.max() == pytest.approx(worst, abs=0.5)  # an independent simulator's worst of 200
