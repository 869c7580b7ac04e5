"""Expected payments against simulation, and equilibria against brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abm import InputError
from abm.models.peer_prediction import theory
from abm.models.peer_prediction.mechanisms import OutputAgreement
from abm.models.peer_prediction.raters import Careful
from abm.models.peer_prediction.verdict import verdict
from tests.models.peer_prediction.games import PEER_KINDS, THREE, TWO, game, joint
from tests.support import assert_mean

SKEWED = [[0.42, 0.2], [0.2, 0.18]]  # who sees 1 still expects her peer to see 0
chances = st.floats(0, 1)


@given(chances, chances, chances, chances)
def test_the_payment_formula(p0, p1, q0, q1):
    profile = [[[p0, 1 - p0], [1 - p1, p1]], [[q0, 1 - q0], [1 - q1, q1]]]
    payments = theory.expected_payment(theory.mechanism_for(TWO), profile)
    assert payments == pytest.approx([0.3 * (p0 + p1 - 1) * (q0 + q1 - 1)] * 2)


@pytest.mark.parametrize("kind", PEER_KINDS)
@pytest.mark.parametrize(
    "signals",
    [
        joint([[0.3, 0.05, 0], [0, 0.2, 0.05], [0.1, 0, 0.3]]),
        {"kind": "accuracies", "accuracies": [0.95, 0.1, 0.8], "prior": [0.7, 0.3]},
    ],
)
def test_expected_payments_match_simulation(kind, signals):
    paid, rng = theory.mechanism_for(signals, kind), np.random.default_rng(1)
    noise = rng.dirichlet([1] * paid.labels, (paid.raters, paid.labels))
    profile = 0.8 * np.eye(paid.labels) + 0.2 * noise
    raters = [{"kind": "fixed", "strategy": each.tolist()} for each in profile]
    model, earned = game(raters, signals, 2000, mechanism=kind).model(300), []
    for _ in range(2):  # the second half, by when the serum's shares have settled
        for _ in range(1000):
            model.step()
        earned.append(model.accounts.earned * paid.unit / 1000)
    expected = theory.expected_payment(paid, profile)
    for payments, value in zip(np.diff(earned, axis=0)[0], expected, strict=True):
        assert_mean(payments, value)


def pair_payment(kind, matrix, own, peer, shares):
    reports = np.eye(len(matrix))[list(own)].T @ matrix @ np.eye(len(matrix))[list(peer)]
    if kind == "correlated_agreement":
        score = matrix > np.outer(matrix.sum(axis=1), matrix.sum(axis=0))
        return ((reports - np.outer(reports.sum(axis=1), reports.sum(axis=0))) * score).sum()
    if kind == "peer_truth_serum":
        return (reports.diagonal()[shares > 0] / shares[shares > 0]).sum()
    return np.linalg.det(reports) ** 2 if kind == "dmi" else reports.trace()


@pytest.mark.parametrize("kind", PEER_KINDS)
@pytest.mark.parametrize("matrix", [TWO, SKEWED, [[0.1, 0.5], [0.3, 0.1]], THREE])
def test_equilibria_and_best_responses_match_brute_force(kind, matrix):
    matrix, paid = np.array(matrix), theory.mechanism_for(matrix, kind)
    pure = list(itertools.product(range(len(matrix)), repeat=len(matrix)))
    marginals, found = np.append(matrix.sum(axis=1), matrix.sum(axis=0)) / 2, {}
    for x, y in itertools.product(pure, repeat=2):
        shares = np.bincount(x + y, marginals, len(matrix))
        first = np.array([pair_payment(kind, matrix, own, y, shares) for own in pure])
        best = [list(pure[index]) for index in np.flatnonzero(first > first.max() - 1e-12)]
        if x == pure[1]:
            assert theory.best_responses(paid, [x, y], 0) == best
        if list(x) in best:
            second = [pair_payment(kind, matrix.T, own, x, shares) for own in pure]
            if second[pure.index(y)] > max(second) - 1e-12:
                found[x, y] = (first.max() + max(second)) / 2
    profiles, payments = theory.pure_equilibria(paid)
    ours = {tuple(map(tuple, p)): pay for p, pay in zip(profiles.tolist(), payments, strict=True)}
    assert ours == pytest.approx(found)
    truth = found.get((tuple(range(len(matrix))),) * 2)
    assert theory.truth_is_equilibrium(paid) == (truth is not None)
    best_paid = truth is not None and truth > max(found.values()) - 1e-12
    assert theory.truth_is_best_paid(paid) == best_paid


@given(st.integers(2, 4), st.integers(0, 10**6), st.sampled_from(["correlated_agreement", "dmi"]))
def test_no_profile_pays_more_than_the_truth(labels, seed, kind):
    rng = np.random.default_rng(seed)
    paid = theory.mechanism_for(rng.dirichlet([1] * labels**2).reshape(labels, -1), kind)
    other = theory.expected_payment(paid, rng.dirichlet([0.1] * labels, (2, labels)))
    assert (other <= theory.expected_payment(paid, theory.truth(paid)) * (1 + 1e-9)).all()
    assert theory.truth_is_equilibrium(paid)


def test_the_assumption_is_strict():
    assert theory.positively_correlated(TWO)
    assert not theory.positively_correlated(SKEWED)
    assert not theory.positively_correlated([[0.4, 0.2], [0.2, 0.2]])


@pytest.mark.parametrize("kind", ["correlated_agreement", "dmi"])
def test_independent_signals_pay_nothing_whatever_the_rounding(kind):
    found = verdict(theory.mechanism_for(np.outer([0.1, 0.9], [0.3, 0.7]), kind))
    assert (found["payment"], found["lie"], found["equilibria"]) == (0, None, 16)
    assert found["tied_others"]


@pytest.mark.parametrize(
    ("labels", "raters", "searched"), [(2, 5, "all"), (2, 100, "alike"), (20, 3, "simple")]
)
def test_a_large_game_gets_a_narrower_search(labels, raters, searched):
    signals = {"kind": "accuracies", "accuracies": [0.8], "prior": [1 / labels] * labels}
    found = verdict(theory.mechanism_for(signals, "output_agreement", raters))
    assert (found["searched"], found["lie"]) == (searched, None)
    assert found["best"][0]["payment"] == pytest.approx(1)


def test_bad_requests_are_refused():
    with pytest.raises(InputError, match="over 100,000 pure profiles"):
        theory.pure_equilibria(theory.mechanism_for(THREE, raters=4))
    for profile in ([[0, 1]], [[0, 1], [0, 2]], [[0, 1], [[1, 1], [0, 1]]]):
        with pytest.raises(InputError, match="give each of 2 raters"):
            theory.expected_payment(theory.mechanism_for(TWO), profile)


def test_a_subclass_that_changes_the_rule_does_not_inherit_its_theory():
    class Stingy(OutputAgreement):
        def offer(self, round, reports):
            pass

    class Liar(Careful):
        def choose(self, round, strategy):
            strategy[0], strategy[1] = 1, 0

    assert "verdict" not in game("careful", mechanism=Stingy).facts()
    assert "expected" not in game(["careful", Liar]).facts()
    assert game(["careful", "constant"]).facts()["expected"] == pytest.approx([0, 0])


def test_signals_that_differ_only_in_their_truth_get_their_own_verdicts():
    for accuracy in 0.75, 0.25:
        signals = {"kind": "accuracies", "accuracies": [accuracy]}
        found = verdict(theory.mechanism_for(signals, "spot_check"))
        assert found["payment"] == pytest.approx(0.1 * accuracy)
        assert bool(found["lie"]) == (accuracy < 0.5)
