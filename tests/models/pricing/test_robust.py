"""What the default seller promises."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from abm.models.pricing.sellers.robust import drift
from tests.models.pricing.markets import guessing, liar, market, noisy, rounds_of
from tests.support import finals

STRATEGIES = ["first", "random", "adaptive", "decoy"]


def mean(metric, *arguments, **keys):
    return finals(market(*arguments, **keys), 32)[metric].mean()


def test_an_update_matches_the_moments_of_the_exact_posterior():
    def moment(power):
        def density(z):
            return 2 * z**power * stats.norm.pdf(z) * (1 - drift.DOUBT if z > 0 else drift.DOUBT)

        return integrate.quad(density, -9, 9, points=[0])[0]

    model = market(d=4).model()
    model.step()
    rule, x = model.seller.rule.inner, model.nature.offer.features[:, 0]
    sign = 2 * model.nature.offer.sold[0] - 1
    np.testing.assert_allclose(rule.centre[:, 0], 0.375 + sign * moment(1) * x / 2)
    shrunk = np.eye(4) + (moment(2) - moment(1) ** 2 - 1) * np.outer(x, x)
    np.testing.assert_allclose(rule.shape()[0], shrunk / 4, atol=1e-12)


@given(
    st.integers(1, 6),
    st.sampled_from(["revenue", "estimate"]),
    st.sampled_from(["orthant", "sphere", "adversarial"]),
    st.sampled_from(STRATEGIES),
    st.integers(0, 150),
)
def test_the_belief_stays_proper_and_bounded(d, objective, kind, strategy, lies):
    setup = market({"objective": objective}, d, liar(lies, strategy), 150, kind)
    for model in rounds_of(setup, 3):
        axes = np.linalg.svd(model.seller.rule.inner.factor.T, compute_uv=False)
        assert 0 < axes.min() <= axes.max() <= 1.5


@pytest.mark.parametrize("lies", [10, 100])
@pytest.mark.parametrize("d", [5, 10])
def test_it_halves_the_absolute_loss_of_gradient_descent(d, lies):
    ours, theirs = (
        mean("absolute_loss", guessing(kind), d, liar(lies))
        for kind in ("robust", "gradient_descent")
    )
    assert ours <= theirs / 2


def test_it_halves_the_absolute_loss_of_the_ellipsoid_where_that_survives():
    ours, theirs = (
        mean("absolute_loss", guessing(k), 10, liar(10)) for k in ("robust", "ellipsoid")
    )
    assert ours <= theirs / 2


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(("d", "rounds"), [(5, 10_000), (10, 10_000), (3, 4000), (16, 6000)])
def test_each_lie_costs_at_most_three(d, rounds, strategy):
    for lies in (30, 300):
        assert mean("regret", "robust", d, liar(lies, strategy), rounds) <= 250 + 3 * lies


@pytest.mark.parametrize(("d", "rounds"), [(5, 10_000), (10, 10_000), (2, 3000), (7, 25_000)])
def test_it_beats_the_ellipsoid_that_knows_the_noise(d, rounds):
    assert mean("regret", "robust", d, rounds=rounds) <= 250
    ours, theirs = (mean("regret", k, d, noisy(0.001), rounds) for k in ("robust", "ellipsoid"))
    assert ours <= theirs


def test_vigilance_buys_safety_from_a_decoy_at_a_price_when_values_are_truly_low():
    trusting = {"vigilance": 0}
    assert mean("regret", trusting, buyer=liar(300, "decoy")) > 2000
    assert mean("regret", trusting, length=0.5) < 60 < mean("regret", length=0.5) < 300


@pytest.mark.parametrize("pattern", ["blocks", "repeat", "least_known"])
def test_it_recovers_when_items_leave_directions_unprobed(pattern):
    keys = {"kind": "adversarial", "pattern": pattern, "rounds": 2000}
    assert finals(market(buyer=liar(50), **keys), 8)["regret"].mean() <= 250


def test_its_estimates_converge_under_heavy_noise():
    ours, theirs = (
        mean("absolute_loss", guessing(k), buyer=noisy(0.1)) for k in ("robust", "gradient_descent")
    )
    assert ours <= theirs / 3
