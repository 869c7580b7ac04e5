"""Rational consumers, with beliefs worked out afresh in each trial, against a separate solver."""

import functools
import random
from typing import Any

import numpy as np

import abm
from abm.results.stats import stacked
from benchmarks import exact_play
from benchmarks.coverage import Case, Intervals

TWO, THREE = [(3.2, 2), (2, 2)], [(4, 2), (3, 2), (2, 2)]
TEN = [(1.3 - arm / 20, 1) for arm in range(10)]


class PlainThompson:
    """Thompson sampling on `TWO`, as a user would write it."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.draw = random.Random(int(rng.integers(2**62))).betavariate
        self.shapes = [list(each) for each in TWO]

    def recommend(self, round: int) -> int:
        return int(self.draw(*self.shapes[1]) > self.draw(*self.shapes[0]))

    def observe(self, arm: int, reward: float) -> None:
        self.shapes[arm][int(reward == 0)] += 1


def rational(planner: Any, priors: Any, rounds: int, trials: int) -> dict[str, Intervals]:
    """Regret and the share followed. `calibrated` is held to its mean over all the trials' fits."""
    arms = {"kind": "bernoulli", "priors": [{"kind": "beta", "a": a, "b": b} for a, b in priors]}
    study = {"model": "bandit", "rounds": rounds, "arms": arms, "planner": planner, "record": []}
    fitted = planner == "calibrated"
    fewer = {"worlds": 1000} if planner is PlainThompson else {}  # to keep the study's time down
    study["consumer"] = "obedient" if fitted else {"kind": "rational", **fewer}
    runs = [abm.run({**study, "seed": seed}, workers=1).cells[0].summary for seed in range(trials)]
    found = {metric: stacked(run[metric] for run in runs) for metric in ("regret", "followed")}
    if fitted:
        truth = {metric: each.mean.mean() for metric, each in found.items()}
    else:
        truth = exact_play.solve(priors, exact_play.thompson, 1.0, rounds)
    return {metric: Intervals(x.low, x.high, truth[metric]) for metric, x in found.items()}


def _case(name: str, planner: Any, priors: Any, rounds: int, trials: int = 200) -> Case:
    return Case(name, functools.partial(rational, planner, priors, rounds), trials)


_SAMPLED = exact_play.undeclared("thompson")
CASES = [
    _case("Thompson, 2 arms", "thompson", TWO, 60),
    _case("Thompson, 3 arms", "thompson", THREE, 16),
    _case("Thompson, 10 arms", "thompson", TEN, 5),
    _case("Sampled beliefs, 3 arms", _SAMPLED, THREE, 16),
    _case("Sampled beliefs, 10 arms", _SAMPLED, TEN, 5),
    _case("Plain Python, 2 arms, 1,000 worlds", PlainThompson, TWO, 32, 100),
    _case("Calibrated, 3 arms", "calibrated", THREE, 30, 100),
]
