"""The theory against a plain linear programme, brute force and closed forms."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from abm import InputError
from abm.arms import Arms
from abm.models.bandit.incentives import theory
from abm.models.bandit.incentives.theory.forecast import forecast, posterior_means
from tests.models.bandit.incentives.cases import (
    HOPELESS,
    NOISY,
    THREE,
    TWO,
    arms,
    beta,
    discrete,
    normal,
    uniform,
)
from tests.support import assert_mean


def finite_priors(most):
    atoms = st.dictionaries(st.integers(-4, 4), st.integers(1, 9), min_size=1, max_size=most)
    return atoms.map(lambda each: discrete([v / 10 for v in each], list(each.values())))


def best_plan(priors, rounds, wanted=None):
    """Over all incentive-compatible planners: the least regret, or the most pulls of an arm."""
    laws = [dict(zip(p["values"], p["probs"], strict=True)) for p in priors]
    means, options = [sum(v * p for v, p in law.items()) for law in laws], range(len(laws))
    states = list(itertools.product(*([None, *law] for law in laws)))
    index = {key: i for i, key in enumerate(itertools.product(range(rounds), states, options))}
    flow = {key: np.zeros(len(index)) for key in itertools.product(range(rounds + 1), states)}
    losses, worth = np.zeros((rounds, len(laws), len(laws), len(index))), np.zeros(len(index))
    for (t, state, arm), i in index.items():
        values = np.array([m if v is None else v for v, m in zip(state, means, strict=True)])
        losses[t, arm, :, i] = (values - values[arm]).round(12)
        worth[i] = values[arm] if wanted is None else arm == wanted
        flow[t, state][i] += 1
        for value, prob in laws[arm].items() if state[arm] is None else [(state[arm], 1)]:
            flow[t + 1, (*state[:arm], value, *state[arm + 1 :])][i] -= prob
    flows = np.array([row for (t, _), row in flow.items() if t < rounds])
    losses = losses.reshape(-1, len(index))
    best = -optimize.linprog(-worth, losses, 0 * losses[:, 0], flows, np.eye(len(flows))[0]).fun
    worlds = itertools.product(*(law.items() for law in laws))
    ideal = sum(max(v for v, _ in world) * math.prod(p for _, p in world) for world in worlds)
    return rounds * ideal - best if wanted is None else best


@given(finite_priors(4), finite_priors(3), st.integers(1, 12))
def test_thresholds_are_as_good_as_any_planner(first, second, rounds):
    plan = theory.thresholds(arms("deterministic", first, second), rounds)
    assert plan.regret(rounds) == pytest.approx(best_plan([first, second], rounds), abs=1e-7)


@given(st.lists(finite_priors(2), min_size=1, max_size=3), st.sampled_from([1, 3, 11]))
def test_programme_matches_one_over_the_whole_horizon(priors, rounds):
    found = theory.least_regret(arms("deterministic", *priors), rounds)
    assert found == pytest.approx(best_plan(priors, rounds), abs=1e-7)


def test_a_slow_exploration_lengthens_the_opening():
    slow = arms("deterministic", discrete([-1.5, 1], [1, 200]), discrete([-2, 2], [4, 1]))
    plan = theory.thresholds(slow, 10**6)
    assert len(plan.levels) > 32
    assert theory.least_regret(slow, 10**6) == pytest.approx(plan.regret(10**6), rel=1e-6)


@given(st.lists(finite_priors(2), min_size=2, max_size=3))
def test_explorable_arms_are_those_that_some_planner_gets_tried(priors):
    tried = [arm for arm in range(len(priors)) if best_plan(priors, 3, arm) > 1e-9]
    assert theory.explorable(arms("deterministic", *priors)) == tried


def test_noise_can_keep_an_arm_from_being_explored():
    priors = discrete([0.4, 0.8], [1, 1]), beta(2, 3)
    assert theory.explorable(arms("deterministic", *priors)) == [0, 1]
    assert theory.explorable(arms("bernoulli", *priors)) == [0]
    assert theory.explorable(arms("bernoulli", discrete([0.4, 1], [1, 1]), beta(2, 3))) == [0, 1]
    assert theory.explorable(arms("gaussian", normal(9, 1), normal(0, 1))) == [0, 1]
    assert theory.explorable(HOPELESS) == [0]
    assert theory.exploring_agents(HOPELESS) == math.inf


def test_thresholds_for_normal_priors_solve_their_equations():
    x, y = stats.norm(1, 1), stats.norm(0, 2)
    plan = theory.thresholds(arms("deterministic", normal(0, 2), normal(1, 1)), 1000)

    def hope(r):
        return 2 * stats.norm.pdf(r / 2) - r * y.sf(r)

    assert plan.first == 1
    assert x.expect(ub=plan.values[0]) == pytest.approx(0, abs=1e-6)
    gain = x.expect(hope, ub=plan.values[0])
    assert x.expect(lb=plan.values[0], ub=plan.values[1]) == pytest.approx(gain, abs=1e-6)
    last = plan.values[-1]
    assert (1000 - len(plan.values) - 1) * hope(last) == pytest.approx(last, rel=1e-4)


def test_exploration_grows_from_a_remote_chance():
    plan = theory.thresholds(arms("deterministic", normal(10, 1), normal(0, 10)), 10**5)
    assert plan.levels[0] < 1e-20
    assert plan.levels[-1] > 0.99


def test_the_bound_on_exploring_agents():
    assert theory.exploring_agents(TWO) == pytest.approx(2 / (91 / 360))
    assert len(theory.thresholds(TWO, 10**9).levels) - 1 <= theory.exploring_agents(TWO)


@pytest.mark.parametrize(
    "table",
    [
        arms("bernoulli", beta(0.5, 2)),
        arms("bernoulli", uniform(0.2, 0.7)),
        arms("bernoulli", discrete([0, 0.3, 1], [1, 2, 3])),
        arms("gaussian", normal(0.2, 2)),
        arms("gaussian", uniform(-1, 2)),
        arms("gaussian", discrete([0, 1], [2, 1])),
    ],
)
def test_forecasts_match_sampled_worlds(table):
    problem, rng = Arms.build(table).posed(1), np.random.default_rng(1)
    prior = problem.priors[0]
    means = prior.quantile(rng.random(20_000))
    noisy = table["kind"] == "gaussian"
    totals = rng.normal(7 * means, 7**0.5) if noisy else rng.binomial(7, means).astype(float)
    law, seen = forecast(prior, problem, 7), posterior_means(prior, problem, 7, totals)
    assert law.mass @ law.values == pytest.approx(prior.expectation(), abs=1e-5)
    assert_mean(np.maximum(0.4 - seen, 0), law.shortfall(0.4))
    assert_mean(seen <= 0.4, law.level(0.4))


@pytest.mark.parametrize("rounds", [30, 5000])
def test_the_warmup_has_the_least_bound(rounds):
    def bound(n):
        wins = np.arange(n + 1)
        gain = stats.betabinom.pmf(wins, n, 6, 2) @ np.maximum(0.5 - (6 + wins) / (8 + n), 0)
        return n + math.sqrt(rounds * (2 * gain + 0.25) / gain) if gain else math.inf

    best = min(range(min(rounds, 300) + 1), key=bound)
    assert theory.best_warmup(arms("bernoulli", beta(2, 2), beta(6, 2)), rounds) == best


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.thresholds(THREE, 5), "two arms, not 3"),
        (lambda: theory.thresholds(TWO, 0), "rounds: should be at least 1"),
        (lambda: theory.alpha(NOISY), "deterministic"),
        (lambda: theory.least_regret(TWO, 5), "discrete priors"),
        (lambda: theory.safe_epsilon(NOISY, -1), "warmup"),
        (lambda: theory.explorable({"kind": "bernoulli", "means": [0.1, 0.2]}), "needs priors"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
