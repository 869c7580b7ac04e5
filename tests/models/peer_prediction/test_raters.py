"""Each rule's choices, against a listing of all pure strategies."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

import abm
from abm.core.streams import Streams, uniforms
from abm.learners.hedge import _halved
from abm.models.peer_prediction.game import Page, Seat
from tests.models.peer_prediction.games import THREE, assert_distributed, game, joint
from tests.support import assert_conforms, assert_mean, finals

MANY = 60_000
LISTED = np.array(list(itertools.product(range(3), repeat=3)))
TOTALS = np.array([[2, 0, 2], [-1, 1, 0], [3, 3, 3]], np.int32)  # row = signal, column = report
SUMS = TOTALS[range(3), LISTED].sum(axis=1)
LEADERS = (SUMS.max() == SUMS) / (SUMS.max() == SUMS).sum()


def start(rule, setup, streams, totals):
    labels, size = setup.game.labels, len(streams)
    strategy, points = np.zeros((2, labels, size), np.int16)
    page = Page(strategy, *np.zeros((3, size), np.int16), np.zeros(size), points)
    rule.start(setup.game, Seat(0, streams, streams), page, totals)


def tell(rule, signal, points=0, payment=0):
    rule.page.signal[:], rule.page.points.T[:], rule.page.payment[:] = signal, points, payment
    rule.learn()


def started(table, size=MANY, totals=TOTALS, **keys):
    setup = game(table, joint(THREE), **keys)
    rule, streams = setup.rules[0], Streams(1, range(size))
    start(rule, setup, streams, totals[:, :, None].repeat(size, axis=2))
    rule.size = size
    return rule


def choices(rule, round=4):
    """Each replication's strategy, as its place in LISTED."""
    strategy = np.zeros((3, rule.size), np.int16)
    rule.choose(round, strategy)
    return np.ravel_multi_index(strategy, (3, 3, 3))


def perturbed_chances(totals, noise):
    def wins(x, index):
        return np.clip((x - np.delete(totals, index)) / noise, 0, 1).prod() / noise

    return np.array(
        [integrate.quad(wins, low, low + noise, (i,))[0] for i, low in enumerate(totals)]
    )


MIXED = np.array([[0.5, 0.5, 0], [0, 0.2, 0.8], [0.1, 0.6, 0.3]])
EACH_PERTURBED = np.array([perturbed_chances(row, 3) for row in TOTALS])


@pytest.mark.parametrize(
    ("table", "chances"),
    [
        ({"kind": "fixed", "strategy": MIXED.tolist()}, MIXED[range(3), LISTED].prod(axis=1)),
        ({"kind": "noisy", "error": 0.4}, (0.4 * np.eye(3) + 0.2)[range(3), LISTED].prod(axis=1)),
        ({"kind": "constant", "label": 2}, (LISTED == 2).all(axis=1)),
        ({"kind": "fixed", "strategy": [[1 / 3] * 3] * 3}, (np.ptp(LISTED, axis=1) == 0) / 3),
        ({"kind": "random"}, (np.ptp(LISTED, axis=1) == 0) / 3),
        ({"kind": "hedge", "rate": 0.7}, special.softmax(0.7 * SUMS)),
        ({"kind": "hedge", "rate": 0.7, "count": 3}, special.softmax(0.35 * SUMS)),
        ({"kind": "hedge", "rate": 1e90}, LEADERS),
        ({"kind": "follow_the_leader"}, LEADERS),
        ({"kind": "epsilon_greedy", "epsilon": 0.3}, 0.7 * LEADERS + 0.3 / 27),
        ({"kind": "epsilon_greedy", "epsilon": 0.8, "decay": 0.5}, 0.6 * LEADERS + 0.4 / 27),
        ({"kind": "perturbed_leader", "noise": 8}, perturbed_chances(SUMS, 8)),
        ({"kind": "perturbed_leader", "noise": 1e-30}, LEADERS),
        (
            {"kind": "perturbed_leader", "noise": 3, "per_signal": True},
            EACH_PERTURBED[range(3), LISTED].prod(axis=1),
        ),
    ],
)
def test_choices_have_the_stated_chances(table, chances):
    assert_distributed(choices(started(table)), chances)


def test_hedge_keeps_its_rarest_choices():
    rule = started(
        {"kind": "hedge", "rate": 1},
        totals=np.array([[0, -60, -8], [-8, -60, 0], [0, -8, -60]], np.int32),
    )
    chosen = LISTED[np.concatenate([choices(rule, round) for round in range(1, 40)])]
    for signal, totals in enumerate(rule.totals[..., 0]):
        assert_distributed(chosen[:, signal], special.softmax(totals))


@given(st.floats(0, 52))
def test_weights_in_single_precision_are_right_to_six_digits(times):
    assert _halved(np.float32(times)) == pytest.approx(
        2 ** -float(np.float32(times)), rel=1e-6, abs=0
    )


@given(st.integers(2, 4), st.sampled_from([0.5, 3, 40]), st.integers(0, 10**6))
def test_the_perturbed_leader_is_the_best_of_a_full_listing(labels, noise, seed):
    signals = {"kind": "accuracies", "accuracies": [0.8], "prior": [1 / labels] * labels}
    setup, streams = (
        game({"kind": "perturbed_leader", "noise": noise}, signals),
        Streams(seed, range(3)),
    )
    totals = np.random.default_rng(seed).normal(0, 2, (labels, labels, 3))
    rule, strategy = setup.rules[0], np.zeros((labels, 3), np.int16)
    start(rule, setup, streams, totals)
    rule.choose(0, strategy)
    listed = np.argsort(-totals, axis=1)[range(labels), rule.menu]  # (entry, signal, replication)
    sums = totals[np.arange(labels)[:, None], listed, range(3)].sum(axis=1)
    sums += noise * np.array([uniforms(rule.keys, entry) for entry in range(len(sums))])
    assert (listed[sums.argmax(axis=0), :, range(3)] == strategy.T).all()


def test_choices_are_fresh_in_every_round():
    for kind in ("hedge", "perturbed_leader", "follow_the_leader", "exp3", "replicator"):
        rule = started(kind, totals=0 * TOTALS)
        assert_distributed(27 * choices(rule, 1) + choices(rule, 2), np.ones(27 * 27))


def test_replicator_multiplies_chances_by_fitness():
    rule, rng = started({"kind": "replicator", "rate": 0.3}), np.random.default_rng(1)
    chances = np.full(27, 1 / 27)
    for signal in rng.integers(3, size=12):
        points = rng.integers(-1, 2, 3).astype(np.int16)
        tell(rule, signal, points)
        fitness = 1 + 0.3 * points[LISTED[:, signal]]
        chances *= fitness / (chances @ fitness)
    assert_distributed(choices(rule), chances)


def test_with_two_labels_the_replicator_is_hedge():
    replicator = finals(game({"kind": "replicator", "rate": 0.5}), 4000)["regret"]
    hedge = finals(game({"kind": "hedge", "rate": math.log(3) / 2}, seed=2), 4000)["regret"]
    assert_mean(replicator, hedge.mean(), stats.sem(hedge))


@pytest.mark.parametrize("per_signal", [False, True])
def test_exp3_keeps_the_papers_weights(per_signal):
    rule = started({"kind": "exp3", "gamma": 0.3, "per_signal": per_signal}, 1)
    weights, rng = np.ones((3, 3) if per_signal else (1, 27)), np.random.default_rng(1)
    arms = weights.shape[1]
    for round in range(1, 300):
        signal, played = rng.integers(3), choices(rule, round)[0]
        bandit, arm = (signal, LISTED[played, signal]) if per_signal else (0, played)
        chances = 0.7 * weights / weights.sum(axis=1, keepdims=True) + 0.3 / arms
        payment = rng.integers(-1, 2) if LISTED[played, signal] else 1
        tell(rule, signal, payment=payment)
        weights[bandit, arm] *= math.exp(0.3 / arms * (payment + 1) / 2 / chances[bandit, arm])
    assert np.exp([each.policy.logs[0] for each in rule.learners]) == pytest.approx(weights)
    many = started({"kind": "exp3", "gamma": 0.3, "per_signal": per_signal})
    for copy, each in zip(many.learners, rule.learners, strict=True):
        copy.policy.trees[:] = each.policy.trees
    shares = 0.7 * weights / weights.sum(axis=1, keepdims=True) + 0.3 / arms
    expected = shares[range(3), LISTED].prod(axis=1) if per_signal else shares[0]
    assert_distributed(choices(many), expected)


def test_exp3_learns_the_truth_from_her_own_payments():
    model = game(["exp3", "fixed"], rounds=4000).model(100)
    model.advance(model.setup.rounds)
    assert not hasattr(model.raters[0].rule, "totals")
    assert model.accounts.regrets(4000)[0].mean() < 2 * 2.63 * math.sqrt(4000 * 4 * math.log(4))
    assert model.measure()["truthful"].mean() > 0.8


def test_exp3_survives_weights_beyond_floating_point():
    model = game([{"kind": "exp3", "gamma": 0.5}, "fixed"], rounds=20_000).model(2)
    model.advance(model.setup.rounds)
    rule = model.raters[0].rule.learners[0].policy
    assert np.ptp(rule.logs, axis=1).min() > math.log(np.finfo(float).max)
    assert np.log(rule.trees[..., 1]) == pytest.approx(special.logsumexp(rule.logs, axis=1))
    assert model.measure()["accuracy"] == pytest.approx(7 / 8, abs=0.01)  # 1 in 4 guess


def test_a_strategy_recovers_from_half_a_million_bad_rounds():
    hedge = started("hedge", 1, np.array([[-500_000, 500_000, 0]] * 3, np.int32))
    replicator = started("replicator", 1)
    for points, best in (([-1, 1, -1], 1), ([1, -1, -1], 0)):
        tell(replicator, 0, points)
        for _ in range(499_000 if best else 501_000):
            replicator.learn()
        assert LISTED[choices(hedge)[0], 0] == LISTED[choices(replicator)[0], 0] == best
        hedge.totals[0] += 501_000 * np.array([[1], [-1], [0]])


@pytest.mark.parametrize("count", [2, 3])
def test_colluders_reports_are_like_signals_but_independent_of_them(count):
    model = game({"kind": "colluding", "count": count}, joint(THREE)).model(200_000)
    model.step()
    both = [*model.nature.signals[:2], *model.requester.reports[:2]]
    assert_distributed(np.ravel_multi_index(both, [3] * 4), np.multiply.outer(THREE, THREE))


def test_variants_meet_the_same_signals():
    first, second = game("hedge").model(50), game("colluding", mechanism="dmi").model(50)
    for _ in range(3):
        first.step()
        second.step()
        assert (first.nature.signals == second.nature.signals).all()


class Forgetful:
    metrics = ("lead",)

    def __init__(self, labels, rng, memory=0.99):
        self.totals, self.memory, self.lead = rng.random((labels, labels)), memory, 0

    def choose(self, round):
        return self.totals.argmax(axis=1)

    def observe(self, signal, payoffs):
        self.totals[signal] = self.memory * self.totals[signal] + payoffs
        self.lead += payoffs[signal]


def test_a_plain_class_is_told_every_payoff():
    setup = game([{"kind": Forgetful, "memory": 1}, {"kind": "fixed", "count": 2}], rounds=200)
    model = setup.model(10)
    model.advance(model.setup.rounds)
    assert model.measure()["truthful"].all()
    assert model.measure()["lead"] == pytest.approx(model.accounts.truthful_totals(10)[0])
    assert_conforms(game({"kind": Forgetful, "count": 3}), 10)


@pytest.mark.parametrize("move", [1, [0], [0, 2], [0, 0.5], None, {0: 1, 1: 0}, np.array(1)])
def test_an_illegal_strategy_names_the_class_and_round(move):
    class Clumsy(Forgetful):
        def choose(self, round):
            return move if round == 2 else [0, 1]

    with pytest.raises(abm.RunError, match=r"Clumsy\.choose.* in round 2"):
        finals(game(Clumsy), 2)
