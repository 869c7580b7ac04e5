"""The optimum on Bernoulli arms, how close `calibrated` comes, and payments."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, sparse, stats

import abm
from abm import InputError
from abm.models.bandit.incentives import theory
from abm.models.bandit.incentives.theory import optimum
from tests.models.bandit.incentives.brute_force import best_worth
from tests.models.bandit.incentives.cases import (
    NOISY,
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

SHAPES = st.tuples(*[st.integers(2, 16).map(lambda n: n / 2)] * 2)


def betas(*shapes, **keys):
    return {**arms("bernoulli", *(beta(*shape) for shape in shapes)), **keys}


def most_reward(priors, rounds, warm):
    """The plain linear programme over (record, recommendation), with both constraints a round."""
    records = [
        r
        for r in itertools.product(range(rounds + warm), repeat=4)
        if r[0] + r[1] >= warm <= r[2] + r[3]
    ]
    place = {r: i for i, r in enumerate(r for r in records if sum(r) - 2 * warm < rounds)}
    flow, obedience = (
        sparse.lil_array((len(place), 2 * len(place))),
        np.zeros((2 * rounds, 2 * len(place))),
    )
    reward, start = np.zeros(2 * len(place)), np.zeros(len(place))
    for record, i in place.items():
        shapes, past = np.reshape(record, (2, 2)) + priors, sum(record) - 2 * warm
        means = shapes[:, 0] / shapes.sum(axis=1)
        if not past:
            start[i] = np.prod(stats.betabinom.pmf(record[::2], warm, *np.transpose(priors)))
        for arm in (0, 1):
            column = 2 * i + arm
            flow[i, column], reward[column] = 1, means[arm]
            obedience[2 * past + arm, column] = means[1 - arm] - means[arm]
            for lost, chance in enumerate((means[arm], 1 - means[arm])):
                if (after := tuple(record + np.eye(4, dtype=int)[2 * arm + lost])) in place:
                    flow[place[after], column] = -chance
    return -optimize.linprog(-reward, obedience, np.zeros(2 * rounds), flow, start).fun


@settings(max_examples=12)
@given(SHAPES, SHAPES, st.integers(1, 9), st.integers(0, 2))
def test_the_optimum_is_that_of_the_plain_linear_programme(one, other, rounds, warm):
    table = betas(one, other, warm_start=warm)
    expected = rounds * best_worth([one, other]) - most_reward([one, other], rounds, warm)
    assert theory.least_regret(table, rounds) == pytest.approx(expected, abs=5e-5)
    assert theory.regret_bound(table, rounds) == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("priors", "rounds", "least"),
    [
        ([(4, 2), (1, 1)], 16, 0.74300),
        ([(1, 1), (4, 2)], 20, 0.84227),
        ([(3, 2), (2, 2)], 20, 0.83040),
    ],
)
def test_the_plan_attains_the_optimum_and_passes_an_exact_audit(priors, rounds, least):
    table = betas(*priors)
    assert theory.least_regret(table, rounds) == pytest.approx(least, abs=6e-6)
    assert_mean(finals(bandit(table, rounds, "optimal_lp", "rational"), 100_000)["regret"], least)
    rows = audited(table, rounds, "optimal_lp")
    assert set(rows["verdict"]) == {"holds"}
    assert not rows["stderr"].any()


def test_beyond_reach_the_bound_stays_below_the_optimum(monkeypatch):
    least = theory.least_regret(NOISY, 40)
    monkeypatch.setattr(optimum, "MOST_RECORDS", 100_000)
    assert 0.9 * theory.least_regret(NOISY, 20) < theory.regret_bound(NOISY, 40) < least
    with pytest.raises(InputError, match=r"planner.kind: optimal_lp can solve at most 2\d rounds"):
        bandit(NOISY, 40, "optimal_lp")


@pytest.mark.parametrize(
    ("priors", "rounds"), [([(4, 2), (1, 1)], 20), ([(3, 2), (2, 2)], 20), ([(6, 2), (2, 2)], 60)]
)
def test_the_default_calibrated_is_near_the_optimum(priors, rounds):
    regret = finals(bandit(betas(*priors), rounds, "calibrated", "rational"), 50_000)["regret"]
    assert regret.mean() < 1.1 * theory.least_regret(betas(*priors), rounds)
    assert set(audited(betas(*priors), rounds, "calibrated")["verdict"]) == {"holds"}


@pytest.mark.parametrize(
    ("first", "regret", "paid"), [((3, 2), 2.4248, 1.1268), ((30, 10), 1.7642, 1.1399)]
)
def test_thompson_that_pays(first, regret, paid):
    consumer = {"kind": "rational", "exact": False}  # she reads the outcomes, and weighs the money
    found = finals(bandit(betas(first, (2, 2)), 60, "paying", consumer), 40_000)
    assert_mean(found["regret"], regret)
    assert_mean(found["paid"], paid)
    assert found["followed"].min() == 1


def test_a_budget_is_never_exceeded_and_none_is_full_transparency():
    def run(budget):
        return finals(
            bandit(betas((3.1, 2), (2, 2)), 40, {"kind": "paying", "budget": budget}), 2000
        )

    assert 0.25 < run(0.3)["paid"].max() <= 0.3
    free = finals(bandit(betas((3.1, 2), (2, 2)), 40, "full_transparency"), 2000)
    assert (run(0)["regret"] == free["regret"]).all()


def test_payments_pass_the_audit_and_go_only_to_those_who_follow():
    table = {**arms("gaussian", normal(1, 1), normal(0, 1)), "batch": 3}
    assert "violated" not in set(audited(table, 10, "paying", worlds=5000)["verdict"])
    tastes = [{"share": 0.5, "offsets": [0, 0]}, {"share": 0.5, "offsets": [1, 0]}]
    planner, consumer = (
        {"kind": "paying", "inner": {"kind": "fixed", "arm": 1}},
        {"kind": "rational", "tastes": tastes},
    )
    found = finals(bandit(NOISY, 1, planner, consumer), 200)
    assert found["paid"] == pytest.approx(0.1 * found["followed"])
    assert 0.3 < found["followed"].mean() < 0.7
    assert_conforms(bandit(NOISY, 12, "paying", {**consumer, "tastes_known": True}), 20)


def test_the_report_draws_the_optimum_and_the_payments(tmp_path):
    variants = {f"{b}": {"planner": {"kind": "paying", "budget": b}} for b in (0.1, 1)}
    variants["told"] = {"planner": "calibrated", "optimum": True}
    variants["seen"] = {"planner": "full_transparency", "consumer": {"sees": 1}}
    abm.run(
        {"model": "bandit", "rounds": 16, "arms": betas((4, 2), (1, 1)), "variants": variants},
        tmp_path,
        1,
    )
    page = (tmp_path / "report.html").read_text("utf-8")
    for text in ("Regret against money spent", "Regret beside the optimum", ">0.743<"):
        assert text in page
    assert "at least 0.743" in page  # consumers who see more may need more


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        (NOISY, {"planner": {"kind": "paying", "budget": -1}}, "planner.budget"),
        (NOISY, {"planner": "optimal_lp", "rounds": 251}, "at most 250 rounds"),
        (betas((1, 1), (1, 1), (1, 1)), {"planner": "optimal_lp"}, "two bernoulli arms"),
        (betas((1, 1), (1, 1), (1, 1)), {"optimum": True}, "optimum: the optimum needs two"),
    ],
)
def test_bad_input(table, keys, message):
    with pytest.raises(InputError, match=message):
        bandit(table, **{"rounds": 5, "planner": "thompson", **keys})


@pytest.mark.parametrize("planner", ["full_transparency", "calibrated", "optimal_lp"])
def test_rounding_opens_no_arm_whose_prior_mean_is_the_others_lowest_value(planner):
    table = arms("bernoulli", discrete([0.5, 0.999], [1, 1]), beta(1, 1))
    assert not history(bandit(table, 30, planner), 100)[2].any()
    never = 30 * (0.5**2 + 0.001**2) / 4  # E max(U − x, 0) is (1 − x)² / 2
    assert theory.least_regret(table, 30) == pytest.approx(never)


def test_rounding_breaks_no_tie_between_a_value_and_a_prior_mean():
    table = arms("deterministic", discrete([0, 2], [1, 1]), discrete([-0.9, 0.3], [1, 3]))
    assert_mean(history(bandit(table, 2, "full_transparency"), 1000)[2][1], 1 / 4)


def test_a_budget_covers_a_payment_that_equals_it():
    planner = {"kind": "paying", "budget": 0.1, "inner": {"kind": "fixed", "arm": 1}}
    assert finals(bandit(betas((8, 2), (7, 3)), 1, planner), 2)["paid"] == pytest.approx(0.1)


def test_exploration_from_a_rare_value_is_solved_rightly_or_refused():
    def table(rare):
        return arms("deterministic", discrete([0, 1], [rare, 1 - rare]), discrete([-2, 3], [1, 1]))

    best = theory.thresholds(table(2e-8), 100).regret(100)
    assert theory.least_regret(table(2e-8), 100) == pytest.approx(best)
    with pytest.raises(InputError, match="arm 1 first looks best with probability 1e-09"):
        theory.least_regret(table(1e-9), 100)


@pytest.mark.parametrize(
    ("table", "block"),
    [
        (arms("gaussian", discrete([-1, 0.6], [1, 19]), normal(0, 1)), 100),
        (arms("deterministic", beta(0.03, 0.01), uniform(-2, 3)), 1),
    ],
)
def test_a_block_explores_as_often_as_planned_where_values_round_to_an_atom(table, block):
    setup = bandit(table, 10 * block, {"kind": "batched_threshold", "block": block})
    (model := setup.model(4000)).advance(2 * block)
    assert_mean(model.consumer.arm, setup.facts()["thresholds"]["levels"][0])
