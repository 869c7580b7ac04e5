"""Markets, buyers and the score, and the contract that every seller keeps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import abm
from abm import InputError
from abm.core.errors import RunError
from abm.models.pricing.buyers import Offer
from abm.models.pricing.markets.directions import normal_pair
from abm.models.pricing.sellers import SellerRule
from tests.models.pricing.markets import guessing, liar, market, noisy, rounds_of
from tests.support import assert_conforms, assert_mean, finals

STRATEGIES = ["first", "random", "adaptive", "decoy"]
SETTINGS = [
    {"d": 1, "buyer": liar(3, "random")},
    {"d": 1, "kind": "sphere", "buyer": noisy(0.01)},
    {"d": 2, "buyer": liar(4, "decoy")},
    {"d": 3, "kind": "sphere", "buyer": liar(3, "adaptive")},
    {"d": 3, "kind": "adversarial", "pattern": "least_known", "buyer": noisy(1e-4)},
]
SELLERS = [(kind, "revenue") for kind in SellerRule.kinds]
SELLERS += [(kind, "estimate") for kind in SellerRule.kinds if kind != "grid"]


def refusal(kind, keys):
    if kind in ("binary_search", "kleinberg_leighton") and keys["d"] > 1:
        return "needs 1 dimension"
    if kind in ("kleinberg_leighton", "logistic", "grid") and keys.get("kind") == "sphere":
        return "never negative"
    if kind in ("gradient_descent", "logistic", "grid") and "pattern" in keys:
        return "keeps no knowledge set"
    return None


@pytest.mark.parametrize(("kind", "objective"), SELLERS)
def test_seller_conforms(kind, objective):
    wanted = {"budget": 1, "samples": 100}
    seller = {k: v for k, v in wanted.items() if k in SellerRule.kinds[kind].parameters()}
    sampling = "samples" in seller
    seller, rounds = {"kind": kind, "objective": objective, **seller}, 16 if sampling else 120
    for keys in SETTINGS[objective == "estimate" :: 2] if sampling else SETTINGS:
        if message := refusal(kind, keys):
            with pytest.raises(InputError, match=message):
                market(seller, rounds=rounds, **keys)
            continue
        setup = market(seller, rounds=rounds, **keys)
        assert setup.model().is_compiled != (sampling or "pattern" in keys)
        records = assert_conforms(setup, 9 if sampling else 41)
        for loss in {"regret", "absolute_loss", "ball_loss"} & records.keys():
            assert (np.diff(records[loss].reshape(-1, rounds), prepend=0) >= 0).all()


@pytest.mark.parametrize("buyer", [liar(30, "random"), noisy(0.1)])
def test_the_score_follows_its_definitions(buyer):
    seen = []
    for model in rounds_of(market(buyer=buyer, rounds=200, tolerance=0.02), 6):
        seen.append(
            np.array([model.nature.offer.value, model.nature.offer.price, model.nature.offer.sold])
        )
    value, price, sold = np.stack(seen, axis=1)
    regret, honest = value - price * (price <= value), sold == (price <= value)
    expected = {
        "regret": regret,
        "absolute_loss": abs(value - price),
        "ball_loss": abs(value - price) > 0.02,
        "revenue": price * sold,
        "value": value,
        "surplus": (value - price) * sold,
        "lost_revenue": value - price * sold,
        "lies": ~honest,
        "honest_regret": regret * honest,
        "honest_absolute_loss": abs(value - price) * honest,
    }
    for name, each in expected.items():
        np.testing.assert_allclose(model.measure()[name], each.sum(axis=0), err_msg=name)


@given(st.sampled_from(STRATEGIES), st.integers(0, 80), st.integers(1, 6), st.integers(0, 99))
def test_a_buyer_never_exceeds_her_budget(strategy, budget, d, seed):
    lies = finals(market(d=d, buyer=liar(budget, strategy), rounds=60, seed=seed), 8)["lies"]
    assert (lies <= budget).all()
    assert strategy in ("adaptive", "decoy") or (lies == min(budget, 60)).all()


@given(st.sampled_from(STRATEGIES), st.integers(0, 99))
def test_no_budget_is_a_rational_buyer(strategy, seed):
    rational = finals(market(rounds=50, seed=seed), 4)
    corrupted = finals(market(buyer=liar(0, strategy), rounds=50, seed=seed), 4)
    assert all((corrupted[name] == values).all() for name, values in rational.items())


@pytest.mark.parametrize("seller", ["robust", "ellipsoid"])
def test_updating_only_the_few_that_learn_changes_no_bit(seller):
    assert_conforms(market(seller, 2, liar(20, "random"), 600), 60)


def test_random_lies_fall_evenly():
    told = [
        m.measure()["lies"].copy()
        for m in rounds_of(market(buyer=liar(3, "random"), rounds=10), 4000)
    ]
    for lied in np.diff(told, axis=0, prepend=0):
        assert_mean(lied, 0.3)


def test_adaptive_lies_are_about_the_clearly_wrong_prices():
    played = finals(market("gradient_descent", buyer=liar(999, "adaptive"), rounds=300), 20)
    np.testing.assert_array_equal(played["lies"], played["ball_loss"])


def test_a_decoy_teaches_a_vector_of_half_the_length():
    *_, model = rounds_of(market(guessing("ellipsoid"), 3, liar(999, "decoy"), rounds=400), 20)
    np.testing.assert_allclose(np.linalg.norm(model.seller.rule.centre, axis=0), 0.5, atol=1e-5)


@pytest.mark.parametrize(
    ("errors", "law"), [("normal", stats.norm()), ("uniform", stats.uniform(-(3**0.5), 12**0.5))]
)
def test_noise_has_the_stated_law(errors, law):
    response = market(buyer=noisy(0.2, errors=errors)).model(20_000).buyer.rule
    value = np.full(20_000, 0.5)
    for round, gap in enumerate([-1.5, 0, 0.4, 1.6], 1):
        offer = Offer(np.zeros((1, 1)), value, value + 0.2 * gap, value > 0)
        response.answer(round, offer)
        assert_mean(offer.sold, law.sf(gap))


@pytest.mark.parametrize(("kind", "low"), [("sphere", -1), ("orthant", 0)])
def test_coordinates_in_three_dimensions_are_uniform_as_archimedes_found(kind, low):
    nature = next(rounds_of(market(d=3, kind=kind), 3000)).nature
    for vectors in nature.offer.features, nature.market.theta:
        np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1)
        assert all(stats.kstest(row, "uniform", (low, 1 - low)).pvalue > 1e-4 for row in vectors)
    np.testing.assert_allclose(
        nature.offer.value, (nature.offer.features * nature.market.theta).sum(axis=0)
    )


def test_single_precision_normals_match_the_exact_transform():
    edges = np.array([0, 2**64 - 1, 2**63, 2**31, 2**33 - 1], np.uint64)
    for word in np.append(np.random.default_rng(1).integers(2**64, size=2000, dtype="u8"), edges):
        lower = (int(word) + 2**31) % 2**32 - 2**31
        drawn = np.array(normal_pair(word), float)[:: 1 if lower & 2 else -1]
        turn = np.exp(1j * np.pi * lower / 2**33) * (1 if lower & 1 else -1)
        radius = np.hypot(*drawn)
        assert abs(complex(*drawn) / radius - turn) < 1e-6
        assert stats.rayleigh.sf(radius) == pytest.approx((int(word) >> 33) / 2**31, abs=1e-6)


def test_adversarial_patterns():
    def items(pattern):
        setup = market("ellipsoid", 3, rounds=6, kind="adversarial", pattern=pattern)
        return np.array([model.nature.offer.features[:, 0].copy() for model in rounds_of(setup)])

    np.testing.assert_array_equal(items("blocks"), np.eye(3).repeat(2, axis=0))
    assert not np.ptp(items("repeat"), axis=0).any()
    model = market("ellipsoid", 3, kind="adversarial", pattern="least_known").model(4)
    for _ in range(20):
        longest = np.linalg.norm(model.seller.rule.factor, 2, axis=(0, 1))
        model.step()
        np.testing.assert_allclose(model.seller.rule.spread, longest)
        assert (model.nature.offer.value >= 0).all()


def test_the_sphere_has_no_revenue():
    played = finals(market(kind="sphere", rounds=200), 3)
    assert played.keys() == {"replication", "round", "absolute_loss", "ball_loss"}
    estimated = finals(market(guessing("robust"), kind="sphere", rounds=200), 3)
    np.testing.assert_array_equal(played["absolute_loss"], estimated["absolute_loss"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"seller": "binary_search"}, "seller.kind: binary_search needs 1 dimension"),
        ({"seller": "kleinberg_leighton", "d": 1, "kind": "sphere"}, "never negative"),
        ({"seller": "steiner", "d": 40}, "seller.kind: steiner would take too long"),
        ({"seller": {"kind": "corpv", "budget": 10**6}}, "seller.budget: .* at most 3,333"),
        ({"seller": {"kind": "corpv", "budget": 9, "separation": "perceptron"}}, "too long"),
        ({"seller": "gradient_descent", "kind": "adversarial", "pattern": "least_known"}, "blocks"),
        ({"d": 10**6}, "market.dimension"),
        ({"buyer": liar(-1)}, "buyer.budget"),
    ],
)
def test_what_cannot_be_run_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        market(**keys)


class Descent:
    def __init__(self, dimension):
        self.estimate = np.zeros(dimension)

    def price(self, round, features):
        self.step = min(0.5, (2 / round) ** 0.5)
        return features @ self.estimate

    def observe(self, features, price, sold):
        self.estimate += self.step * features * (1 if sold else -1)
        self.estimate /= max(1, np.linalg.norm(self.estimate))


class EarlyLiar:
    def __init__(self, budget=0):
        self.budget = budget

    def buys(self, round, features, value, price):
        return (price <= value) != (round <= self.budget)


def test_plain_classes_match_the_built_in_kinds():
    plain = finals(market(Descent, buyer={"kind": EarlyLiar, "budget": 7}, rounds=300), 5)
    for name, values in finals(market("gradient_descent", buyer=liar(7), rounds=300), 5).items():
        np.testing.assert_allclose(plain[name], values, err_msg=name)


def test_an_illegal_move_names_the_class_and_the_round():
    class Lost(Descent):
        def price(self, round, features):
            return float("nan")

    class Mute:
        def buys(self, round, features, value, price):
            pass

    with pytest.raises(RunError, match=r"Lost\.price returned nan in round 1"):
        finals(market(Lost), 2)
    with pytest.raises(RunError, match=r"Mute\.buys returned None in round 1"):
        finals(market(buyer=Mute), 2)


def test_the_report_draws_knowledge_sets_and_losses(tmp_path):
    variants = {kind: {"seller": kind} for kind in ("robust", "gradient_descent", "steiner")}
    scenario = {"model": "pricing", "rounds": 20, "replications": 2, "variants": variants}
    scenario |= {"market": {"kind": "orthant", "dimension": 2}, "buyer": liar(0)}
    abm.run({**scenario, "sweep": {"buyer.budget": [0, 1]}}, tmp_path, 1)
    drawn = {path.stem for path in (tmp_path / "figures").glob("*.png")}
    assert {"knowledge", "losses", "regret-by-c", "ball_loss-by-c"} <= drawn
