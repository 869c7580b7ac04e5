"""Quick parts of the coverage study, and the intervals that allow for ensembles."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm
from abm.results import analysis
from abm.results.sampling import Sampling
from abm.results.stats import estimate, ratio, stacked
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
    assert_cover(means.log_normals(4000), 0.95)
    found = estimate(np.random.default_rng(1).normal(size=(100, 4000)))
    assert np.mean((found.high - found.low) / found.stderr) < 1.03 * 2 * stats.t.ppf(0.975, 99)


def test_an_exponent_and_a_ratio_are_covered_where_a_few_runs_make_the_mean():
    rng, rounds = np.random.default_rng(1), np.array([50, 100, 200, 400])
    stuck = rng.exponential(size=(1000, 100, 1)) * (rng.random((1000, 100, 1)) < 0.1)
    values, means = rng.exponential(size=stuck.shape) + stuck * rounds / 20, 1 + rounds / 200
    slope = np.polyfit(np.log(rounds), np.log(means), 1)[0]
    fits = stacked(analysis.fit_exponent(rounds, each) for each in values)
    ratios = stacked(ratio(each[:, 0], each[:, -1]) for each in values)
    for found, truth in (fits, slope), (ratios, means[0] / means[-1]):
        assert_cover({"": Intervals(found.low, found.high, truth)}, 0.95)


@pytest.fixture(scope="module")
def market():
    scenario = {"model": "oligopoly", "rounds": 10, "sellers": ["q_learning"] * 2}
    return abm.run({**scenario, "record": []}, workers=1).cells[0]


def test_a_round_of_convergence_is_covered_though_its_longest_runs_are_seldom_seen(market):
    rng = np.random.default_rng(1)
    rounds = rng.normal(6000, 1000, (100, 4000)) * np.where(rng.random((100, 4000)) < 0.01, 4, 1)
    found = market.completed(estimate(rounds), "converged_round")
    assert_cover({"": Intervals(found.low, found.high, 6180)}, 0.93)
    plain = estimate(rounds)
    assert Intervals(plain.low, plain.high, 6180).hits().mean() < 0.9


def test_equal_values_give_no_interval_of_zero_width_unless_every_run_has_them(market):
    few = market.completed(estimate(np.full(3, 0.7)), "profit_gain")
    assert few.mean == 0.7
    assert np.isnan([few.low, few.high]).all()
    assert market.completed(estimate(np.full(100, 0.7)), "price")[2:4] == (0.7, 0.7)
    cycles = market.completed(estimate(np.ones(3)), "cycle_length")
    assert cycles.low == 1 < cycles.high


def test_no_interval_of_a_regret_reaches_below_zero():
    priors = [{"kind": "beta", "a": 1, "b": 1}] * 2
    arms = {"kind": "bernoulli", "priors": priors}
    scenario = {"model": "bandit", "rounds": 100, "arms": arms, "planner": "greedy"}
    cell = abm.run({**scenario, "replications": 3}, workers=1).cells[0]
    assert estimate(cell.final("regret")).low < 0 == cell.summary["regret"].low
    assert np.nanmin(cell.curve("regret")[1].low) == 0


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
