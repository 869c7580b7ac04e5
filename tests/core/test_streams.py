import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from abm.core import elementary
from abm.core.beta import fill_beta
from abm.core.choice import pick_highest, pick_weighted
from abm.core.distributions import Distribution
from abm.core.streams import Streams, bits, normal, uniforms

RARE = 1e-4  # the p-value below which a seeded test fails


def keys(count, role="test"):
    return Streams(1, range(count)).role(role).keys()


def test_splitmix64_gives_its_published_outputs():
    expected = [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
        4593380528125082431,
        16408922859458223821,
    ]
    assert [bits(np.uint64(1234567), n) for n in range(1, 6)] == expected


@given(st.integers(0, 2**70), st.integers(0, 50), st.integers(1, 20))
def test_a_key_depends_only_on_seed_replication_and_role(seed, start, size):
    whole = Streams(seed, range(70)).role("a")
    part = whole.over(range(start, start + size))
    assert np.array_equal(part.grid(3), whole.grid(3)[:, start : start + size])
    others = [Streams(seed + 1, range(70)).role("a"), Streams(seed, range(70)).role("b")]
    assert len({*whole.keys(), *others[0].keys(), *others[1].keys(), *whole.grid(2).flat}) == 350


def test_uniforms_are_uniform_and_independent_across_rounds_roles_and_replications():
    first = uniforms(keys(100_000), 1)
    assert stats.kstest(first, "uniform").pvalue > RARE
    for other in (uniforms(keys(100_000), 2), uniforms(keys(100_000, "b"), 1), np.roll(first, 1)):
        table = np.histogram2d(first, other, 10)[0]
        assert stats.chi2_contingency(table).pvalue > RARE


def test_normals_match_scipy_in_the_body_and_the_tails():
    draws = np.array([normal(key, 3) for key in keys(100_000)])
    assert stats.kstest(draws, "norm").pvalue > RARE
    assert (
        stats.binomtest(int((abs(draws) > 3).sum()), len(draws), 2 * stats.norm.sf(3)).pvalue > RARE
    )


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (1, 1),
        (2, 3),
        (1, 5000),
        (9000, 1),
        (0.5, 0.5),
        (0.3, 40),
        (1.001, 1.001),
        (3e8, 7e8),
        (1e10, 1e10),
        (2, 1e10),
    ],
)
def test_beta_draws_match_scipy(a, b):
    out = np.empty(100_000)
    fill_beta(np.full(len(out), a, float), np.full(len(out), b, float), keys(len(out)), out)
    assert stats.kstest(out, stats.beta(a, b).cdf).pvalue > RARE


@pytest.mark.parametrize(("a", "b"), [(0.001, 0.001), (0.001, 5), (0.02, 0.001)])
def test_beta_draws_with_tiny_shapes_fall_on_the_right_side(a, b):
    out = np.empty(100_000)
    fill_beta(np.full(len(out), a, float), np.full(len(out), b, float), keys(len(out)), out)
    for level in (1e-100, 1e-5, 0.5, 1 - 1e-9):
        chance = stats.beta(a, b).cdf(level)
        assert stats.binomtest(int((out <= level).sum()), len(out), chance).pvalue > RARE


@given(st.floats(1e-300, 1e300), st.floats(-700, 700), st.floats(-math.pi / 2, math.pi / 2))
def test_elementary_functions_match_the_c_library(positive, power, angle):
    assert elementary.log(positive) == pytest.approx(math.log(positive), rel=1e-15, abs=0)
    assert elementary.exp(power) == pytest.approx(math.exp(power), rel=1e-15, abs=0)
    assert elementary.sine(angle) == pytest.approx(math.sin(angle), rel=1e-15, abs=0)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"kind": "uniform", "low": -1, "high": 5}, stats.uniform(-1, 6)),
        ({"kind": "beta", "a": 3, "b": 2}, stats.beta(3, 2)),
        ({"kind": "normal", "mean": 2, "sd": 3}, stats.norm(2, 3)),
    ],
)
def test_continuous_distributions_match_scipy(table, expected):
    distribution = Distribution.build(table)
    assert stats.kstest(distribution.draw(keys(20_000), 0), expected.cdf).pvalue > RARE
    assert distribution.expectation() == pytest.approx(expected.mean())
    assert distribution.support() == expected.support()
    assert distribution.frozen().cdf(0.7) == expected.cdf(0.7)


def test_a_discrete_distribution_merges_repeats_and_skips_the_impossible():
    table = {"kind": "discrete", "values": [3, -1, 9, 3], "probs": [0.25, 0.5, 0, 0.25]}
    distribution = Distribution.build(table)
    values, counts = np.unique(distribution.draw(keys(20_000), 0), return_counts=True)
    assert values.tolist() == [-1, 3]
    assert stats.chisquare(counts).pvalue > RARE
    assert (distribution.support(), distribution.expectation()) == ((-1, 3), 1)


@given(
    st.lists(
        st.lists(st.sampled_from([-math.inf, 0.0, 1.0, math.inf]), min_size=5, max_size=5),
        min_size=1,
        max_size=6,
    )
)
def test_the_pick_is_always_a_highest(rows):
    values, out = np.array(rows), np.empty(5, np.int32)
    pick_highest(values, keys(5), 1, out)
    assert np.array_equal(values[out, range(5)], values.max(axis=0))


def test_ties_and_weights_are_followed():
    out = np.empty(30_000, np.int32)
    pick_highest(np.repeat([[1.0], [2], [0], [2], [2]], len(out), axis=1), keys(len(out)), 1, out)
    counts = np.bincount(out)
    assert counts[0] == counts[2] == 0
    assert stats.chisquare(counts[[1, 3, 4]]).pvalue > RARE
    pick_weighted(np.repeat([[0.0], [1], [0], [2], [0]], len(out), axis=1), keys(len(out)), 1, out)
    assert set(out) == {1, 3}
    assert stats.binomtest(int((out == 1).sum()), len(out), 1 / 3).pvalue > RARE


@pytest.mark.parametrize(("a", "b"), [(1000, 1e10), (1e9, 1000)])
def test_a_beta_with_a_shape_of_a_thousand_has_its_median_near_its_mean(a, b):
    beta = Distribution.build({"kind": "beta", "a": a, "b": b})
    assert abs(beta.quantile(np.array(0.5)) - a / (a + b)) < stats.beta.std(a, b) / 20
