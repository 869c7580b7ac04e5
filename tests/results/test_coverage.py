"""Quick parts of the coverage study, and the intervals that allow for ensembles."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm
from abm.results import analysis
from abm.results.sampling import Sampling
from abm.results.stats import estimate
from abm.results.text import plus_minus
from benchmarks.coverage import Intervals, logs, means, tables

NUMBERS = np.arange(100)


def assert_cover(found, level=0.94):
    for name, each in found.items():
        hits = each.hits()
        assert stats.binom.cdf(hits.sum(), len(hits), level) > 1e-3, (name, hits.mean())


@pytest.mark.parametrize("rates", [[0.2, 0.9], [0.1, 0.95]])
def test_greedy_is_covered_though_it_seldom_locks_on_to_the_worse_arm(rates):
    assert_cover(means.summaries(means.bandit("greedy", rates, rounds=100), 600))


def test_a_log_normal_mean_is_covered_and_a_normal_one_costs_little():
    normal = np.random.default_rng(1).normal(size=(100, 4000))
    found = estimate(np.exp(1.5 * normal))
    assert_cover({"skewed": Intervals(found.low, found.high, np.exp(1.5**2 / 2))})
    found = estimate(normal)
    assert np.mean((found.high - found.low) / found.stderr) < 1.03 * 2 * stats.t.ppf(0.975, 99)


def test_replay_of_revenue_is_covered():
    assert_cover(logs.uniform(0.02, 1.5, 2000, False, 150), 0.95)


def test_tests_that_share_their_luck_are_covered(monkeypatch):
    monkeypatch.setattr("abm.arms.TableArms.luck", lambda self, streams: streams)
    assert_cover(tables.savings([0.3, 0.33], 0, 10**6, 10, 8, truth="observed"))


def test_ensembles_give_the_cluster_robust_error():
    import statsmodels.api as sm

    rng = np.random.default_rng(1)
    values = rng.normal(size=(100, 2000)) + rng.normal(size=(10, 2000))[NUMBERS % 10]
    found = Sampling(count=10).estimate([(NUMBERS[:7], values[:7]), (NUMBERS[7:], values[7:])])
    assert_cover({"mean": Intervals(found.low, found.high, 0)})
    uneven, groups = values[:95, 0], NUMBERS[:95] % 10
    fit = sm.OLS(uneven, np.ones(95)).fit(cov_type="cluster", cov_kwds={"groups": groups})
    assert Sampling(count=10).estimate([(NUMBERS[:95], uneven)]).stderr == pytest.approx(fit.bse[0])


def test_an_unsettled_choice_gives_a_range_and_no_single_number():
    sampling, values = Sampling(unsettled=True, sides=2), np.where(NUMBERS % 2, 100.0, 14.0)
    assert plus_minus(sampling.estimate([(NUMBERS, values)])) == "14 to 100"
    gap = sampling.difference(Sampling(), "regret", NUMBERS, np.array([values, 0 * values + 4]))
    assert (gap.is_range, gap.low, gap.high) == (True, 10, 96)


def test_analysis_allows_for_what_the_summary_does():
    variants = {kind: {"planner": kind} for kind in ("greedy", "random")}
    scenario = means.bandit("greedy", [0.01, 0.99], rounds=100)
    results = abm.run({**scenario, "variants": variants}, workers=1)
    records = results.records(metrics="regret").query("round == 100")
    (row,) = analysis.paired(records, "regret", "random").itertuples()
    gap = results.cells[0].minus(results.cells[1], "regret")
    assert (row.ci_low, row.ci_high) == pytest.approx((gap.low, gap.high))
    assert gap.high - gap.mean > 3 > gap.mean - gap.low
    clustered = pd.DataFrame(
        {"variant": "a", "replication": NUMBERS, "round": 1, "x": NUMBERS % 10}
    )
    alone = analysis.quantiles(clustered, "x", [0.5])
    clustered.attrs["sampling"] = json.dumps([({"variant": "a"}, {"count": 10})])
    assert analysis.quantiles(clustered, "x", [0.5])["ci_high"][0] > alone["ci_high"][0] + 1
