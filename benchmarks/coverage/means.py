"""The summary, curves and analysis of a run with the default number of replications.

One long run is cut into trials. Its own mean stands for the truth: replications are independent,
and its error is a small fraction of a trial's.
"""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import abm
from abm.experiment.scenarios.sources import read_toml, shipped
from abm.results import analysis
from abm.results.stats import estimate, ratio, stacked
from benchmarks.coverage import Case, Intervals

SIZE = 100  # the default replications


def bandit(planner: Any, means: Any, rounds: int = 300, **arms: Any) -> dict[str, Any]:
    """A scenario with Bernoulli arms."""
    arms = {"kind": "bernoulli", "means": means, **arms}
    return {"model": "bandit", "rounds": rounds, "arms": arms, "planner": planner}


def summaries(scenario: Mapping[str, Any], trials: int) -> dict[str, Intervals]:
    """Every metric of every cell in the last round, and the first metric's paired difference."""
    sizes = {"replications": SIZE * trials, "record": []}
    cells, found, numbers = abm.run({**scenario, **sizes}, workers=1).cells, {}, np.arange(SIZE)
    for cell in cells:
        cell.replications = SIZE
        for metric, values in cell.finals(cell.metrics).items():
            if np.isfinite(values).any():
                blocks = [(numbers, values.reshape(trials, SIZE).T)]
                each = cell.sampling.estimate(blocks, cell.metrics[metric]["scale"])
                each = cell.completed(each, metric)
                found[f"{cell.id} {metric}"] = Intervals(each.low, each.high, np.nanmean(values))
    if len(cells) > 1 and (metric := next(iter(cells[0].metrics))) in cells[1].metrics:
        pair = np.array([cell.final(metric) for cell in cells[:2]])
        scale = cells[0].metrics[metric]["scale"]
        gaps = stacked(
            cells[0].sampling.difference(cells[1].sampling, metric, numbers, each, scale)
            for each in np.split(pair, trials, axis=1)
        )
        found["paired"] = Intervals(gaps.low, gaps.high, np.nanmean(pair[0] - pair[1]))
    return found


def analyses(trials: int) -> dict[str, Intervals]:
    """The functions of `abm.results.analysis`, a ratio, and a curve in mid-run."""
    priors = [{"kind": "beta", "a": 1, "b": 1}] * 2
    scenario = {"model": "bandit", "rounds": 400, "arms": {"kind": "bernoulli", "priors": priors}}
    variants = {kind: {"planner": kind} for kind in ("greedy", "thompson")}
    sizes = {"replications": SIZE * trials, "record": [50, 100, 200]}
    results = abm.run({**scenario, **sizes, "variants": variants}, workers=1)
    whole = results.records(metrics=["regret", "best_arm"])
    cut = whole.copy()
    cut.insert(1, "trial", cut["replication"] // SIZE)
    questions: dict[str, tuple[Any, str]] = {
        "paired": (lambda x: analysis.paired(x, "regret", "thompson"), "mean"),
        "exponent": (
            lambda x: analysis.growth_exponent(x.query("variant == 'greedy'")),
            "exponent",
        ),
        "quantile": (lambda x: analysis.quantiles(x, "regret", [0.9]), "value"),
        "converged": (lambda x: analysis.time_to_convergence(x, "best_arm"), "converged"),
    }
    found = {}
    for name, (ask, column) in questions.items():
        rows = ask(cut).query("variant == 'greedy'")
        found[name] = Intervals(rows["ci_low"], rows["ci_high"], ask(whole)[column][0])
    above, below = (cell.final("regret") for cell in results.cells)
    each = stacked(map(ratio, np.split(above, trials), np.split(below, trials)))
    found["ratio"] = Intervals(each.low, each.high, above.mean() / below.mean())
    early = whole.query("variant == 'greedy' and round == 50")["regret"].to_numpy()
    each = results.cells[0].sampling.estimate([(np.arange(SIZE), early.reshape(trials, SIZE).T)])
    return {**found, "curve": Intervals(each.low, each.high, early.mean())}


def log_normals(trials: int) -> dict[str, Intervals]:
    """Means of values with ever heavier tails."""
    normal = np.random.default_rng(1).normal(size=(SIZE, trials))
    found = {sigma: estimate(np.exp(sigma * normal)) for sigma in (1, 1.5, 2)}
    return {f"σ = {s}": Intervals(x.low, x.high, np.exp(s * s / 2)) for s, x in found.items()}


def two_segments(trials: int) -> dict[str, Intervals]:
    """A few runs of `robust` stay at the lower segment's price."""
    table = pd.DataFrame({"x": [0, 1] * 10, "value": [10] * 14 + [100] * 6})
    market = {"kind": "table", "path": table, "features": ["x"], "value": "value"}
    scenario = {"model": "pricing", "rounds": 1000, "market": market, "seller": "robust"}
    return summaries(scenario, trials)


def _starter(name: str, trials: int) -> dict[str, Intervals]:
    scenario = read_toml(shipped()[name])
    return summaries({**scenario, "rounds": min(scenario["rounds"], 200)}, trials)


_SMALL_MARKET = {
    "model": "oligopoly",
    "rounds": 10**5,
    "patience": 1000,
    "prices": {"count": 5},
    "sellers": {"kind": "q_learning", "count": 2, "decay": 1e-3},
}
_AWKWARD = {
    "Greedy, means 0.2 and 0.9": bandit("greedy", [0.2, 0.9]),
    "Greedy, means 0.1 and 0.95": bandit("greedy", [0.1, 0.95]),
    "Thompson, means 0.2 and 0.9": bandit("thompson", [0.2, 0.9]),
    "ε-greedy, means 0.5 and 0.7": bandit("epsilon_greedy", [0.5, 0.7]),
    "UCB1, rates of 0.1% and 0.2%": bandit("ucb1", [0.001, 0.002]),
    "Explore then commit, seldom wrong": bandit("explore_then_commit", [0.35, 0.65]),
}
CASES = [
    *(Case(name, functools.partial(summaries, each), 2000) for name, each in _AWKWARD.items()),
    *(
        Case(name, functools.partial(_starter, name), 1000)
        for name in sorted(shipped())
        if name.startswith("start_") and name not in ("start_mesa", "start_oligopoly")
    ),
    Case("Q-learning sellers, to convergence", functools.partial(summaries, _SMALL_MARKET), 1000),
    Case("`robust` on two segments of buyers", two_segments, 500),
    Case("Log-normal values", log_normals, 20_000),
    Case("Analysis functions, a ratio and a curve", analyses, 1000),
]
