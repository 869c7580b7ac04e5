"""The look in single precision, which large batches take, never changes a choice."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from abm.core.streams import Streams
from abm.experiment.running.batch import play
from abm.models.bandit.planners.bounds import highest_bound
from tests.support import setup_of

SIZE = 1300  # more than a block, and no multiple of eight


def chosen(pulls, totals, width, batch):
    out = np.full(SIZE, -1, np.int32)
    keys = Streams(1, range(SIZE)).keys()
    highest_bound(len(pulls), batch)(pulls, totals, width, keys, 7, out)
    return out


@given(
    seed=st.integers(0, 10**6),
    arms=st.integers(1, 12),
    unit=st.sampled_from([1.0, 1e-42, 1e-30, 1e-9, 1e24, 1e33, 1e90]),
    level=st.sampled_from([0.0, 0.5, -1.0, 1e6, -1e6]),
    most=st.sampled_from([3, 10**4, 10**9]),
    close=st.sampled_from([0.1, 0.2, 1.0]),
    bonus=st.sampled_from([None, 0.01, 6.0]),
)
@example(seed=0, arms=3, unit=1.0, level=0.0, most=30, close=0.2, bonus=7.3)  # terms that cancel
@example(seed=0, arms=3, unit=1e-43, level=0.5, most=4, close=0.1, bonus=7.3)  # and underflow
def test_near_ties_are_settled_in_double_precision(seed, arms, unit, level, most, close, bonus):
    rng, shape = np.random.default_rng(seed), (arms, SIZE)
    pulls = rng.integers(1, most, shape).astype(np.int32)
    apart = np.where(rng.random(SIZE) < close, 10 ** rng.uniform(-8, -5, SIZE), 1.0)
    bounds = unit * (level + apart * rng.normal(size=shape) * max(1, abs(level)))
    width = bonus and bonus * unit
    totals = pulls * bounds - (width or 0) * np.sqrt(pulls.astype(np.float32)).astype(float)
    np.testing.assert_array_equal(chosen(pulls, totals, width, SIZE), bounds.argmax(axis=0))


@pytest.mark.parametrize("batch", [1, SIZE])
def test_a_total_too_large_for_single_precision_still_leads(batch):
    pulls = np.array([[10**9], [1]], np.int32).repeat(SIZE, 1)
    totals = np.array([[-1e39], [-1e35]]).repeat(SIZE, 1)
    assert (chosen(pulls, totals, None, batch) == 0).all()


@pytest.mark.parametrize("planner", ["ucb1", "epsilon_greedy"])
@pytest.mark.parametrize(
    "arms",
    [
        {"kind": "bernoulli", "means": [0.6, 0.75, 0.85]},
        {"kind": "bernoulli", "means": [0.02, 0.1, 0.1, 0.3, 0.5, 0.5, 0.55, 0.6]},
        {"kind": "gaussian", "means": [-1, -1.2, -0.9], "delay": 5},
    ],
)
def test_records_are_the_same_with_and_without_the_look(planner, arms):
    setup = setup_of("bandit", rounds=600, arms=arms, planner=planner)
    large, small = (play(setup, range(start, SIZE), []).records for start in (0, SIZE - 200))
    for name, column in small.items():
        np.testing.assert_array_equal(large[name][-200:], column, name)
