"""Levels and planned power where the normal approximation fails."""

import numpy as np
import pytest
from scipy import stats

from tests.models.experiment.cases import conversion, experiment, revenue, simulated
from tests.support import SIGMAS, assert_mean, finals

PLANNED_STDERR = 0.0025


def shipped_by_enumeration(rates, sizes, bound):
    """The chance that the second arm's z reaches the bound."""
    (n, m), (x, y) = sizes, np.ogrid[: sizes[0] + 1, : sizes[1] + 1]
    own, both = x * (n - x) / n**3 + y * (m - y) / m**3, (x + y) / (n + m)
    wins = y / m - x / n > bound * np.sqrt(np.maximum(own, both * (1 - both) * (1 / n + 1 / m)))
    return float(stats.binom.pmf(x, n, rates[0]).T[0] @ wins @ stats.binom.pmf(y, m, rates[1])[0])


def bound_of(design):
    return design.schedule_for(design.last_day)[design.last_day].efficacy


@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.1, 0.2])
@pytest.mark.parametrize("rate", [0.01, 0.1, 0.3, 0.5])
def test_a_small_fixed_test_keeps_its_level(rate, alpha):
    """The plain z-test reaches 1.5 times its level with 13 visitors an arm."""
    for traffic in (4, 7, 16, 24, 26, 37, 60, 100, 401):
        setup = experiment(conversion(rate, rate), {"kind": "fixed", "alpha": alpha}, 1, traffic)
        sizes, bound = (traffic // 2, traffic - traffic // 2), bound_of(setup.design)
        levels = [shipped_by_enumeration([rate] * 2, each, bound) for each in (sizes, sizes[::-1])]
        assert np.mean(levels) <= alpha / 2


def test_the_fixed_test_ships_as_often_as_enumeration_says():
    setup = experiment(conversion(0.1, 0.25), rounds=4, traffic=45)
    exact = shipped_by_enumeration([0.1, 0.25], [90, 90], bound_of(setup.design))
    assert_mean(finals(setup, 20_000)["shipped"], exact)
    assert setup.design.power_at(1.5, 4) == pytest.approx(exact, abs=SIGMAS * PLANNED_STDERR)


@pytest.mark.parametrize("design", ["group_sequential", "sequential", "thompson"])
@pytest.mark.parametrize(
    "arms", [conversion(0.5, 0.5), revenue("100%", "100%", sigma=0.1, correlation=0.9)]
)
def test_early_looks_at_a_few_visitors_keep_the_level(arms, design):
    assert simulated(arms, design, 10_000, rounds=6, traffic=4)["shipped"].mean() < 0.025


@pytest.mark.parametrize(
    ("kind", "arms", "lift", "traffic"),
    [
        ("fixed", conversion(0.9), "10%", 21),  # the normal approximation is 6 points low
        ("fixed", revenue(0.03, sigma=2), "50%", 20_000),  # and here 20
        ("group_sequential", revenue(0.2, delay=[0.5, 0.5], correlation=0.6), "100%", 70),
        ("group_sequential", conversion(0.8, delay=[0.1] * 10), "2%", 2000),
    ],
)
def test_the_planned_power_is_the_true_one(kind, arms, lift, traffic):
    setup = experiment({**arms, "lift": lift}, {"kind": kind, "lift": lift}, 60, traffic)
    design = setup.design
    power = design.power_at(design.lift, design.last_day)
    assert design.power_at(design.lift, design.last_day - 1) < 0.8 <= power
    assert_mean(finals(setup, 20_000)["shipped"], power, PLANNED_STDERR)


def test_the_visitors_and_the_detectable_lift_are_those_that_give_the_power():
    arms = revenue(0.05, sigma=2, lift="100%")
    design = experiment(arms, {"kind": "fixed", "lift": "100%"}).design
    visitors = design.size_for(1)["visitors"]
    setup = experiment(arms, rounds=1, traffic=2 * visitors)
    assert_mean(finals(setup, 10_000)["shipped"], 0.8, PLANNED_STDERR)
    assert setup.design.detectable_lift(0.8) == pytest.approx(1, rel=0.03)


def test_a_lift_is_found_though_the_largest_would_not_be():
    """A lift too large for more orders means larger ones, whose few heavy values show nothing."""
    lift = experiment(revenue(0.005, sigma=2, lift=0), traffic=1000).design.detectable_lift(0.8)
    found = simulated(revenue(0.005, sigma=2, lift=f"{lift:%}"), traffic=1000)
    assert_mean(found["shipped"], 0.8, PLANNED_STDERR)


def test_arms_that_take_turns_stay_within_one_visitor():
    model = experiment(conversion(0.1, 0.1, 0.1), rounds=9, traffic=[1, 2, 8]).model(30)
    for day in range(1, 10):
        model.step()
        visitors = model.experimenter.complete.visitors
        assert (visitors.sum(axis=0) == model.setup.problem.calendar.visitors(day)).all()
        assert np.ptp(visitors) <= 1
