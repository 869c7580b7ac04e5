"""The classic planners against exact answers and slow, obvious versions."""

import functools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats

from abm import InputError
from abm.core.distributions import Distribution
from abm.core.streams import Streams
from abm.experiment.running.batch import play
from abm.learners.kl_ucb import kl_indices
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from tests.support import assert_mean, finals, setup_of

CLASSIC = ["random", "greedy", "epsilon_greedy", "ucb1", "kl_ucb", "thompson", "exp3"]


def bandit(planner, rounds, kind="bernoulli", **arms):
    return setup_of("bandit", rounds=rounds, arms={"kind": kind, **arms}, planner=planner)


def kl_bound(p, budget):
    def excess(q):
        return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q) - budget

    top = 1 - 1e-16
    return 1.0 if p == 1 or excess(top) < 0 else optimize.brentq(excess, p, top, xtol=1e-18)


def chances(planner, pulls, wins):
    """The chance of each of two arms, straight from the rule's definition."""
    if planner == "thompson":
        first, second = (stats.beta(1 + w, 1 + n - w) for w, n in zip(wins, pulls, strict=True))
        x, weights = special.roots_sh_legendre(12)  # exact: the integrand is a polynomial
        p = weights @ (first.pdf(x) * second.cdf(x))
        return [p, 1 - p]
    t = sum(pulls)
    rule = {
        "random": lambda p, n: 0,
        "greedy": lambda p, n: p,
        "epsilon_greedy": lambda p, n: p,
        "ucb1": lambda p, n: p + math.sqrt(2 * math.log(t) / n),
        "kl_ucb": lambda p, n: kl_bound(p, math.log(t) / n) if t > 1 else 0,
    }[planner]
    index = np.array([rule(w / n, n) if n else math.inf for w, n in zip(wins, pulls, strict=True)])
    best = (index == index.max()) / np.sum(index == index.max())
    explore = 1 if planner == "random" else 0.1 * (planner == "epsilon_greedy" and t >= 2)
    return (1 - explore) * best + explore / 2


@pytest.mark.parametrize("planner", CLASSIC[:-1])
def test_regret_equals_the_sum_over_every_history(planner):
    means, rounds = (0.35, 0.7), 9

    @functools.cache
    def expected(pulls, wins):
        total = 0
        for arm, chance in enumerate(chances(planner, pulls, wins) if sum(pulls) < rounds else []):
            step = np.eye(2, dtype=int)[arm]
            win, loss = (expected(tuple(pulls + step), tuple(wins + step * x)) for x in (1, 0))
            total += chance * (0.7 - means[arm] + means[arm] * win + (1 - means[arm]) * loss)
        return total

    assert_mean(
        finals(bandit(planner, rounds, means=means), 200_000)["regret"], expected((0, 0), (0, 0))
    )


def test_exp3_equals_the_sum_over_every_history():
    means, gamma = (0.1, 0.9), 0.6

    def expected(weights, left):
        total = 0
        for arm in range(2) if left else ():
            p = (1 - gamma) * weights[arm] / sum(weights) + gamma / 2
            raised = [
                w * math.exp(gamma / (2 * p)) if a == arm else w for a, w in enumerate(weights)
            ]
            after = means[arm] * expected(raised, left - 1) + (1 - means[arm]) * expected(
                weights, left - 1
            )
            total += p * (0.9 - means[arm] + after)
        return total

    setup = bandit({"kind": "exp3", "gamma": gamma}, 7, means=means)
    assert_mean(finals(setup, 200_000)["regret"], expected([1, 1], 7))


def test_exp3_does_not_overflow():
    regret = finals(bandit({"kind": "exp3", "gamma": 0.5}, 10_000, means=[0, 1]), 100)["regret"]
    assert abs(regret.mean() - 2500) < 25  # a quarter of the rounds, and a few while it learns


@given(st.integers(1, 10**9), st.floats(0, 1), st.floats(math.log(2), 21))
def test_the_kl_index_is_the_root(pulls, share, log_time):
    wins, index = min(round(share * pulls), pulls - 1), np.empty(1)
    kl_indices(np.array([wins / pulls]), np.array([log_time / pulls]), index)
    p = wins / pulls
    assert -math.expm1(-index[0]) - p == pytest.approx(kl_bound(p, log_time / pulls) - p, rel=2e-5)


@pytest.mark.parametrize("planner", ["greedy", "ucb1", "kl_ucb", "thompson"])
def test_gaussian_play_does_not_depend_on_the_units(planner):
    small = finals(bandit(planner, 300, "gaussian", means=[0, 0.5], sd=1), 50)["regret"]
    large = finals(bandit(planner, 300, "gaussian", means=[1e9, 1e9 + 512], sd=1024), 50)["regret"]
    assert np.array_equal(1024 * small, large)


@pytest.mark.parametrize("planner", CLASSIC)
def test_bounded_play_does_not_depend_on_the_units(planner):
    small = finals(bandit(planner, 200, "deterministic", means=[0, 0.75, 1]), 50)["regret"]
    large = finals(bandit(planner, 200, "deterministic", means=[-64, -16, 0]), 50)["regret"]
    assert np.array_equal(64 * small, large)


def test_gaussian_thompson_takes_the_worse_arm_as_often_as_theory_says():
    # After one pull each, the draws differ by the gap plus four independent unit normals.
    records = finals(bandit("thompson", 3, "gaussian", means=[0, 1], sd=1), 100_000)
    assert_mean(records["best_arm"], stats.norm.cdf(1 / 2))


def test_gaussian_rewards_have_the_given_law():
    rewards = finals(bandit("random", 1, "gaussian", means=[3], sd=2), 20_000)["reward"]
    assert stats.kstest(rewards, stats.norm(3, 2).cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("planner", "arms", "message"),
    [
        ("exp3", {"kind": "gaussian", "means": [0, 1]}, "needs rewards in a known range"),
        ("ucb1", {"kind": "deterministic", "priors": ["normal"] * 2}, "known range"),
        (
            "thompson",
            {"kind": "gaussian", "priors": [{"kind": "beta", "a": 1, "b": 2}]},
            "no exact",
        ),
        ({"kind": "thompson", "priors": ["uniform"]}, {"means": [0, 1]}, "one for each of the 2"),
        ({"kind": "thompson", "priors": ["normal"]}, {"means": [0]}, "success rate cannot"),
    ],
)
def test_a_planner_that_cannot_take_the_rewards_refuses(planner, arms, message):
    with pytest.raises(InputError, match=message):
        bandit(planner, 10, **arms)


@pytest.mark.parametrize(("pulls", "total"), [(0, 0), (12, 9), (60, 2), (0.1, 0.1), (1e-30, 0)])
@pytest.mark.parametrize(
    ("law", "table"),
    [
        ("bernoulli", {"kind": "beta", "a": 3, "b": 2}),
        ("bernoulli", {"kind": "uniform", "low": 0.3, "high": 0.6}),
        ("bernoulli", {"kind": "discrete", "values": [0.1, 0.15, 0.8], "probs": [0.2, 0.3, 0.5]}),
        ("gaussian", {"kind": "normal", "mean": 1, "sd": 0.5}),
        ("gaussian", {"kind": "uniform", "low": 0.3, "high": 0.6}),
        ("gaussian", {"kind": "discrete", "values": [0.1, 0.15, 0.8], "probs": [0.2, 0.3, 0.5]}),
    ],
)
def test_posteriors_match_bayes_rule(law, table, pulls, total):
    prior, size = Distribution.build(table), 10_000

    def moment(power):
        def weight(x):
            if law == "gaussian":
                return x**power * math.exp((total * x - pulls * x * x / 2) / 0.7**2)
            return x**power * x**total * (1 - x) ** (pulls - total)

        if table["kind"] == "discrete":
            return sum(p * weight(x) for x, p in zip(table["values"], table["probs"], strict=True))
        x = np.linspace(*np.clip(prior.support(), -4, 6), 4001)
        return integrate.simpson(prior.frozen().pdf(x) * np.vectorize(weight)(x), x=x)

    beliefs = Beliefs([prior], Problem(1, 100, law, 0, 1, 0.7 * (law == "gaussian")))
    data, out = (
        (np.full((1, size), float(pulls)), np.full((1, size), float(total))),
        np.empty((1, size)),
    )
    beliefs.means(*data, out)
    assert out[0, 0] == pytest.approx(moment(1) / moment(0), rel=1e-6)
    beliefs.draw(*data, Streams(1, range(size)).grid(1), 1, np.arange(size), out)
    assert_mean(out[0], moment(1) / moment(0), 1e-4)
    assert_mean(out[0] ** 2, moment(2) / moment(0), 1e-4)


def test_means_are_drawn_from_the_priors_and_greedy_knows_them():
    priors = [{"kind": "uniform", "low": -1, "high": 5}, {"kind": "uniform", "low": -5, "high": 5}]
    records = finals(bandit("greedy", 1, "deterministic", priors=priors), 100_000)
    assert_mean(records["reward"], 2)
    assert_mean(records["regret"], 0.6)


def test_ties_are_broken_evenly():
    model = bandit("greedy", 1, means=[0.5] * 4).model(4000)
    model.step()
    assert np.abs(np.bincount(model.consumer.arm) - 1000).max() <= 110


@pytest.mark.parametrize(
    ("law", "first", "second"),
    [
        ("bernoulli", {"kind": "discrete", "values": [0.2, 0.7], "probs": [0.5, 0.5]}, (9, 11)),
        ("bernoulli", {"kind": "beta", "a": 0.3, "b": 0.6}, (1, 2)),
        ("deterministic", {"kind": "uniform", "low": 0.1, "high": 0.7}, (2, 3)),
    ],
)
def test_rounding_does_not_part_equal_prior_means(law, first, second):
    priors = [
        Distribution.build(first),
        Distribution.build({"kind": "beta", "a": second[0], "b": second[1]}),
    ]
    Beliefs(priors, Problem(2, 1, law, 0, 1)).means(*np.zeros((2, 2, 1)), out := np.empty((2, 1)))
    assert out[0, 0] == out[1, 0] == second[0] / sum(second)


def test_epsilon_greedy_learns_in_every_round():
    model = bandit("epsilon_greedy", 10_000, "deterministic", means=[0, 1]).model()
    model.run_model()
    pulls = model.planner.policy.pulls[:, 0]
    assert pulls.sum() == 10_000
    assert pulls[1] / 10_000 == pytest.approx(0.95, abs=0.01)


def test_every_equally_best_arm_counts_as_best():
    records = play(bandit("random", 20, means=[0.4, 0.4]), range(5), "all").records
    assert records["best_arm"].all()
    assert not records["regret"].any()


def test_variants_meet_the_same_worlds():
    rewards = [finals(bandit(planner, 50, priors=["uniform"]), 30)["reward"] for planner in CLASSIC]
    assert len({each.tobytes() for each in rewards}) == 1
    assert len(set(rewards[0])) > 10
