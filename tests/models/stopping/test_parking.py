import functools
import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abm import InputError
from abm.models.stopping.parking.setup import DriverRule
from abm.models.stopping.parking.theory import best_threshold, threshold_costs
from tests.support import assert_conforms, assert_mean, finals, setup_of

STREETS = st.tuples(
    st.integers(1, 7), st.floats(0, 1), st.floats(0, 30) | st.just(1e30), st.integers(0, 8)
)


def chance(spots, free):
    return math.prod(free if spot else 1 - free for spot in spots)


def least_cost(spots, free, failure, lookahead):
    """Dynamic programming over all that the driver can see, with no threshold assumed."""

    @functools.cache
    def cost(distance, sight):
        if distance < 0:
            return failure
        if distance <= lookahead:
            onward = cost(distance - 1, sight[1:])
        else:
            onward = sum(chance([s], free) * cost(distance - 1, (*sight[1:], s)) for s in (0, 1))
        return min(distance, onward) if sight[0] else onward

    sights = itertools.product((0, 1), repeat=min(spots, lookahead + 1))
    return sum(chance(sight, free) * cost(spots - 1, sight) for sight in sights)


@given(STREETS)
def test_no_rule_beats_the_best_threshold(street):
    costs = threshold_costs(*street)
    assert costs[best_threshold(costs, *street[2:])] == pytest.approx(least_cost(*street))


@given(STREETS)
def test_each_thresholds_cost_matches_driving_down_every_street(street):
    spots, free, failure, lookahead = street
    expected = np.zeros(spots)
    for row, threshold in itertools.product(itertools.product((0, 1), repeat=spots), range(spots)):
        good = [
            d for d in range(threshold + 1) if row[d] and not any(row[max(0, d - lookahead) : d])
        ]
        expected[threshold] += chance(row, free) * max(good, default=failure)
    np.testing.assert_allclose(threshold_costs(*street), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("kind", DriverRule.kinds)
@pytest.mark.parametrize("lookahead", [0, 3, 50])
def test_driver_conforms_and_pays_what_theory_says(kind, lookahead):
    driver = {"kind": kind, "lookahead": lookahead} | (
        {"distance": 99} if kind != "optimal" else {}
    )
    setup = setup_of("parking", rounds=20, street={"free": 0.2, "failure_cost": 25}, driver=driver)
    cost = assert_conforms(setup)["cost"].reshape(-1, 20)
    assert (np.isnan(cost) | (cost == cost[:, -1:])).all()  # none, and then the final one
    records = finals(setup, 50_000)
    for metric, exact in setup.facts()["theory"].items():
        assert_mean(records[metric], exact["values"][-1])


def test_drivers_meet_the_same_street():
    street = {"free": 0.3, "failure_cost": 99}
    drivers = [{"kind": "threshold", "distance": 12, "lookahead": n} for n in (0, 4)]
    blind, sighted = (
        finals(setup_of("parking", rounds=30, street=street, driver=driver), 500)["cost"]
        for driver in drivers
    )
    assert (sighted <= blind).all()
    assert (sighted < blind).any()


def test_bad_input_names_its_key():
    with pytest.raises(InputError, match=r"street\.free: 10 is not a probability"):
        setup_of("parking", rounds=5, street={"free": 10, "failure_cost": 5})
    with pytest.raises(InputError, match="rounds: is above the limit"):
        setup_of("parking", rounds=10**8, street={"free": 0.1, "failure_cost": 5})


@pytest.mark.parametrize(("free", "failure"), [(0.5, 2), (0.8, 5), (0.9, 10), (0.99, 100)])
def test_a_spot_that_costs_as_much_as_driving_on_is_taken(free, failure):
    assert best_threshold(threshold_costs(30, free, failure), failure) == 1
