"""Replay of logs that are simulated from known rewards."""

import functools

import numpy as np
import pandas as pd

import abm
from abm.core.arrays import Floats
from abm.evaluation.comparison import Comparison
from benchmarks.coverage import Case, Intervals

_FIXED = {arm: {"kind": "fixed", "arm": arm} for arm in "ab"}


def _rewards(rng: np.random.Generator, rates: Floats, sigma: float) -> Floats:
    """Purchases at these rates, of a log-normal size with mean 1."""
    sizes = rng.lognormal(-(sigma**2) / 2, sigma, rates.shape)
    return np.asarray((rng.random(rates.shape) < rates) * sizes)


def _gather(
    found: list[Comparison], truths: dict[str, float], pair: list[str]
) -> dict[str, Intervals]:
    rows = pd.concat(each.summary for each in found).set_index("planner")
    own = {
        n: Intervals(rows["ci_low"][n], rows["ci_high"][n], truth) for n, truth in truths.items()
    }
    gaps = pd.concat(each.differences for each in found)
    gaps = gaps[gaps["planner"].isin(pair) & gaps["less"].isin(pair)]
    true = gaps["planner"].map(truths).to_numpy() - gaps["less"].map(truths).to_numpy()
    return {**own, "difference": Intervals(gaps["ci_low"], gaps["ci_high"], true)}


def uniform(
    rate: float, sigma: float, rows: int, learns: bool, trials: int
) -> dict[str, Intervals]:
    """Two arms, evenly split, of which b converts a fifth more often."""
    rates, found = np.array([rate, 1.2 * rate]), []
    planners: dict[str, object] = {**_FIXED, "random": "random"}
    truths = {"a": rates[0], "b": rates[1], "random": rates.mean()}
    if learns:
        planners["learner"] = {"kind": "epsilon_greedy", "epsilon": 0.2}
        truths["learner"] = _live(rates, sigma, rows // 2)
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        arm = rng.integers(2, size=rows)
        log = pd.DataFrame(
            {"arm": np.array(["a", "b"])[arm], "reward": _rewards(rng, rates[arm], sigma)}
        )
        found.append(abm.replay(log, planners, uniform=True, seed=seed))
    return _gather(found, truths, ["b", "learner" if learns else "a"])


def _live(rates: Floats, sigma: float, rounds: int, runs: int = 4000) -> float:
    """The mean reward of ε-greedy with ε = 0.2 on these arms, in plain NumPy."""
    rng, every = np.random.default_rng(1), np.arange(runs)
    pulls, totals = np.zeros((2, 2, runs))
    for round in range(rounds):
        best = (totals / np.maximum(pulls, 1) + 1e-12 * rng.random((2, runs))).argmax(axis=0)
        arm = np.where(rng.random(runs) < 0.2, rng.integers(2, size=runs), best)
        arm = np.full(runs, round) if round < 2 else arm
        pulls[arm, every] += 1
        totals[arm, every] += _rewards(rng, rates[arm], sigma)
    return float(rates @ pulls.mean(axis=1) / rounds)


def confounded(sigma: float, estimator: str, trials: int) -> dict[str, Intervals]:
    """Keen visitors mostly get a, though b suits them. The target gives each the better arm."""
    found = []
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        keen = rng.random(3000)
        b = rng.random(3000) < (chance := 0.97 - 0.94 * keen)
        reward = _rewards(rng, 0.1 + 0.2 * keen**2 + 0.1 * b * (keen - 0.5), sigma)
        columns = {"arm": np.where(b, "b", "a"), "reward": reward, "keen": keen}
        columns |= {"p": np.where(b, chance, 1 - chance), "new": np.where(keen > 0.5, "b", "a")}
        how = {"propensity": "p", "features": ["keen"], "target": "new", "estimator": estimator}
        found.append(abm.replay(pd.DataFrame(columns), _FIXED, **how))  # type: ignore[arg-type]
    base = 0.1 + 0.2 / 3
    return _gather(found, {"a": base, "b": base, "new": base + 0.1 / 8}, ["a", "new"])


CASES = [
    Case("Replay, 3% convert", functools.partial(uniform, 0.03, 0, 4000, True), 500),
    Case("Replay, 0.2% convert", functools.partial(uniform, 0.002, 0, 2000, False), 1000),
    Case("Replay, revenue, 2,000 rows", functools.partial(uniform, 0.02, 1.5, 2000, True), 1000),
    Case(
        "Replay, revenue, 20,000 rows", functools.partial(uniform, 0.02, 1.5, 20_000, False), 1000
    ),
    *(
        Case(f"Confounded {name}, {how}", functools.partial(confounded, sigma, how), 1000)
        for name, sigma in {"clicks": 0, "revenue": 1.0}.items()
        for how in ("weighted", "doubly_robust")
    ),
]
