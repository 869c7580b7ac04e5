"""Buyers who act for themselves, and the pricing audit."""

import numpy as np
import pytest

import abm
from abm import InputError
from tests.models.pricing.markets import market, rounds_of
from tests.support import assert_conforms, finals


def patient(discount, **keys):
    return {"kind": "patient", "discount": discount, "samples": 8, **keys}


def against_bisection(value, discount, shade, length, rounds):
    """The discounted surplus and the revenue, by a scalar simulation."""
    low, high, surplus, revenue = 0.0, 1.0, 0.0, 0.0
    for t in range(rounds):
        searching = high - low > 1 / rounds
        price = (low + high) / 2 if searching else low
        sold = price <= value * (1 - shade * (t < length))
        surplus, revenue = surplus + discount**t * (value - price) * sold, revenue + price * sold
        if searching:
            low, high = (price, high) if sold else (low, price)
    return surplus, revenue


@pytest.mark.parametrize("discount", [0.2, 0.6, 0.9, 1])
def test_the_patient_buyer_finds_what_brute_force_finds(discount):
    buyer = patient(discount, shades=[0.2, 0.6, 1], lengths=[1, 2, 4], samples=1)
    played = finals(market("binary_search", 1, buyer, 60, length=0.7), 2)
    plans = [(0, 0)] + [(shade, length) for shade in (0.2, 0.6, 1) for length in (1, 2, 4)]
    truth, *_ = outcomes = [against_bisection(0.7, discount, *plan, 60) for plan in plans]
    best = max(outcomes, key=lambda outcome: outcome[0])
    weights = sum(discount**t for t in range(60))
    np.testing.assert_allclose(played["gain"], (best[0] - truth[0]) / weights, atol=1e-12)
    np.testing.assert_allclose(played["seller_loss"], truth[1] - best[1], atol=1e-12)
    assert (best == truth) == (discount == 0.2)


def test_nothing_is_gained_from_a_seller_who_never_learns():
    class Stubborn:
        def price(self, round, features):
            return 0.4

        def observe(self, features, price, sold):
            pass

    setup = market(Stubborn, 2, patient(1, shades=[0.5], lengths=[1, 10]), 20)
    played = finals(setup, 4)
    assert setup.facts()["plan"]["length"] == 0
    assert not np.any([played["gain"], played["seller_loss"], played["lies"]])


def test_she_lies_for_as_long_as_it_pays_however_little_those_rounds_weigh():
    class Relenting:
        """A refusal halves the next price, but only in the first 100 rounds."""

        refused = False

        def price(self, round, features):
            return 0.3 if self.refused and round <= 100 else 0.6

        def observe(self, features, price, sold):
            self.refused = not sold

    buyer = patient(0.5, shades=[0.5], lengths=[10, 50, 100, 200], samples=1)
    setup = market(Relenting, 1, buyer, 200, length=0.7)
    assert finals(setup, 1)["seller_loss"] == pytest.approx(100 * 0.6 - 50 * 0.3)


def test_lost_revenue_shows_what_regret_hides():
    class Half:
        def price(self, round, features):
            return 0.5

        def observe(self, features, price, sold):
            pass

    played = finals(market(Half, 1, {"kind": "shading", "shades": [0.5, 0.6]}, 10, length=0.6), 1)
    sums = [played[name][0] for name in ("regret", "lost_revenue", "surplus")]
    assert sums == pytest.approx([1, 6, 0])


def test_the_shading_buyer_is_rewarded_for_the_second_half_of_each_epoch():
    heard = []

    class InTurn:
        def recommend(self, round):
            return round % 2

        def observe(self, arm, reward):
            heard.append(reward)

    buyer = {"kind": "shading", "learner": InTurn, "shades": [0.1, 0.5], "epoch": 10}
    offers = (model.nature.offer for model in rounds_of(market("robust", 2, buyer, 40)))
    seen = np.array([(offer.value[0], offer.price[0], offer.sold[0]) for offer in offers])
    value, price, sold = seen.T.reshape(3, 4, 10)
    np.testing.assert_array_equal(sold, price <= value * [[0.5], [0.9], [0.5], [0.9]])
    surplus = ((value - price) * sold)[:, 5:].sum(axis=1)
    np.testing.assert_allclose(heard, surplus / value[:, 5:].sum(axis=1))


def test_she_learns_to_shade_only_where_the_seller_responds():
    assert finals(market("robust", 2, "shading", 20_000), 8)["shade"].min() >= 0.5
    fixed = {"kind": "grid", "prices": [0.4, 0.5], "learner": {"kind": "fixed", "arm": 1}}
    assert finals(market(fixed, 1, "shading", 1000, length=0.52), 8)["shade"].max() == 0


@pytest.mark.parametrize("buyer", [patient(0.9), {"kind": "shading", "epoch": 5}])
def test_buyer_conforms(buyer):
    setup = market("robust", 2, buyer, 60)
    assert setup.model().is_compiled
    assert_conforms(setup, 9)
    with pytest.raises(InputError, match=r"buyer\.kind: .* never negative"):
        market(buyer=buyer, kind="sphere")


def test_the_audit_replaces_the_buyers_and_sweeps_their_patience(tmp_path):
    scenario = {
        "model": "pricing",
        "rounds": 40,
        "replications": 10,
        "market": {"kind": "orthant", "dimension": 2},
        "seller": "ellipsoid",
        "buyer": {"kind": "corrupted", "budget": 1},
        "sweep": {"buyer.budget": [0, 1]},
    }
    findings = abm.audit(scenario, tmp_path, 1)
    assert findings.table["discount"].tolist() == [0.5, 0.9, 0.99, 0.999, 1]
    assert findings.table["gain_share"].iloc[0] < 0.1 < 0.4 < findings.table["gain_share"].iloc[-1]
    assert findings.sentences[0].startswith("Against ellipsoid, a buyer with discount 1 gains")
    assert (tmp_path / "audit.csv").exists()
    assert (tmp_path / "figures" / "audit.png").exists()
    with pytest.raises(InputError, match="worlds: applies only to the audit of a bandit"):
        abm.audit(scenario, worlds=10)
