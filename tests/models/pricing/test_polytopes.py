"""The sellers that keep a polytope."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abm.experiment.running.batch import play
from tests.models.pricing.markets import guessing, liar, market, noisy, rounds_of
from tests.support import assert_mean, finals

KINDS = st.sampled_from(["orthant", "sphere", "adversarial"])
STRATEGIES = st.sampled_from(["first", "random", "adaptive", "decoy"])
OBJECTIVES = st.sampled_from(["revenue", "estimate"])
SEEDS = st.integers(0, 999)


def holds(body, theta):
    return (body.normals @ theta >= body.offsets - 1e-9).all()


def ended(setup, replications=1):
    """Each replication's search and θ."""
    *_, model = rounds_of(setup, replications)
    return list(zip(model.seller.rule.searches, model.nature.market.theta.T, strict=True))


@settings(max_examples=20)
@given(
    st.sampled_from(["projected_volume", "steiner"]), OBJECTIVES, st.integers(1, 4), KINDS, SEEDS
)
def test_honest_answers_never_remove_theta(seller, objective, d, kind, seed):
    seller = {"kind": seller, "objective": objective, "samples": 100}
    [(search, theta)] = ended(market(seller, d, rounds=80, kind=kind, seed=seed))
    assert holds(search.body, theta)
    assert np.linalg.norm(search.body.centre - theta) < 0.2


@pytest.mark.parametrize("seller", ["projected_volume", "steiner"])
def test_a_price_that_is_no_test_always_sells(seller):
    settled = 0
    for model in rounds_of(market(seller, 3, rounds=600), 2):
        safe = [search.tested is None for search in model.seller.rule.searches]
        assert model.nature.offer.sold[safe].all()
        settled += sum(safe)
    assert settled > 800


@pytest.mark.parametrize("d", [2, 5])
def test_one_lie_leaves_the_centroid_seller_with_lasting_errors(d):
    def late_errors(lies):
        setup = market(guessing("projected_volume", samples=200), d, liar(lies), 1000)
        return np.diff(play(setup, range(12), [500]).records["ball_loss"].reshape(-1, 2))

    assert late_errors(0).max() <= 1
    assert (late_errors(1) > 1).mean() >= 2 / 3


def test_steiners_first_price_is_its_quantile_of_the_inflated_interval():
    radius = 2**-3 / 16
    expected = -radius + 2**-0.5 * (1 + 2 * radius) - radius
    assert_mean(next(rounds_of(market("steiner", 1), 100)).nature.offer.price, expected)


def test_steiners_lopsided_cuts_lose_less_than_central_ones():
    regrets = [
        finals(market({"kind": kind, "samples": 200}, 2, rounds=4000), 6)["regret"]
        for kind in ("steiner", "projected_volume")
    ]
    assert regrets[0].mean() < min(regrets[1].mean(), 3 * 2 * np.log2(np.log2(4000)))


@settings(max_examples=25)
@given(
    st.integers(1, 3),
    st.integers(0, 3),
    st.sampled_from(["perceptron", "certificate"]),
    st.booleans(),
    STRATEGIES,
    KINDS,
    SEEDS,
)
def test_corpv_keeps_theta_through_its_budget_of_lies(d, c, how, early, strategy, kind, seed):
    seller = guessing("corpv", budget=c, separation=how, early=early, samples=100)
    [(search, theta)] = ended(market(seller, d, liar(c, strategy), 500, kind, seed))
    assert holds(search.body, theta)
    assert search.cuts.total() >= 3


@pytest.mark.parametrize(("budget", "method"), [(2, "perceptron"), (10, "certificate")])
def test_corpv_cuts_once_an_epoch_and_records_how(budget, method):
    setup = market(guessing("corpv", budget=budget), 3, liar(budget), 4 * (24 * budget + 1))
    played = finals(setup, 3)
    assert (played[f"{method}_cuts"] == 4).all()
    assert (played["perceptron_cuts"] + played["certificate_cuts"] == 4).all()
    assert method in setup.notes()[0]
    assert "still be learning" in setup.notes()[1]


def test_corpv_learns_theta_to_its_precision_through_lies_and_through_noise():
    for buyer in liar(2), noisy(1e-4):
        for search, theta in ended(market(guessing("corpv", budget=2), 2, buyer, 1000), 4):
            assert holds(search.body, theta)
            assert np.linalg.norm(search.centre - theta) < 0.15


def test_corpv_needs_its_margin_to_keep_theta_through_noise():
    def kept(**keys):
        seller = guessing("corpv", budget=0, precision=1e-3, samples=100, **keys)
        return [holds(s.body, theta) for s, theta in ended(market(seller, 2, noisy(0.01), 60), 8)]

    assert all(kept())
    assert not all(kept(noise=0))


@pytest.mark.parametrize("lies", [0, 400])
def test_the_race_stays_nested_and_its_rare_layers_rescue_the_first(lies):
    setup = market(guessing("corpv_agnostic", samples=100), 1, liar(lies), 8000, length=0.8)
    misled = False
    for model in rounds_of(setup):
        [race] = model.seller.rule.searches
        if model.round % 100 == 0:
            low, high = np.transpose([layer.body.span(np.ones(1)) for layer in race.layers])
            kept = (low <= 0.8) & (high >= 0.8)
            misled |= not kept[0]
            assert kept[3:].all()
            assert max(np.diff(low).max(), -np.diff(high).min()) <= 1e-9
    assert len(kept) == 13
    assert misled == (lies > 0)
    assert kept[0]
    assert high[0] - low[0] <= 0.05


@pytest.mark.parametrize(
    "seller", ["projected_volume", "steiner", {"kind": "corpv", "budget": 1, "precision": 0.01}]
)
def test_memory_stops_growing_once_learning_has_ended(seller):
    sizes = [
        len(pickle.dumps(model.seller.rule.searches))
        for model in rounds_of(market(seller, 2, rounds=4000))
        if model.round in (2000, 4000)
    ]
    assert sizes[1] < 1.1 * sizes[0]
