"""Index policies, and the choice of the highest score that they rest on."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from abm import InputError, RunError
from abm.core.choice import pick_highest
from abm.core.streams import Streams, uniforms
from abm.learners import Policy, Ucb1
from abm.learners.feedback import Feedback
from abm.learners.problem import Problem
from abm.models.bandit.planners import IndexPolicy, TallyPolicy
from tests.support import assert_conforms, finals, setup_of

RATES = {"kind": "bernoulli", "means": [0.3, 0.5, 0.6]}


def highest(values):
    out = np.full(values.shape[1], -1, np.int32)
    pick_highest(values, Streams(1, range(len(out))).keys(), 7, out)
    return out


@given(seed=st.integers(0, 10**6), options=st.integers(1, 200), levels=st.sampled_from([2, 9, 999]))
def test_the_choice_is_always_a_highest(seed, options, levels):
    values = np.random.default_rng(seed).integers(0, levels, (options, 300)).astype(float)
    values[values == 0], values[values == 8] = -np.inf, np.inf
    assert (values[highest(values), np.arange(300)] == values.max(axis=0)).all()


@pytest.mark.parametrize(
    ("options", "tied"),
    [(2, [0, 1]), (5, [1, 3, 4]), (64, [0, 31, 32, 63]), (200, [3, 5, 63, 64, 192, 193, 199])],
)
def test_ties_are_broken_evenly(options, tied):
    values = np.zeros((options, 20_000))
    values[tied] = 1
    counts = np.bincount(highest(values), minlength=options)
    assert counts[tied].sum() == 20_000
    assert stats.chisquare(counts[tied]).pvalue > 1e-4


@pytest.mark.parametrize("option", [*range(7), 64, 69])
def test_a_score_that_is_not_a_number_is_an_error(option):
    values = np.ones((70, 40))
    values[option, 17] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        highest(values)


class Textbook(IndexPolicy):
    bonus: float = 2.0

    def index(self, arm, t):
        return arm.total / arm.pulls + math.sqrt(self.bonus * math.log(t) / arm.pulls)


@pytest.mark.parametrize("extra", [{}, {"delay": 7}, {"arrivals": [{"arm": 2, "round": 9}]}])
def test_a_users_formula_is_compiled_and_plays_as_ours_does(extra):
    mine, ours = (
        setup_of("bandit", rounds=300, arms=RATES | extra, planner=each)
        for each in (Textbook, Ucb1)
    )
    assert mine.model().is_compiled
    np.testing.assert_array_equal(finals(mine, 50)["regret"], finals(ours, 50)["regret"])


class Forgetful(IndexPolicy):
    def index(self, arm, t):
        return arm.mean + arm.inverse_root

    def observe(self, arm, reward):
        self.pulls *= 0.9
        self.totals *= 0.9
        super().observe(arm, reward)


@pytest.mark.parametrize("arms", [3, 5])
def test_an_index_sees_the_counts_as_a_subclass_has_changed_them(arms):
    means = {"kind": "gaussian", "means": list(range(arms)), "sd": 1}
    model = setup_of("bandit", rounds=60, arms=means, planner=Forgetful).model(20)
    model.advance(arms)
    while model.running:
        pulls, totals = model.planner.policy.pulls, model.planner.policy.totals
        expected = (totals / pulls + pulls**-0.5).argmax(axis=0)
        model.step()
        np.testing.assert_array_equal(model.nature.arm, expected)


def test_a_formula_that_cannot_be_compiled_gets_one_line():
    class Misspelt(IndexPolicy):
        def index(self, arm, t):
            return arm.meen

    with pytest.raises(RunError, match=r'^[^\n]*test_index.py", line \d+: [^\n]*meen[^\n]*$'):
        setup_of("bandit", rounds=3, arms=RATES, planner=Misspelt).model().step()


class Explorer(TallyPolicy):
    def recommend(self, round):
        wild = uniforms(self.keys, round) < 0.2
        return self.pick_best(np.where(wild, 0.0, np.eye(3)[:, :1]), round)


def test_a_subclasss_own_draws_do_not_decide_its_ties():
    model = setup_of("bandit", rounds=200, arms=RATES, planner=Explorer).model(100)
    model.run_model()
    pulls = model.planner.policy.pulls.sum(axis=1)
    assert stats.chisquare(pulls, 20_000 * np.array([13, 1, 1]) / 15).pvalue > 1e-4


def test_a_numpy_subclass_runs_under_a_delay():
    assert_conforms(setup_of("bandit", rounds=30, arms=RATES | {"delay": 4}, planner=Explorer))


def test_a_kind_cannot_be_taken_twice():
    with pytest.raises(InputError, match="'ucb1'"):
        type("Ucb1", (Policy,), {}, kind="ucb1")
    assert Policy.kinds["ucb1"] is Ucb1


IDLE = [kind for kind, policy in Policy.kinds.items() if "idle rounds" in policy.handles]


@pytest.mark.parametrize("kind", sorted(set(IDLE) - {"river", "mabwiser"}))
def test_rounds_without_a_customer_teach_a_learner_nothing(kind):
    """Under either pattern of customers, its 30th choice has the same distribution."""
    size, means, shares = 4000, np.array([0.2, 0.7, 0.5]), []
    for chance in (1.0, 0.4):
        policy, rng = Policy.build(kind), np.random.default_rng(int(10 * chance))
        policy.start(Problem(3, 30, "bernoulli", 0, 1, idle=True), Streams(1, range(size)))
        served, last, round = np.zeros(size, int), np.zeros(size, int), 0
        while len(left := np.flatnonzero(served < 30)):
            who, round = left[rng.random(len(left)) < chance].astype(np.int32), round + 1
            policy.attend(who)
            arm = policy.recommend(round)
            policy.pulled(arm)
            paid = 1.0 * (rng.random(len(who)) < means[arm[who]])
            policy.receive(Feedback(who, arm[who], paid, 0 * who))
            last[who], served[who] = arm[who], served[who] + 1
        shares.append(np.bincount(last, minlength=3) + 1)
    assert stats.chi2_contingency(shares).pvalue > 1e-4
