"""Effort, mixed populations and spot checks, against closed forms."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm
from abm.core import compiled
from abm.models.peer_prediction import theory
from tests.models.peer_prediction.games import THREE, TWO, game, joint
from tests.support import assert_conforms, assert_mean, finals

RIGHT = {"kind": "accuracies", "accuracies": [0.8]}
CROWD = [
    {"kind": "careful", "count": 2},
    {"kind": "noisy", "error": 0.25},
    {"kind": "constant", "label": 1},
    {"kind": "random"},
    {"kind": "colluding", "count": 2},
]


@pytest.mark.parametrize(
    ("signals", "mechanism", "highest", "payment", "lowest"),
    [
        (TWO, "correlated_agreement", 0.3, 0.3, -1),
        (TWO, "output_agreement", 0.8 - 0.5, 0.8, 0),
        (TWO, "peer_truth_serum", 1.6 - 1, 1.6, 0),
        (TWO, {"kind": "dmi", "scale": 4}, 4 * 0.15**2, 4 * 0.15**2, -1),
        (RIGHT, {"kind": "spot_check", "rate": 0.2, "reward": 5}, 0.8 - 0.5, 0.8, 0),
        (RIGHT, {"kind": "spot_check", "inner": "correlated_agreement"}, 0.21, 0.26, -1),
    ],
)
def test_effort_thresholds_and_prices(signals, mechanism, highest, payment, lowest):
    paid = theory.mechanism_for(signals, mechanism)
    assert theory.highest_effort_cost(paid) == pytest.approx(highest)
    assert theory.truth_is_equilibrium(paid, highest)
    assert not theory.truth_is_equilibrium(paid, highest * 1.001)
    price = 2, 2 * payment, 2 * (payment - lowest)
    assert theory.least_payment(paid, 2 * highest) == pytest.approx(price)


def test_no_payment_buys_effort_where_lying_pays_or_signals_are_independent():
    lying = theory.mechanism_for([[0.42, 0.2], [0.2, 0.18]], "output_agreement")
    assert math.isnan(theory.highest_effort_cost(lying))
    for paid in lying, theory.mechanism_for([[0.25] * 2] * 2):
        assert theory.least_payment(paid, 0.1).scale == math.inf


@pytest.mark.parametrize("inner", ["dmi", "output_agreement"])
@pytest.mark.parametrize("cost", [0, 0.01, 0.1])
def test_equilibria_with_a_cost_and_checks_match_brute_force(inner, cost):
    signals = {"kind": "accuracies", "accuracies": [0.9, 0.6], "prior": [0.7, 0.3]}
    paid = theory.mechanism_for(signals, {"kind": "spot_check", "rate": 0.05, "inner": inner})
    options = list(itertools.product(range(2), repeat=2))
    net = {
        both: theory.expected_payment(paid, both) - [cost * (x != y) for x, y in both]
        for both in itertools.product(options, repeat=2)
    }
    stable = {
        (a, b)
        for (a, b), own in net.items()
        if all((own + 1e-12 >= [net[x, b][0], net[a, x][1]]).all() for x in options)
    }
    found, _ = theory.pure_equilibria(paid, effort_cost=cost)
    assert {tuple(map(tuple, each)) for each in found.tolist()} == stable


@pytest.mark.parametrize(("kind", "rounds"), [("hedge", 4000), ("exp3", 30_000)])
def test_a_learner_looks_only_where_it_pays(kind, rounds):
    cheap, dear = (
        finals(game([kind, "careful"], None, rounds, effort_cost=c), 60) for c in (0.15, 0.45)
    )
    assert cheap["effort_0"].mean() > 0.85 > 0.15 > dear["effort_0"].mean()
    assert dear["utility_0"].mean() > -0.05
    assert_mean(dear["utility_1"], dear["payment_1"].mean() - 0.45)
    assert dear["effort_1"].all()


class Idler:
    """Looks in every other round."""

    metrics = ("shown",)
    shown = 0

    def look(self, round):
        return round % 2 == 0

    def choose(self, round):
        return [0, 1] if self.look(round) else [1, 1]

    def observe(self, signal, payoffs):
        self.shown += signal is not None


def test_a_rater_who_does_not_look_is_not_shown_her_signal():
    last = finals(
        game([Idler, "careful"], None, 40, mechanism="output_agreement", effort_cost=0.2), 400
    )
    assert (last["shown"] == 20).all()
    assert_mean(last["payment_0"], (0.8 + 0.5) / 2)
    assert last["utility_0"] == pytest.approx(last["payment_0"] - 0.1)
    model = game("hedge", None, 300, effort_cost=0.5, mechanism="output_agreement").model(50)
    model.advance(299)
    before = model.raters[0].rule.totals.copy()
    model.step()
    idle = model.accounts.looks[0] == 0
    assert idle.any()
    assert (model.raters[0].page.signal[idle] == -1).all()
    assert (model.raters[0].rule.totals == before)[..., idle].all()


def test_a_strategy_that_needs_the_signal_needs_a_look():
    class Cheat(Idler):
        def choose(self, round):
            return [0, 1]

    with pytest.raises(abm.RunError, match="in which she does not look"):
        finals(game(Cheat, effort_cost=0.1), 1)


def test_regret_counts_the_cost():
    last = finals(game("careful", None, 2000, effort_cost=0.5), 200)
    assert last["regret"] == pytest.approx(2000 * 0.5 - 1999 * last["payment"], abs=1.01)


@pytest.mark.parametrize("mechanism", ["correlated_agreement", "output_agreement"])
def test_each_group_earns_its_closed_form(mechanism):
    """With ±1 labels, two reports' covariance is the product of their links to a common truth."""
    links = np.array([[0.6, 0.6, 0.3, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0.6, 0.6]])
    covariances = links.T @ links * (1 - np.eye(7))
    expected = covariances.sum(axis=1) / 6 / 2 + 0.5 * (mechanism == "output_agreement")
    last = finals(game(CROWD, RIGHT, 100, mechanism=mechanism), 1000)
    for group, rater in enumerate([0, 2, 3, 4, 5]):
        assert_mean(last[f"payment_{group}"], expected[rater])
        assert_mean(last[f"correct_{group}"], (1 + links[0, rater]) / 2)
    assert_mean(last["effort"], 3 / 7)


def test_the_majority_and_the_ranking_match_their_distributions():
    assert_mean(finals(game({"kind": "careful", "count": 4}, RIGHT), 1000)["majority"], 0.896)
    last = finals(
        game(["careful", "random"], RIGHT, 10, mechanism={"kind": "spot_check", "rate": 1}), 4000
    )
    careful, random = (stats.binom.pmf(range(11), 10, p) for p in (0.8, 0.5))
    assert_mean(last["auc"], careful @ (random.cumsum() - random / 2))
    assert np.nanmin(last["concordance"]) == 1


@pytest.mark.parametrize("inner", [None, "correlated_agreement"])
def test_spot_checks_add_their_expected_reward(inner):
    mechanism = {"kind": "spot_check", "rate": 0.3, "reward": 2, "inner": inner, "scale": 0.5}
    setup = game(["careful", "careful", "constant"], RIGHT, 50, mechanism=mechanism)
    last, expected = finals(setup, 1000), [0.24 + 0.045 * bool(inner)] * 2 + [0.15]
    assert setup.facts()["expected"] == pytest.approx(expected)
    assert_mean(last["payment_0"], expected[0])
    assert_mean(last["payment_2"], expected[2])


def test_a_table_with_true_labels_deals_real_items():
    rows = [
        (r, i, x, t)
        for i, (xs, t) in enumerate([("aab", "a"), ("bbb", "a"), ("ab", "")])
        for r, x in enumerate(xs)
    ]
    table = pd.DataFrame(rows, columns=["rater", "item", "label", "truth"])
    signals = {"kind": "table", "path": table, **{name: name for name in table}}
    setup = game(
        "careful", signals, 20, mechanism={"kind": "spot_check", "inner": "output_agreement"}
    )
    last = finals(setup, 2000)
    assert_mean(last["correct"], 1 / 3)
    assert_mean(last["payment"], 2 / 3 + 0.1 / 3)
    assert setup.facts()["expected"] == pytest.approx([2 / 3 + 0.1 / 3])


class Agreement:
    def __init__(self, prize=1.0):
        self.prize = prize

    def pay(self, rater, reports):
        return self.prize * (reports.count(reports[rater]) - 1) / (len(reports) - 1)


def test_a_plain_mechanism_gives_the_records_and_theory_of_ours():
    raters = {"kind": "follow_the_leader", "count": 3}
    own, ours = (
        finals(game(raters, joint(THREE), mechanism=m), 8) for m in (Agreement, "output_agreement")
    )
    assert all(np.allclose(own[name], ours[name], equal_nan=True) for name in ours)
    paid = theory.mechanism_for(TWO, {"kind": Agreement, "prize": 2, "scale": 3})
    assert theory.highest_effort_cost(paid) == pytest.approx(6 * 0.3)
    assert "verdict" not in game(raters, mechanism=Agreement).facts()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"effort_cost": -0.1}, "effort_cost: should be greater than or equal to 0"),
        ({"mechanism": "spot_check"}, "mechanism.kind: a spot check needs true labels"),
        ({"raters": {"kind": "constant", "label": 2}}, "raters.label: there is no label 2"),
        ({"raters": "exp3", "mechanism": Agreement}, "attributes low and high"),
    ],
)
def test_bad_input_is_refused(keys, message):
    with pytest.raises(abm.InputError, match=message):
        game(**keys)


def test_records_are_the_same_in_any_batch_compiled_or_not():
    mechanism = {"kind": "spot_check", "inner": "correlated_agreement"}
    setup = game([*CROWD, "hedge", "exp3"], RIGHT, 40, mechanism=mechanism, effort_cost=0.2)
    assert_conforms(setup, 20)
    assert setup.model(2).is_compiled
    with compiled.interpreted():
        slow = finals(setup, 5)
    for name, column in finals(setup, 5).items():
        np.testing.assert_array_equal(column, slow[name], name)
