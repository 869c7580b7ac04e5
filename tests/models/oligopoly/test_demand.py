"""Demand and its benchmarks, against numerical optimisation."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import optimize

from abm.core.errors import InputError
from abm.models.oligopoly import theory
from abm.models.oligopoly.demand import Demand

QUICK = settings(derandomize=True, deadline=None, max_examples=25)
FIRMS = st.lists(st.tuples(st.floats(1.5, 3), st.floats(0, 1.2)), min_size=2, max_size=4)
SHAPES = st.one_of(
    st.builds(dict, kind=st.just("logit"), spread=st.floats(0.02, 2), outside=st.floats(-5, 1)),
    st.builds(dict, kind=st.just("linear"), substitution=st.floats(0.05, 0.9)),
)


@QUICK
@given(FIRMS, SHAPES)
def test_no_price_beats_the_nash_or_the_monopoly_prices(firms, shape):
    quality, cost = map(list, zip(*firms, strict=True))
    demand = Demand.build({**shape, "quality": quality, "cost": cost})
    try:
        nash, monopoly = demand.benchmarks(len(firms))
    except InputError:
        assume(False)
    steps = np.geomspace(1e-4, 3, 100) * [[-1], [1]]
    for seller in range(len(firms)):
        prices = nash.prices[:, None] + np.eye(len(firms))[:, [seller]] * steps.ravel()
        assert demand.profits(prices)[0][seller].max() <= nash.profits[seller] + 1e-12
    nearby = np.random.default_rng(1).normal(size=(len(firms), 200)) * steps.ravel()
    joint = demand.profits(monopoly.prices[:, None] + nearby)[0].sum(axis=0)
    assert joint.max() <= monopoly.profits.sum() + 1e-12


@QUICK
@given(st.lists(st.floats(0, 3), min_size=2, max_size=4), st.floats(0, 0.95))
def test_linear_sales_maximise_the_customers_utility(prices, substitution):
    count, room = len(prices), 2 - np.array(prices)
    curvature = (1 - substitution) * np.eye(count) + substitution
    root = np.linalg.cholesky(curvature)
    best = optimize.nnls(root.T, np.linalg.solve(root, room))[0]
    sales, surplus = theory.linear_sales(np.array(prices)[:, None], [2] * count, substitution)
    assert sales[:, 0] == pytest.approx(best, abs=1e-9)
    assert surplus[0] == pytest.approx(room @ best - best @ curvature @ best / 2, abs=1e-9)


def test_the_logit_surplus_falls_with_a_price_at_the_rate_of_its_sales():
    prices = np.array([[1.5, 1.5 + 1e-7, 99], [1.8, 1.8, 99]])
    sales, surplus = theory.logit_sales(prices, [2, 2.2], outside=0.1, spread=0.3)
    assert (surplus[0] - surplus[1]) / 1e-7 == pytest.approx(sales[0, 0], rel=1e-5)
    assert surplus[2] == pytest.approx(0)


def test_nearly_equal_goods_sell_at_the_higher_cost():
    prices = theory.logit_nash([2, 2], [1, 1.2], outside=0, spread=1e-6)
    assert prices == pytest.approx([1.2, 1.2], abs=1e-4)
