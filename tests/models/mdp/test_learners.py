import math

import numpy as np
import pytest
from scipy import stats

from abm import InputError
from abm.core.errors import RunError
from abm.core.streams import Streams
from abm.models.mdp.learners import LearnerRule
from abm.models.mdp.learners.posterior_sampling import fill_gamma
from abm.models.mdp.process import Problem
from tests.support import assert_conforms, assert_mean, finals, setup_of

GRID = {"kind": "gridworld", "map": ["S.H", "S.G"], "slip": 0.2, "horizon": 6}
GRID |= {"step_reward": -0.1, "hole_reward": -1}
RIVER = {"kind": "river_swim", "states": 3, "horizon": 5}


def mdp(learner, environment=GRID, rounds=40):
    return setup_of("mdp", rounds=rounds, environment=environment, learner=learner)


def history(model):
    """Replication 0's moves, as a learner is told them."""
    seen, observe = [], model.learner.rule.observe

    def spy(*columns):
        seen.append([column[0].item() for column in columns])
        observe(*columns)

    model.learner.rule.observe = spy
    while model.running:
        model.step()
    return seen


@pytest.mark.parametrize("kind", LearnerRule.kinds)
def test_learner_conforms_and_its_regret_is_the_reward_that_it_misses(kind):
    for environment in RIVER, GRID:
        regret = assert_conforms(mdp(kind, environment))["regret"].reshape(-1, 40)
        assert (np.diff(regret, prepend=0) >= 0).all()
    setup = mdp(kind, rounds=60)
    records = finals(setup, 3000)
    assert_mean(records["regret"] + records["reward"], 10 * setup.plan.value)


@pytest.mark.parametrize("kind", ["optimal", "random"])
def test_fixed_policies_earn_what_theory_says_even_in_mid_episode(kind):
    setup = mdp(kind, rounds=15)
    records = finals(setup, 20_000)
    for metric, exact in setup.facts()["theory"].items():
        assert_mean(records[metric], exact["values"][-1])


@pytest.mark.parametrize("kind", LearnerRule.kinds)
def test_equal_actions_are_equally_likely(kind):
    same = {"kind": "table", "horizon": 2, "transitions": [[[1]] * 3], "rewards": [[1] * 3]}
    model = mdp(kind, same).model(9000)
    model.step()
    for action in range(3):
        assert_mean(model.learner.action == action, 1 / 3)


def test_q_learning_follows_its_update_rule():
    model = mdp(
        {"kind": "q_learning", "rate": 0.3, "discount": 0.9, "initial": 2}, rounds=300
    ).model()
    q = np.full((6, 4), 2.0)
    for state, action, reward, following, ended in history(model):
        assert ended == (following in (2, 5))
        if state in (2, 5):
            continue
        q[state, action] += 0.3 * (
            reward + 0.9 * q[following].max() * (not ended) - q[state, action]
        )
    np.testing.assert_allclose(model.learner.rule.table.q[0], q)


def test_sarsa_learns_from_the_action_that_it_then_takes():
    learner = {"kind": "sarsa", "rate": 0.3, "discount": 0.9, "epsilon": 0.5}
    model = mdp(learner, RIVER | {"horizon": 999}, rounds=300).model()
    moves, q = history(model), np.zeros((3, 2))
    nexts = [move[1] for move in moves[1:]] + [model.learner.rule.next[0]]
    for (state, action, reward, following, _), chosen in zip(moves, nexts, strict=True):
        q[state, action] += 0.3 * (reward + 0.9 * q[following, chosen] - q[state, action])
    np.testing.assert_allclose(model.learner.rule.table.q[0], q)


@pytest.mark.parametrize(("kind", "worth"), [("q_learning", 2), ("sarsa", 1.5)])
def test_exploration_is_paid_for_by_sarsa_alone(kind, worth):
    """One state pays 0 or 1. At discount 0.5, acting well is worth 2, and at random 1."""
    coin = {"kind": "table", "horizon": 7, "transitions": [[[1], [1]]], "rewards": [[0, 1]]}
    model = mdp({"kind": kind, "epsilon": 1, "discount": 0.5}, coin, 1500).model(200)
    history(model)
    assert_mean(model.learner.rule.table.q[:, 0, 1], worth)


def test_epsilon_decays_by_the_episode():
    coin = {"kind": "table", "horizon": 50, "transitions": [[[1], [1]]], "rewards": [[-1, 1]]}
    learner = {"kind": "q_learning", "epsilon": 0.8, "decay": 0.5, "discount": 0}
    first, third = (finals(mdp(learner, coin, n), 2000)["regret"] for n in (50, 150))
    assert_mean(third - first, 50 * (0.4 + 0.2))  # half of the explorations lose 2


def test_ucb_vi_plans_as_its_formula_says():
    model = mdp("ucb_vi", RIVER, rounds=400).model()
    moves, rule = np.array(history(model)), model.learner.rule
    rule.replan(81)
    values = np.zeros(3)
    for step in reversed(range(5)):
        q = np.empty((3, 2))
        for state, action in np.ndindex(q.shape):
            _, _, paid, reached, _ = moves[(moves[:, :2] == (state, action)).all(axis=1)].T
            ahead, doubt = values[reached.astype(int)], math.log(82) / len(paid)
            bonus = math.sqrt(doubt) * (paid.std() + ahead.std()) + doubt * (5 - step)
            q[state, action] = paid.mean() + ahead.mean() + bonus
        assert rule.policy[step, :, 0].tolist() == q.argmax(axis=1).tolist()
        values = np.minimum(q.max(axis=1), 5 - step)


@pytest.mark.parametrize(
    ("kind", "least", "most"),
    [("posterior_sampling", 0, 0.02), ("ucb_vi", 0, 0.1), ("q_learning", 0.95, 1)],
)
def test_only_directed_exploration_finds_the_far_reward(kind, least, most):
    half, whole = (finals(mdp(kind, "river_swim", n), 20)["regret"] for n in (5000, 10_000))
    lost = (whole - half) / (250 * 3.3973)  # of all that episodes 251 to 500 could have paid
    assert least <= lost.min() <= lost.max() <= most


@pytest.mark.parametrize("shape", [0.02, 1 / 6, 1, 2.5, 1e6])
def test_gamma_draws_match_scipy(shape):
    keys, out = Streams(1, range(40_000)).keys(), np.empty(40_000)
    fill_gamma(np.full(40_000, float(shape)), keys, 5, np.empty((2, 40_000)), out)
    assert stats.kstest(out, stats.gamma(shape).cdf).pvalue > 1e-4


def test_posterior_sampling_draws_from_the_exact_posterior():
    size, rule = 20_000, LearnerRule.build({"kind": "posterior_sampling", "concentration": 1.5})
    rule.start(Problem(3, 2, 4, 100, low=-2, high=2), Streams(1, range(size)))
    for reward, following in (-2, 0), (0, 2), (2, 2), (-1, 2):
        state, action, reached = (np.full(size, x, np.int32) for x in (1, 1, following))
        rule.observe(state, action, np.full(size, float(reward)), reached, np.zeros(size, bool))
    rule.replan(1)
    for draws, weight in zip(rule.chances[9:12], [1.5, 0.5, 3.5], strict=True):
        assert stats.kstest(draws, stats.beta(weight, 5.5 - weight).cdf).pvalue > 1e-4
    paid = np.array([0, 0.5, 1, 0.25])
    rate = 1 + 2 * paid.var() + 4 / 5 * (paid.mean() - 1) ** 2 / 2
    student = stats.t(6, (1 + paid.sum()) / 5, math.sqrt(rate / (3 * 5)))
    assert stats.kstest(rule.rewards[3], student.cdf).pvalue > 1e-4


def test_too_many_states_for_a_model_are_refused():
    with pytest.raises(InputError, match=r"learner\.kind: states² × actions .* use q_learning"):
        mdp("posterior_sampling", {"kind": "river_swim", "states": 5000})


class Wanderer:
    metrics = ("endings",)

    def __init__(self, actions, rng, slack=0):
        self.choices, self.rng, self.endings = actions + slack, rng, 0

    def act(self, step, state):
        assert state not in (2, 5)
        return int(self.rng.integers(self.choices))

    def observe(self, state, action, reward, following, ended):
        self.endings += ended


def test_a_plain_learner_is_as_good_as_ours_and_hears_of_each_ending_once():
    assert_conforms(mdp(Wanderer), 20)
    records = finals(mdp(Wanderer, rounds=6), 2000)
    exact = mdp("random", rounds=6).prepared().facts()["theory"]["reward"]["values"][-1]
    assert_mean(records["reward"], exact)
    assert set(records["endings"]) == {0, 1}
    with pytest.raises(RunError, match=r"Wanderer\.act returned 4 in round"):
        finals(mdp({"kind": Wanderer, "slack": 1}), 20)
