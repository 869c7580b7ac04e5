"""Rational consumers against separate exact solvers."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

import abm
from abm.core.distributions import Beta, Distribution
from abm.learners.highest import chance_highest
from abm.learners.problem import Problem
from abm.models.bandit.incentives.beliefs.choice import estimate
from benchmarks.exact_play import epsilon_greedy, solve, thompson, ucb1, undeclared
from tests.models.bandit.incentives.cases import arms, bandit, beta, discrete, history, uniform
from tests.support import assert_mean, finals

SHAPES = st.floats(0.3, 60)


def betas(*shapes):
    return arms("bernoulli", *(beta(*shape) for shape in shapes))


@given(st.lists(st.tuples(SHAPES, SHAPES), min_size=2, max_size=4), st.integers(0, 2000))
def test_the_chance_of_the_highest_draw_matches_adaptive_quadrature(shapes, seen):
    pulls = np.array([[seen // (arm + 1) ** 3] for arm in range(len(shapes))], np.int32)
    problem, priors = (
        Problem(len(shapes), 1, "bernoulli", 0, 1),
        [Beta(a=a, b=b) for a, b in shapes],
    )
    a, b = (np.array(shapes) + np.hstack([pulls // 2, pulls - pulls // 2])).T
    expected, _ = integrate.quad(
        lambda u: special.betainc(a[1:], b[1:], special.betaincinv(a[0], b[0], u)).prod(),
        *(0, 1),
        points=[1e-7, 1e-4, 0.02, 0.98, 1 - 1e-4, 1 - 1e-7],
        limit=200,
    )
    found = chance_highest(priors, problem, pulls, pulls // 2 * 1.0)
    assert found[0, 0] == pytest.approx(expected, abs=1e-7)


def test_draws_that_tie_at_an_atom_share_the_chance():
    tables = discrete([0, 0.5, 1], [1, 2, 2]), discrete([0.5], [1]), uniform(0.3, 0.8)
    priors, none = [Distribution.build(table) for table in tables], np.zeros((3, 1), np.int32)
    found = chance_highest(priors, Problem(3, 1, "bernoulli", 0, 1), none, none * 1.0)
    assert found[:, 0] == pytest.approx([0.4 + 0.4 * 0.4 / 2, 0.4 * 0.4, 0.6 * 0.6])


@pytest.mark.parametrize("share", [1, 0.5])
@pytest.mark.parametrize("planner", [ucb1, epsilon_greedy, thompson])
@pytest.mark.parametrize("priors", [[(3, 2), (2, 2)], [(1, 2), (2, 1), (2, 1.5)]])
def test_she_earns_and_follows_what_an_exact_consumer_does(priors, planner, share):
    setup = bandit(betas(*priors), 10, planner.__name__, {"kind": "rational", "share": share})
    found = finals(setup, 10_000)
    assert setup.facts()["beliefs"]["basis"] == "exact"
    for metric, value in solve(priors, planner, share, 10).items():
        assert_mean(found[metric], value, 1e-5)


@pytest.mark.parametrize(
    ("planner", "priors", "rounds", "first"),
    [
        ("thompson", [(3, 2), (1, 1)], 1000, 1001),
        ("thompson", [(3, 2), (2, 2)], 80, 14),
        ("thompson", [(3.2, 2), (2, 2)], 150, 27),
        ("thompson", [(3.4, 2), (2, 2)], 150, 73),
        ("thompson", [(11, 9), (10, 10)], 80, 36),
        ("epsilon_greedy", [(11, 9), (10, 10)], 80, 6),
    ],
)
def test_the_second_arm_is_first_tried_in_the_exact_round(planner, priors, rounds, first):
    """Even a small ensemble does not move it: the stretch before it is never sampled in doubt."""
    for seed in range(3):
        consumer = {"kind": "rational", "worlds": 2000}
        setup = bandit(betas(*priors), rounds, planner, consumer, seed=seed).prepared()
        trying = np.append(setup.consumer.grounds.table[:, :, 1].any(axis=1), True)
        assert trying.argmax() + 1 == first


def test_where_samples_cannot_settle_the_first_try_the_range_holds_the_truth(tmp_path):
    """On these priors obeying arm 1 always loses, by ever less, so the regret is T / 10."""
    parts = {"arms": betas((3, 2), (1, 1)), "planner": undeclared("thompson"), "rounds": 200}
    consumer = {"kind": "rational", "worlds": 4000}
    scenario = {"model": "bandit", **parts, "consumer": consumer, "replications": 4000}
    regret = abm.run(scenario, tmp_path, workers=1).cells[0].summary["regret"]
    assert regret.is_range
    assert regret.low < 10
    assert 20 < regret.high < 24
    assert "results are a range" in (tmp_path / "report.html").read_text("utf-8")


def test_the_margins_are_those_of_the_estimates():
    rng, errors = np.random.default_rng(1), []
    values, margins = np.zeros((2, 2, 1))
    for _ in range(400):
        means = rng.normal(size=(1, 2000))
        messages = (means[0] + rng.normal(size=2000) > 0).astype(np.int32)
        estimate(messages, means, np.array([[0.0], [1e-9]]), 1.0, values, margins)
        errors.append((values[1, 0] - 1 / math.sqrt(math.pi)) / margins[1, 0])
    assert_mean(errors, 0)
    assert_mean(np.square(errors), 1)


def first_obeyed(a, b, epsilon):
    """The first round in which an arm worth 1/2 should be tried, beside a favourite of Beta(a, b),
    if a share `epsilon` of the recommendations are random and the rest greedy."""
    for pulls in range(1000):
        wins = np.arange(pulls + 1)
        lead = np.maximum(0.5 - (a + wins) / (a + b + pulls), 0)
        gain = stats.betabinom.pmf(wins, pulls, a, b) @ lead
        if (1 - epsilon) * gain >= epsilon / 2 * (a / (a + b) - 0.5):
            return pulls + 1
    return math.inf


def test_a_rare_loss_is_refused_by_the_doubting_side():
    assert first_obeyed(30, 10, 0.001) > 60
    planner = {"kind": "hidden_exploration", "inner": "random", "warmup": 2, "epsilon": 0.001}
    _, told, pulled = history(bandit(betas((30, 10), (2, 2)), 60, planner, "rational"), 2000)
    assert told[:, 1::2].any()
    assert not pulled[:, 1::2].any()


def test_a_loss_that_fades_slowly_is_not_obeyed_early():
    setup = bandit(betas((15, 10), (2, 2)), 160, "epsilon_greedy", "rational")
    assert setup.prepared().facts()["beliefs"]["rounds"] + 1 == first_obeyed(15, 10, 0.1)
