import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from abm import InputError
from abm.results import analysis
from abm.results.export import to_csv, to_latex
from abm.results.stats import Moments, estimate, ratio

RUNS = 600


def frame(values, rounds, variant="a", **swept):
    """Records from an array of (replication, round)."""
    count = len(values)
    columns = {"replication": np.arange(count).repeat(len(rounds)), "round": np.tile(rounds, count)}
    return pd.DataFrame({"variant": variant, **swept, **columns, "x": np.ravel(values)})


def assert_covers(hits):
    assert stats.binomtest(int(np.sum(hits)), len(hits), 0.95, alternative="less").pvalue > 1e-4


@given(
    st.lists(st.floats(-1e3, 1e3), min_size=3, max_size=40),
    st.sampled_from([0, 1e9]),
    st.integers(1, 2),
)
def test_moments_in_blocks_match_scipy(values, offset, cut):
    values = np.array(values) + offset
    found = Moments().add(values[:cut]).add(np.append(values[cut:], np.nan)).estimate()
    assert found.count == len(values)
    assert found.mean == pytest.approx(values.mean(), abs=1e-6)
    assert found.stderr == pytest.approx(stats.sem(values - offset), abs=1e-5)
    assert min(found.high - found.mean, found.mean - found.low) == pytest.approx(
        stats.t.ppf(0.975, len(values) - 1) * found.stderr, abs=1e-5
    )


def test_a_long_sample_with_gaps_matches_scipy():
    values = np.random.default_rng(1).normal(1e6, 1, (100_000, 2))
    values[::3, 0] = values[:1000, 1] = np.nan
    found = estimate(values)
    assert found.count.tolist() == [66_666, 99_000]
    np.testing.assert_allclose(found.mean, np.nanmean(values, axis=0), rtol=1e-13)
    np.testing.assert_allclose(found.stderr, stats.sem(values, nan_policy="omit"), rtol=1e-9)


def test_a_ratio_of_paired_means_is_covered():
    below = np.random.default_rng(2).gamma(4, size=(RUNS, 300))
    above = below * np.random.default_rng(3).uniform(0, 3, below.shape)
    found = [ratio(*pair) for pair in zip(above, below, strict=True)]
    assert_covers([each.low < 1.5 < each.high for each in found])
    spread, stated = np.std([each.mean for each in found]), [each.stderr for each in found]
    assert np.mean(stated) == pytest.approx(spread, rel=4 / np.sqrt(2 * RUNS))


@pytest.mark.parametrize("wins", [0, 1, 17, 50])
def test_shares_near_the_ends_get_exact_intervals(wins):
    found = estimate(np.arange(50) < wins, "binary")
    assert (found.low, found.high) == pytest.approx(stats.binomtest(wins, 50).proportion_ci())


@pytest.mark.parametrize("chance", [0.01, 0.05, 0.97])
def test_a_share_that_is_rarely_off_its_end_is_still_covered(chance):
    values = (np.random.default_rng(1).random((40, RUNS)) < chance) * 0.999
    found = estimate(values, "share")
    assert_covers((found.low <= 0.999 * chance) & (0.999 * chance <= found.high))
    assert 0 <= found.low.min() <= found.high.max() <= 1


@pytest.mark.parametrize("scale", ["real", "share", "binary"])
def test_one_replication_gives_no_interval(scale):
    found = estimate([1.0], scale)
    assert found.mean == 1
    assert np.isnan([found.stderr, found.low, found.high]).all()


def test_the_exponents_interval_covers_the_truth_and_is_not_too_wide():
    rng, rounds = np.random.default_rng(1), np.array([10, 30, 100, 300])
    steps = np.diff(rounds ** (2 / 3), prepend=0)
    fits = [
        analysis.fit_exponent(rounds, (steps * rng.exponential(1, (100, 4))).cumsum(axis=1))
        for _ in range(RUNS)
    ]
    assert_covers([fit.low < 2 / 3 < fit.high for fit in fits])
    spread = np.std([fit.mean for fit in fits])
    assert np.mean([fit.stderr for fit in fits]) == pytest.approx(spread, rel=4 / np.sqrt(2 * RUNS))


def test_growth_over_rounds_and_over_swept_horizons():
    rounds = np.array([1, 100, 400, 1000])
    records = frame([np.maximum(rounds, 50) ** 0.5] * 3, rounds)
    assert analysis.growth_exponent(records, "x")["exponent"][0] == pytest.approx(0.5)
    swept = pd.concat([frame([[99, n**0.25]] * 3, [1, n], rounds_=n) for n in (10, 100, 10_000)])
    fitted = analysis.growth_exponent(swept.rename(columns={"rounds_": "rounds"}), "x")
    assert fitted["exponent"].tolist() == pytest.approx([0.25])


def test_paired_differences_match_scipy_and_respect_the_sweep():
    a, b, c = np.random.default_rng(1).normal(size=(3, 30, 1))
    records = pd.concat(
        [frame(a, [5], "base", k=1), frame(b, [5], "base", k=2), frame(c[:20], [5], "new", k=2)]
    )
    (row,) = analysis.paired(records, "x", "base").itertuples()
    expected = stats.ttest_rel(c[:20, 0], b[:20, 0]).confidence_interval()
    assert (row.mean, row.replications) == pytest.approx((np.mean(expected), 20))
    assert min(row.mean - row.ci_low, row.ci_high - row.mean) == pytest.approx(np.ptp(expected) / 2)
    with pytest.raises(InputError, match="unknown metric 'y'"):
        analysis.paired(records, "y", "base")


def test_quantile_intervals_match_scipy():
    values = np.random.default_rng(1).normal(size=(200, 1))
    rows = analysis.quantiles(frame(values, [1]), "x", [0.25, 0.999])
    expected = stats.quantile_test(values[:, 0], p=0.25).confidence_interval()
    assert (rows["ci_low"][0], rows["ci_high"][0]) == tuple(expected)
    assert np.isnan(rows["ci_high"][1])
    with pytest.raises(InputError, match="from 0 to 1"):
        analysis.quantiles(frame(values, [1]), "x", [50])
    with pytest.raises(InputError, match="no column 'replication'"):
        analysis.quantiles(rows, "value")


def test_convergence_is_for_good():
    records = frame([[1, 0, 1, 1], [0, 1, 1, 1], [1, 1, 1, 0]], [10, 20, 30, 40])
    (row,) = analysis.time_to_convergence(records, "x").itertuples()
    assert (row.converged, row.median_round) == (pytest.approx(2 / 3), 30)


def test_text_stays_text_in_tables():
    table = pd.DataFrame(
        {"variant": [r"=[a_b] \input{x} 5% & ~"], "mean": [-1234.567], "stderr": [2.1]}
    )
    assert to_csv(table).splitlines()[1] == r"'=[a_b] \input{x} 5% & ~,-1234.567,2.1"
    row = (
        r"={[}a\_b{]} \textbackslash{}input\{x\} 5\% \& \textasciitilde{} & $-1{,}234.6$ & $2.1$ \\"
    )
    assert row in to_latex(table).splitlines()
