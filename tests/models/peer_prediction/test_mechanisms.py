"""Payments and metrics, against the definitions."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abm.core.streams import Streams
from abm.models.peer_prediction.raters import RaterRule
from abm.models.peer_prediction.theory import mechanism_for
from tests.models.peer_prediction.games import PEER_KINDS, THREE, TWO, game, joint, last_payment
from tests.support import assert_conforms, assert_mean, finals

UNEQUAL = {"kind": "accuracies", "accuracies": [0.9, 0.2, 0.7], "prior": [0.5, 0.3, 0.2]}


@pytest.mark.parametrize("kind", PEER_KINDS)
@given(st.integers(2, 4), st.integers(2, 4), st.integers(0, 10**6))
def test_every_counterfactual_payment_follows_the_definition(kind, labels, raters, seed):
    rng = np.random.default_rng(seed)
    prior, accuracies = rng.dirichlet([5] * labels).tolist(), rng.random(raters).tolist()
    signals = {"kind": "accuracies", "accuracies": accuracies, "prior": prior}
    mechanism = mechanism_for(signals, kind)
    mechanism.start(Streams(1, range(1)), np.zeros(1, np.int16))
    shuffles = [[rng.permutation(labels) for _ in range(3)] for _ in range(raters)]
    history = np.reshape(shuffles, (raters, -1)).T  # so that determinants are not all 0
    history = np.vstack([rng.integers(labels, size=(seed % 3, raters)), history])
    for round in range(1, len(history) + 1):
        mechanism.offer(round, history[round - 1, :, None].astype(np.int16))
        for rater, report in itertools.product(range(raters), range(labels)):
            changed = history[:round].copy()
            changed[-1, rater] = report
            expected = last_payment(kind, mechanism.joints, changed, rater)
            assert mechanism.points[rater, report, 0] * mechanism.unit == pytest.approx(expected)


@pytest.mark.parametrize("kind", PEER_KINDS)
def test_metrics_follow_from_the_history(kind):
    setup = game(["hedge", "follow_the_leader", "exp3"], UNEQUAL, 40, mechanism=kind)
    model, listed = setup.model(1), list(itertools.product(range(3), repeat=3))
    history, played = np.zeros((0, 3), int), []
    totals, earned, honest = np.zeros((3, len(listed))), np.zeros(3), 0
    while model.running:
        model.step()
        signals = model.nature.signals[:, 0]
        played.append([tuple(rater.strategy[:, 0]) for rater in model.raters])
        history = np.vstack([history, [s[x] for s, x in zip(played[-1], signals, strict=True)]])
        honest += (history[-1] == signals).mean()
        for rater in range(3):
            changed, paid = history.copy(), []
            for changed[-1, rater] in range(3):
                paid.append(last_payment(kind, setup.mechanism.joints, changed, rater))
            totals[rater] += [paid[strategy[signals[rater]]] for strategy in listed]
            earned[rater] += paid[history[-1, rater]]
    changes = np.diff(played, axis=0).any(axis=2)
    switches = (changes * np.arange(2, 41)[:, None]).max(axis=0)
    expected = {
        "payment": earned.mean() / {"correlated_agreement": 39, "dmi": 35}.get(kind, 40),
        "accuracy": honest / 40,
        "regret": (totals.max(axis=1) - earned).mean(),
        "last_switch": switches.mean(),
        "settled_round": switches.max(),
    }
    assert {name: model.measure()[name][0] for name in expected} == pytest.approx(expected)
    assert model.trace()["truthful_totals"][:, 0] == pytest.approx(
        totals[:, listed.index((0, 1, 2))]
    )


@pytest.mark.parametrize(
    ("first", "second", "ones"),
    [
        ([0, 1, 2], [0, 1, 2], {"truthful", "unanimous"}),
        ([1, 2, 0], [1, 2, 0], {"permuted", "unanimous"}),
        ([1, 2, 0], [2, 0, 1], set()),
        ([0, 1, 2], [0, 2, 1], set()),
        ([0, 1, 1], [0, 1, 1], {"unanimous"}),
        ([2, 2, 2], [2, 2, 2], {"uninformative", "unanimous"}),
        ([2, 2, 2], [0, 0, 0], {"uninformative"}),
        ([2, 2, 2], [0, 1, 2], set()),
    ],
)
def test_profiles_are_told_apart(first, second, ones):
    raters = [{"kind": "fixed", "strategy": np.eye(3)[each].tolist()} for each in (first, second)]
    last = finals(game(raters, joint(THREE)), 1)
    assert {m for m in ("truthful", "permuted", "uninformative", "unanimous") if last[m]} == ones
    assert last["last_switch"] == 0


@pytest.mark.parametrize(("own", "peer"), [(1, 1), (0.5, -0.8), (0, 1)])
def test_dmi_pulls_learners_towards_the_truth_only_at_third_order(own, peer):
    mixed = [(1 + det * np.array([[1, -1], [-1, 1]])) / 2 for det in (own, peer)]
    raters = [{"kind": "fixed", "strategy": each.tolist()} for each in mixed]
    model = game(raters, rounds=503, mechanism="dmi").model(2000)
    while model.running:
        model.step()
    totals = model.raters[0].totals * model.accounts.unit / 500
    lead = totals[0, 0] + totals[1, 1] - totals[0, 1] - totals[1, 0]
    assert_mean(lead, np.linalg.det(TWO) ** 2 * own * peer**2)


def test_the_score_decides_whether_opposed_signals_pay():
    opposed = joint([[0.1, 0.4], [0.4, 0.1]])
    assert_mean(finals(game("fixed", opposed), 2000)["payment"], 0.3)
    equal = game("fixed", opposed, mechanism={"score": "agreement"})
    assert_mean(finals(equal, 2000)["payment"], -0.3)


@pytest.mark.parametrize(
    ("kind", "mechanism"), list(zip(sorted(RaterRule.kinds), itertools.cycle(PEER_KINDS)))
)
def test_every_rater_and_mechanism_conforms(kind, mechanism):
    for signals, count in ((joint(TWO), 2), (joint(THREE), 4), (UNEQUAL, 3)):
        setup = game({"kind": kind, "count": count}, signals, 12, mechanism=mechanism)
        records = assert_conforms(setup, 20)
        assert setup.model(1).is_compiled
        assert all(np.isfinite(records[name]).all() for name in records if name != "concordance")


@pytest.mark.parametrize("matrix", [TWO, THREE])
@pytest.mark.parametrize("raters", [{"kind": "hedge", "rate": 4}, "perturbed_leader"])
def test_skipping_needless_draws_changes_no_record(raters, matrix):
    assert_conforms(game(raters, joint(matrix), 150), 300)
