"""What each design promises, and the books that it keeps."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abm.models.experiment.designs import Design
from abm.models.experiment.evidence import lift_interval, z_score
from tests.models.experiment.cases import (
    DESIGNS,
    LATE,
    WEEKLY,
    conversion,
    experiment,
    revenue,
    simulated,
)
from tests.support import SIGMAS, assert_conforms, assert_mean, finals

MESSY = {"weekly": WEEKLY, "delay": LATE}
EQUAL = {
    "rates": conversion(0.03, 0.03, 0.03),
    "high rates, late": conversion(0.5, 0.5, **MESSY),
    "rare": conversion(0.0004, 0.0004, 0.0004),
    "heavy tails": revenue(0.02, 0.02, 0.02, sigma=2, **MESSY),
    "covariate": revenue(0.02, 0.02, cap=500, correlation=0.7, **MESSY),
}
each_design = pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)


def assert_at_most(values, level):
    assert np.mean(values) <= level + SIGMAS * np.sqrt(level * (1 - level) / len(values))


@each_design
@pytest.mark.parametrize("arms", EQUAL.values(), ids=EQUAL)
def test_equal_arms_keep_to_alpha(arms, design):
    found = simulated(arms, design)
    assert_at_most(found["shipped"], 0.025)
    assert_at_most(1 - found["lift_covered"], 0.05)
    np.testing.assert_array_equal(found["shipped"], found["false_winner"])
    assert not found["regret"].any()


@each_design
@pytest.mark.parametrize("arms", [conversion, revenue])
def test_intervals_cover_a_real_lift(arms, design):
    found = simulated(
        arms(0.03, 0.024, 0.03, 0.039, **MESSY), {**design, "lift": 0.3}, traffic=60_000
    )
    assert_at_most(1 - found["lift_covered"], 0.05)
    assert found["best_shipped"].mean() > 0.1


def test_plain_means_mislead_thompson_sampling_and_its_own_estimate_is_sound():
    arms = conversion(0.03, 0.03, 0.03, weekly=WEEKLY)
    found = simulated(arms, {"kind": "thompson", "stop": "posterior"}, traffic=20_000)
    assert found["false_winner"].mean() > 0.2
    assert found["naive_covered"].mean() < 0.7 < 0.95 < found["lift_covered"].mean()


@pytest.mark.parametrize("kind", ["fixed", "group_sequential"])
@pytest.mark.parametrize(
    "arms",
    [
        conversion(0.03, 0.033),
        conversion(0.03, 0.03, 0.033, **MESSY),
        revenue(0.1, 0.11, cap=300, correlation=0.6, delay=2),
    ],
)
def test_the_planned_days_are_the_fewest_that_give_the_power(kind, arms):
    setup = experiment(arms, {"kind": kind, "lift": 0.1}, rounds=60, traffic=[9000, 5000])
    design, found = setup.design, finals(setup, 8000)
    assert design.power_at(0.1, design.last_day - 1) < 0.8 <= design.power_at(0.1, design.last_day)
    assert found["decided_round"].max() == design.last_day < 60
    assert_mean(found["best_shipped"], design.power_at(0.1, design.last_day), 0.001)


@pytest.mark.parametrize("correlation", [0, 0.9])
@pytest.mark.parametrize("days", [{"delay": 2}, {"weekly": [1, 2, 1, 2, 1, 2, 2]}])
def test_planned_power_allows_for_days_that_differ(days, correlation):
    arms = conversion(0.3, lift=0.12, correlation=correlation, **days)
    setup = experiment(arms, {"kind": "fixed", "lift": 0.12}, rounds=30, traffic=400)
    assert_mean(finals(setup, 20_000)["shipped"], setup.prepared().facts()["plan"]["power"], 0.001)


def test_a_group_sequential_test_spends_its_alpha_as_planned():
    design = {"kind": "group_sequential", "boundary": "pocock_spending", "futility": 0, "looks": 2}
    found = simulated(conversion(0.1, 0.1), design, 40_000)
    assert_mean(found["shipped"] * (found["decided_round"] == 7), 0.025 * np.log((np.e + 1) / 2))
    assert_mean(found["shipped"], 0.025)


def test_futility_ends_hopeless_tests_early():
    days = [
        simulated(conversion(0.1, 0.1), {"kind": "group_sequential", "futility": least})
        for least in (0, 0.2)
    ]
    assert days[1]["decided_round"].mean() < 10 < 13.5 < days[0]["decided_round"].mean()


@pytest.mark.parametrize("kind", ["group_sequential", "sequential"])
def test_a_harmful_variant_is_dropped_while_the_test_goes_on(kind):
    found = simulated(conversion(0.1, 0.1, 0.01), kind, 200, rounds=15, traffic=3000)
    first_look = {"group_sequential": 3, "sequential": 1}[kind]
    assert np.median(found["test_regret"]) == pytest.approx(first_look * 1000 * 0.09)
    assert np.median(found["decided_round"]) > 6


def test_losses_are_counted_during_the_test_and_after_it():
    arms, design = revenue(0.03, 0.036, cap=200), {"kind": "fixed", "lift": 0.2}
    found = simulated(arms, design, 300, rounds=40, lifetime=100)
    days, kept, daily = found["decided_round"][0], 1 - found["shipped"], 2000 * 0.006 * 80
    assert days < 40
    assert 0 < kept.mean() < 1
    np.testing.assert_allclose(found["test_regret"], days * daily / 2)
    np.testing.assert_allclose(found["shipping_regret"], kept * daily * (140 - days))
    np.testing.assert_allclose(found["regret"], days * daily / 2 + kept * daily * (40 - days))


def test_ties_between_variants_are_fair():
    found = simulated(conversion(0.001, 0.998, 0.999), rounds=1, traffic=30)
    assert_mean(found["best_shipped"], 0.505)


@pytest.mark.parametrize("top_two", [False, True])
def test_thompsons_shares_are_those_of_drawing_from_beta_posteriors(top_two):
    design = {"kind": "thompson", "floor": 0.05, "top_two": top_two}
    model = experiment(conversion(0.2, 0.21, 0.22), design, traffic=1500).model(5)
    model.step()
    cohort, rng = model.nature.cohort(1, 1), np.random.default_rng(1)
    wins, losses = 1 + cohort.totals, 1 + cohort.visitors - cohort.totals
    for r, ours in enumerate(model.experimenter.design.allocate().T):
        draws = rng.beta(wins[:, r], losses[:, r], (60_000, 3)).argmax(axis=1)
        shares = np.bincount(draws, minlength=3) / len(draws)
        if top_two:
            others = (shares * (np.arange(3) != a) for a in range(3))
            shares = (shares + shares @ np.array([each / each.sum() for each in others])) / 2
        np.testing.assert_allclose(ours, 0.05 + 0.85 * shares, atol=0.015)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(*[st.floats(0.001, 2)] * 5, st.floats(1, 5), st.floats(-0.99, 20))
def test_an_interval_holds_the_lifts_that_the_test_accepts(mean, control, va, v0, pooled, z, lift):
    evidence = mean, control, va / 20, v0 / 20, pooled / 20
    low, high = lift_interval(*evidence, z)
    score = abs(z_score(*evidence, lift))
    assert abs(score - z) < 1e-6 or (low <= lift <= high) == (score < z)


@each_design
def test_records_are_the_same_in_any_batch(design):
    arms = revenue(0.03, 0.02, 0.06, correlation=0.5, **MESSY)
    assert_conforms(experiment(arms, design, rounds=9, traffic=[3000, 0, 7]), 300)


def test_every_design_is_among_those_tested():
    assert {design["kind"] for design in DESIGNS.values()} == set(Design.kinds)


def test_looking_at_the_records_changes_nothing():
    setup = experiment(conversion(0.03, 0.02, 0.04, **MESSY), "group_sequential")
    daily = assert_conforms(setup, 50)
    for name, column in finals(setup, 50).items():
        np.testing.assert_array_equal(column, daily[name][13::14], name)
