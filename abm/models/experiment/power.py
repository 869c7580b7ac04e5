"""The chance that a variant wins a test whose looks are set beforehand.

The normal approximation gives it where the sample is large for its skew. Elsewhere it is too high
for few orders and too low for heavy tails, so the test is simulated, in one step for each look.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from abm.core.arrays import Floats, zeros
from abm.core.streams import Streams
from abm.inference.group_sequential import crossing
from abm.inference.search import least_count
from abm.models.experiment.draws.orders import Orders, tabulate
from abm.models.experiment.draws.visitors import adjust, round_robin
from abm.models.experiment.evidence import (
    WINS,
    Cohort,
    Comparisons,
    Sums,
    add_cohort,
    compare,
    give_verdicts,
)
from abm.models.experiment.outcomes import Outcome
from abm.models.experiment.percent import MOST
from abm.models.experiment.problem import Problem, Sample

_RUNS = 2**15  # for a standard error of 0.22 points at a power of 80%
_LIFT_STEP = 1e-10


class Stage(NamedTuple):
    """The sample by a look, the z below which a variant is dropped, and the z at which it wins."""

    sample: Sample
    futility: float
    efficacy: float


Stages = tuple[Stage, ...]


def _normal_power(problem: Problem, lift: float, stages: Stages) -> float:
    last = stages[-1].sample
    (drift, _), fractions, lower, upper = problem.drift(lift, last), [], [], []
    for sample, futility, efficacy in stages:
        so_far, stretch = problem.drift(lift, sample)
        fractions.append(sample.information / last.information)
        lag = drift * math.sqrt(fractions[-1]) - so_far  # from orders that are still to come
        lower.append(futility * stretch + lag)
        upper.append(efficacy * stretch + lag)
    return min(sum(crossing(fractions, lower, upper, drift)), 1.0)


def true_power(problem: Problem, lift: float, stages: Stages, rough: bool = False) -> float:
    """The power, whatever the sample's size. If `rough`, it is never simulated."""
    if not stages:
        return 0.0
    arms = problem.baseline, problem.baseline.raised(lift)
    if rough or all(stages[-1].sample.is_large_for(arm) for arm in arms):
        return _normal_power(problem, lift, stages)
    return _simulated_power(arms, problem.arms, problem.correlation, stages)


def least_with_power(
    problem: Problem, wanted: float, test: Callable[[int], tuple[float, Stages]], most: int
) -> int | None:
    """The least number up to `most` whose `test`, a lift and its looks, has the `wanted` power."""
    guess = least_count(lambda n: true_power(problem, *test(n), rough=True) >= wanted, most)
    return least_count(lambda n: true_power(problem, *test(n)) >= wanted, most, guess or 1, 1 / 256)


def lift_with_power(problem: Problem, wanted: float, stages: Stages) -> float | None:
    """The least lift that wins with the `wanted` chance, if any."""
    most = int(min(problem.baseline.largest_lift, MOST) / _LIFT_STEP)
    steps = least_with_power(problem, wanted, lambda n: (n * _LIFT_STEP, stages), most)
    return steps and steps * _LIFT_STEP


@functools.lru_cache(maxsize=1024)
def _simulated_power(
    pair: tuple[Outcome, Outcome], arms: int, correlation: float, stages: Stages
) -> float:
    """The share of runs in which the second of two arms beats the first."""
    streams, turns = Streams(0, range(_RUNS)).role("power"), np.arange(_RUNS) % arms
    rates, scales, values = np.array([(x.rate, x.scale, x.mean / x.rate) for x in pair]).T[
        ..., None
    ]
    tables = tabulate([pair[0].values] * 2) if pair[0].values else None
    orders = Orders(tables, scales.repeat(_RUNS, axis=1), streams)
    keys, even = streams.role("covariates").grid(2), np.full((2, _RUNS), 0.5)
    sums, found = Sums.empty(2, _RUNS), Comparisons(*zeros((len(Comparisons._fields), 1, _RUNS)))
    testing, verdicts, wins = np.ones((1, _RUNS)), zeros((1, _RUNS)), 0
    for look, (stage, new) in enumerate(zip(stages, _newcomers(rates, arms, stages), strict=True)):
        visitors, buyers, chances = new.take(turns, axis=-1)
        cohort = Cohort(even, buyers, *zeros((2, 2, _RUNS)))
        orders.add(buyers, chances, look, cohort.totals, cohort.squares)
        if correlation:
            cohort = adjust(cohort, chances * values, correlation, keys, look)
        add_cohort(cohort._replace(visitors=visitors), sums)
        compare(sums, testing, found)
        found.bound[:] = stage.efficacy
        give_verdicts(found, stage.futility, 0.0, verdicts)
        wins += int(np.count_nonzero(verdicts * testing == WINS))
        testing *= verdicts == 0
    return wins / _RUNS


def _newcomers(rates: Floats, arms: int, stages: Stages) -> Iterator[Floats]:
    """For each look, the new visitors, how many of them may order, and at what rate.

    Each is (arm, start of the round robin). Where the days' rates differ, or orders are late, the
    last two give the new orders their true mean and variance.
    """
    turns, before = np.add.outer([0, 1], range(arms)) % arms, np.zeros(1)
    for sample, _, _ in stages:
        dealt = round_robin(round(sample.size * arms), arms)[turns]
        so_far = np.multiply.outer([1, sample.seen, sample.square], dealt)
        (visitors, seen, square), before = np.maximum(so_far - before, 0), so_far
        alike = np.divide(seen * seen, square, out=0 * seen, where=square > 0)
        buyers = np.ceil(np.maximum(alike, seen * rates) - 1e-6)
        yield np.array([visitors, buyers, np.minimum(rates * seen / np.maximum(buyers, 1), 1)])
