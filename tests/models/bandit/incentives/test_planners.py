"""The incentive-aware planners, simulated."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from abm import InputError
from abm.models.bandit.incentives import theory
from abm.models.bandit.incentives.calibration import most_followed
from tests.models.bandit.incentives.cases import (
    CALIBRATED,
    HIDDEN,
    HOPELESS,
    NOISY,
    SCEPTIC,
    THREE,
    TWO,
    arms,
    audited,
    bandit,
    beta,
    discrete,
    history,
    normal,
    uniform,
)
from tests.support import assert_conforms, assert_mean, finals

ATOMS = arms("deterministic", discrete([-2, 0.7], [1, 1]), discrete([-0.7, 0.1, 0.3], [1, 6, 3]))
LOOSE = arms("bernoulli", beta(2, 2), beta(2.2, 2), beta(1, 1.2))
GAUSSIAN = arms("gaussian", normal(0, 1), uniform(-1, 2))


@pytest.mark.parametrize(
    ("table", "planner"),
    [
        (TWO, "no_information"),
        (TWO, "full_transparency"),
        (TWO, {"kind": "periodic_disclosure", "period": 7}),
        (TWO, "public_recommendation"),
        (TWO, "threshold"),
        (ATOMS, "threshold"),
        (ATOMS, "batched_threshold"),
        (arms("deterministic", beta(1, 1), normal(0.5, 2)), "threshold"),
        (THREE, "optimal_lp"),
        (NOISY, "batched_threshold"),
        (GAUSSIAN, {"kind": "batched_threshold", "block": 4}),
    ],
)
def test_simulation_meets_theory_and_passes_the_audit(table, planner):
    setup = bandit(table, 45, planner, SCEPTIC)
    found = finals(setup, 50_000)
    assert_mean(found["regret"], setup.facts()["theory"]["regret"]["values"][-1])
    assert found["followed"].min() == 1
    assert "violated" not in set(audited(table, 45, planner)["verdict"])


@pytest.mark.parametrize("planner", [HIDDEN, CALIBRATED, {**CALIBRATED, "inner": "ucb1"}])
@pytest.mark.parametrize(
    "table", [NOISY, LOOSE, THREE, arms("gaussian", normal(0, 1), normal(1, 1))]
)
def test_wrappers_explore_every_arm_and_pass_the_audit(table, planner):
    rows = audited(table, 250, planner, worlds=20_000)
    assert "violated" not in set(rows["verdict"])
    assert set(rows["recommended"]) == set(range(len(table["priors"])))


def test_a_threshold_at_an_atom_tosses_a_coin():
    plan = theory.thresholds(ATOMS, 100)
    assert 0 < plan.chances[0] < 1
    _, told, _ = history(bandit(ATOMS, 100, "threshold"), 20_000)
    for turn, level in enumerate(plan.levels):
        assert_mean((told[: turn + 2] != plan.first).any(axis=0), level)


def test_periodic_disclosure_changes_only_when_it_publishes():
    table = arms("gaussian", normal(0.1, 1), normal(0, 1))
    _, told, _ = history(bandit(table, 20, {"kind": "periodic_disclosure", "period": 6}), 200)
    assert np.flatnonzero(np.diff(told, axis=0).any(axis=1)).tolist() == [5, 11, 17]


class Counter:
    """Always proposes arm 1, and counts what it hears."""

    def __init__(self):
        self.heard = []

    def recommend(self, round):
        assert round == len(self.heard) + 1
        return 1

    def observe(self, arm, reward):
        self.heard.append(arm)


@pytest.mark.parametrize("epsilon", [0.19, 0.25, 0.7, 1])
def test_each_round_explores_with_chance_epsilon(epsilon):
    rigid = arms("bernoulli", beta(900, 100), beta(100, 900))  # exploitation never takes arm 1
    planner = {**HIDDEN, "inner": Counter, "warmup": 3, "epsilon": epsilon}
    model, told, _ = history(bandit(rigid, 15, planner), 2000)
    assert not told[:3].any()
    for row in told[3:]:
        assert_mean(row, epsilon)
    heard = {tuple(each.heard) for each in model.planner.policy.inner.copies}
    assert heard == {(1,) * (12 // int(np.ceil(1 / epsilon)))}


def test_hidden_exploration_matches_a_coin_in_every_round():
    rng, size, shapes = np.random.default_rng(1), 10_000, np.array([[3.0, 2], [2, 2]])
    means, worlds = rng.beta(*shapes.T, (size, 2)), np.arange(size)
    full, inner, regret = np.tile(shapes, (size, 1, 1)), np.tile(shapes, (size, 1, 1)), 0
    for t in range(200):
        explore = (rng.random(size) < 0.19) & (t >= 10)
        arm = (full[..., 0] / full.sum(axis=2) + rng.random((size, 2)) * 1e-9).argmax(axis=1)
        arm[explore] = rng.beta(*inner[explore].T).argmax(axis=0)
        arm *= t >= 10
        lost = (rng.random(size) > means[worlds, arm]).astype(int)
        full[worlds, arm, lost] += 1
        inner[worlds, arm, lost] += explore
        regret += means.max(axis=1) - means[worlds, arm]
    found = finals(bandit(NOISY, 200, {**HIDDEN, "warmup": 10, "epsilon": 0.19}), 20_000)
    assert_mean(found["regret"], regret.mean(), regret.std() / size**0.5)


def test_an_arm_is_brought_in_at_the_rate_that_leaves_no_gain():
    setup = bandit(LOOSE, 300, {**HIDDEN, "warmup": 4}).prepared()
    stages = setup.facts()["hidden"]["stages"]
    assert [stage["arm"] for stage in stages] == [1, 0, 2, None]
    rows = audited(LOOSE, stages[3]["start"], {**HIDDEN, "warmup": 4}, worlds=200_000)
    for stage in stages[1:3]:
        own = rows[(rows["round"] == stage["start"] + 1) & (rows["recommended"] == stage["arm"])]
        assert abs((own["gain"] / own["stderr"]).min()) < 4


def test_an_unsafe_epsilon_runs_and_is_reported_and_refused():
    planner = {**HIDDEN, "inner": Counter, "warmup": 2, "epsilon": 0.6}
    setup = bandit(NOISY, 10, planner, {"kind": "rational", "worlds": 4000})
    assert "above the safe bound of 0.111111" in setup.notes()[0]
    assert finals(setup, 200)["followed"].mean() < 0.9
    assert not bandit(NOISY, 10, {**HIDDEN, "warmup": 2, "epsilon": 1 / 9}).notes()


def test_a_given_epsilon_gets_the_shortest_safe_warmup():
    warmup = bandit(NOISY, 500, {**HIDDEN, "epsilon": 0.2}).prepared().planner.plan.warmup
    assert theory.safe_epsilon(NOISY, warmup - 1) < 0.2 <= theory.safe_epsilon(NOISY, warmup)


@pytest.mark.parametrize(
    ("planner", "note"),
    [
        ({**HIDDEN, "warmup": 1}, "cannot explore"),
        ({**HIDDEN, "warmup": 50}, "still warming up"),
        ({"kind": "batched_threshold", "block": 1}, None),
        ({"kind": "batched_threshold", "block": 30}, "never explores arm 1"),
    ],
)
def test_a_plan_that_cannot_explore_says_so(planner, note):
    notes = bandit(NOISY, 30, planner).notes()
    assert note in notes[0] if note else not notes


def test_following_one_arm_uses_up_the_slack_of_another():
    changes = np.zeros((2, 2, 2))
    changes[:, 1, 0] = -1, -2
    slack = np.array([[0, 5], [2, 0]])
    assert most_followed(slack, changes, np.array([3, 1])) == pytest.approx([1, 0.5])
    assert most_followed(slack, changes, np.array([1, 3])) == pytest.approx([0, 1])


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_the_chances_are_those_of_a_library_solver(seed, count):
    rng = np.random.default_rng(seed)
    slack = rng.integers(0, 3, (count, count)) * 1.0
    changes, wanted = rng.integers(-3, 2, (count,) * 3) * 1.0, rng.integers(1, 4, count) * 1.0
    found, rows = most_followed(slack, changes, wanted), changes.reshape(count, -1).T
    best = optimize.linprog(-wanted, -rows, slack.ravel(), bounds=(0, 1))
    assert wanted @ found == pytest.approx(-best.fun, abs=1e-8)
    assert (slack.ravel() + rows @ found).min() > -1e-9


def test_replications_are_spread_over_independent_fits_where_the_samples_matter():
    table = arms("gaussian", normal(1, 1), normal(0, 1))
    setup = bandit(table, 12, {**CALIBRATED, "worlds": 1000})
    assert_conforms(setup, 25)
    assert setup.facts()["ensembles"]["count"] == 10
    assert len({fit.tobytes() for fit in setup.planner.chances.swapaxes(0, 1)}) == 10
    assert "ensembles" not in bandit(NOISY, 12, CALIBRATED).prepared().facts()


def test_calibration_keeps_its_reserve_on_fresh_worlds():
    """After two pulls of arm 0, exploitation gains F = 1/70 on arm 1. Half must be left."""
    untied = [beta(3.0001, 2), beta(2, 2)]  # so that one failure leaves arm 0 ahead
    planner = {**CALIBRATED, "reserve": 0.5, "worlds": 200_000, "priors": untied}
    model, told, _ = history(bandit(NOISY, 3, planner), 200_000)
    assert not told[:2].any()
    assert_mean(told[2] * (model.nature.means[1] - model.nature.means[0]), 1 / 140)


@pytest.mark.parametrize(
    "planner",
    [
        "threshold",
        "batched_threshold",
        "public_recommendation",
        CALIBRATED,
        {**HIDDEN, "epsilon": 0.5},
    ],
)
def test_an_unexplorable_arm_is_named_and_left_alone(planner):
    setup = bandit(HOPELESS, 20, planner)
    assert setup.notes() == [
        "Arm 1 can never be explored: its prior mean is -0.5, and no outcome can make arm 0 look "
        "worse than 0."
    ]
    assert not history(setup, 500)[1].any()


@pytest.mark.parametrize("wrapper", [HIDDEN, {**CALIBRATED, "worlds": 2000}])
def test_an_unexplorable_arm_does_not_stall_the_inner_planner(wrapper):
    table = arms("bernoulli", discrete([0.3, 0.7], [1, 2]), beta(1, 1), beta(1, 9))
    _, told, _ = history(bandit(table, 300, {**wrapper, "inner": "ucb1"}), 300)
    assert (told == 1).any(axis=0).all()
    assert not (told == 2).any()


@pytest.mark.parametrize("planner", ["threshold", "public_recommendation", "optimal_lp", HIDDEN])
def test_planners_conform_when_they_are_refused(planner):
    others = [discrete([-2, 0.7], [1, 9]), discrete([-0.7, 0.1, 0.3], [6, 1, 1])]
    consumer = {"kind": "rational", "priors": others, "share": 0.6, "worlds": 2000}
    assert assert_conforms(bandit(ATOMS, 25, planner, consumer))["followed"].min() < 1


def test_the_inner_planner_has_a_default():
    inner = [
        bandit(NOISY, 10, kind).planner.inner.kind for kind in ("hidden_exploration", "calibrated")
    ]
    assert inner == ["thompson", "finite_horizon"]
    atoms = arms("bernoulli", discrete([0.3, 0.7], [1, 2]), beta(1, 1))
    assert bandit(atoms, 10, "calibrated").describe()["planner"]["inner"] == {"kind": "thompson"}


@pytest.mark.parametrize(
    ("table", "planner", "message"),
    [
        ({"kind": "deterministic", "means": [1, 2]}, "threshold", "needs priors"),
        ({"kind": "bernoulli", "means": [0.1, 0.2]}, CALIBRATED, "needs priors"),
        ({**NOISY, "drift": 0.1}, "full_transparency", "do not change"),
        (NOISY, "threshold", "batched_threshold"),
        (THREE, "batched_threshold", "two arms"),
        (TWO, "optimal_lp", "discrete priors"),
        (arms("deterministic", *[discrete([0, 1], [1, 1])] * 7), "optimal_lp", "at most 5,000"),
        (arms("bernoulli", *[beta(1, 1)] * 51), HIDDEN, "at most 50 arms"),
        (NOISY, {**CALIBRATED, "worlds": 10**8}, "planner.worlds"),
        (GAUSSIAN, {**HIDDEN, "inner": "exp3"}, "planner.inner.kind"),
    ],
)
def test_bad_input(table, planner, message):
    with pytest.raises(InputError, match=message):
        bandit(table, 10, planner)
