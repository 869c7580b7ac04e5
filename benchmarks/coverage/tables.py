"""Tables of tests that are simulated from known rates, with Thompson sampling run on each."""

import functools
from typing import Any

import numpy as np
import pandas as pd

import abm
from abm.reports.bandit.arms import saving
from abm.results import Results
from benchmarks.coverage import Case, Intervals

_STUDY = {"model": "bandit", "rounds": 1500, "planner": "thompson", "record": []}
_COLUMNS = {"kind": "table", "arm": "arm", "trials": "n", "successes": "s"}


def true_saving(rates: list[float], spread: float) -> float:
    """The mean saving in tests whose rates are uniform, within `spread` of these."""
    priors = [{"kind": "uniform", "low": r - spread, "high": r + spread + 1e-12} for r in rates]
    arms = {"kind": "bernoulli", "priors": priors}
    planner = {"kind": "thompson", "priors": [{"kind": "beta", "a": 1, "b": 1}] * len(rates)}
    variants = {"even": {"planner": "random"}, "own": {"planner": planner}}
    study = {**_STUDY, "arms": arms, "variants": variants, "replications": 20_000}
    even, own = abm.run(study, workers=1).cells
    return float(even.minus(own, "regret").mean)


def simulated(
    rates: list[float], spread: float, visitors: int, tests: int, seed: int, **arms: Any
) -> Results:
    """A run on a fresh table of so many tests."""
    rng = np.random.default_rng(seed)
    truth = rates + rng.uniform(-spread, spread, (tests, len(rates)))
    test, arm = np.indices(truth.shape).reshape(2, -1)
    wins = rng.binomial(visitors, truth).ravel()
    table = pd.DataFrame({"test": test, "arm": arm, "n": visitors, "s": wins})
    arms = {**_COLUMNS, "path": table, "test_column": "test", **arms}
    sizes = {"seed": seed, "replications": 100 if tests == 1 else 20}
    return abm.run({**_STUDY, **sizes, "arms": arms, "sweep": {"arms.test": "all"}}, workers=1)


def savings(
    rates: list[float], spread: float, visitors: int, tests: int, trials: int, **arms: Any
) -> dict[str, Intervals]:
    """The saving for similar tests or, from a single test, for that one."""
    ends = []
    for seed in range(trials):
        results = simulated(rates, spread, visitors, tests, seed, **arms)
        if tests == 1:
            ends.append(saving(results.cells[0])[2:4])
        else:
            ends.append(
                results.pooled.set_index("metric").loc["saved", ["tests_low", "tests_high"]]
            )
    low, high = np.array(ends, float).T
    return {"saved": Intervals(low, high, true_saving(rates, spread))}


def _case(name: str, *table: Any, **arms: Any) -> Case:
    return Case(name, functools.partial(savings, *table, **arms), 200)


CASES = [
    _case("10 tests, all alike", [0.3, 0.33], 0, 10**6, 10),
    _case("10 tests, all alike, as observed", [0.3, 0.33], 0, 10**6, 10, truth="observed"),
    _case("10 tests of equal arms", [0.3] * 4, 0, 500, 10),
    _case("10 tests whose rates vary", [0.3] * 3, 0.06, 500, 10),
    _case("10 tests with one winner each", [0.3, 0.3, 0.3, 0.36], 0, 500, 10),
    _case("One test of equal arms", [0.3] * 4, 0, 500, 1),
    _case("One test with a winner", [0.3, 0.3, 0.38], 0, 500, 1),
]
