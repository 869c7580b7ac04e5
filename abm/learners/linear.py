"""Planners that fit a ridge regression of each arm's rewards on the context.

The inverse of an arm's matrix, (ridge·I + Σ x xᵀ)⁻¹, is kept as U D Uᵀ, with U unit upper
triangular and D diagonal, and is updated as in Bierman, "Factorization methods for discrete
sequential estimation" (1977). That stays positive definite however correlated the features are,
so U, which is most of the memory that a round reads, can be kept in single precision.
"""

import math

import numpy as np

from abm.core.arrays import Array, Floats, Ints, copy_into
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import NonNegative, Positive
from abm.core.streams import Streams, normal
from abm.learners.base import require_tails
from abm.learners.feedback import Feedback
from abm.learners.problem import Problem
from abm.learners.tallies import TallyPolicy, tally

MOST_ENTRIES = 30_000_000  # for one replication
_FLAT = 1e-12  # a ridge that leaves a mean free to be a million times the noise


@kernel
def _predict(upper: Array, fits: Floats, x: Floats, mean: Floats, width: Floats) -> None:
    """Write each arm's θ · x and √(xᵀ U D Uᵀ x).

    `upper` has what is above U's diagonal, column by column, and `fits` has θ and D. Their last
    axis runs over arms and replications together, so that the loops are long in a small batch too.
    """
    (dimension, size), lanes = x.shape, mean.size
    short, along = np.empty((dimension, lanes), np.float32), np.empty(lanes, np.float32)
    centre, spread = mean.ravel(), width.ravel()
    for n in range(lanes):
        centre[n], spread[n] = 0.0, 0.0
    for j in range(dimension):
        for r in range(size):
            short[j, r] = x[j, r]
        filled = size
        while filled < lanes:  # every arm gets a copy
            copy = short[j, filled : 2 * filled]
            for n in range(len(copy)):
                copy[n] = short[j, n]
            filled *= 2
        for n in range(lanes):
            along[n] = short[j, n]
            centre[n] += fits[0, j, n] * short[j, n]
        column = j * (j - 1) // 2
        for i in range(0, j - 3, 4):
            u, y = upper[column + i :], short[i:]
            for n in range(lanes):
                along[n] += (
                    u[0, n] * y[0, n] + u[1, n] * y[1, n] + (u[2, n] * y[2, n] + u[3, n] * y[3, n])
                )
        for i in range(j - j % 4, j):
            for n in range(lanes):
                along[n] += upper[column + i, n] * short[i, n]
        for n in range(lanes):
            spread[n] += fits[1, j, n] * along[n] * along[n]
    for n in range(lanes):
        spread[n] = math.sqrt(spread[n])


@kernel
def _regress(upper: Array, fits: Floats, past: Floats, now: int, feedback: Feedback) -> None:
    """Take in each reward. `past` is a ring of contexts, of which row `now` is this round's."""
    _, dimension, size = past.shape
    x, gain = np.empty(dimension), np.empty(dimension)
    for n in range(len(feedback.who)):
        r, error = np.uint32(feedback.who[n]), feedback.reward[n]
        lane = np.uint64(feedback.arm[n] * size + r)
        u, spread, entry = upper[:, lane], 1.0, np.uint64(0)
        for j in range(dimension):
            x[j] = along = past[now - feedback.age[n], j, r]
            error -= fits[0, j, lane] * along
            for i in range(np.uint64(j)):
                along += u[entry + i] * x[i]
            pull, before = fits[1, j, lane] * along, spread
            gain[j], step, spread = pull, along / before, before + pull * along
            fits[1, j, lane] *= before / spread
            for i in range(np.uint64(j)):
                held = u[entry + i]
                u[entry + i] = held - step * gain[i]
                gain[i] += held * pull
            entry += np.uint64(j)
        error /= spread
        for j in range(dimension):
            fits[0, j, lane] += gain[j] * error


def _default_ridge(problem: Problem) -> float:
    """At most 1, and small enough that an untried arm's width covers what it may pay.

    A larger one holds every estimate near 0, and the first arm to pay well is then kept for ever.
    """
    if problem.law != "gaussian":
        share = (problem.high - problem.low) / max(-problem.low, problem.high)
    else:  # linear arms' weights are standard normal, and other means can be anything
        share = problem.sd if problem.dimension else 0.0
    return max(min(share, 1.0) ** 2, _FLAT)


class LinearPolicy(TallyPolicy):
    """Without contexts, the only feature is the constant 1."""

    ridge: Positive | None = None

    handles = ("delay", "availability", "contexts", "idle rounds")

    def check(self, problem: Problem) -> None:
        require_tails(problem, self.kind)
        dimension = problem.dimension
        if (problem.arms * (dimension + 9) // 4 + problem.lag) * (dimension + 1) > MOST_ENTRIES:
            limit = f"would hold over {MOST_ENTRIES:,} numbers for each replication, the limit"
            raise InputError(f"{self.kind} {limit}; lower the count, dimension or delay", "kind")

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        arms, dimension, size = problem.arms, max(problem.dimension, 1), len(streams)
        padded = 16 * (arms * size // 16 | 1) + 32  # rows 2ⁿ bytes apart evict each other in cache
        self.upper = np.zeros((dimension * (dimension - 1) // 2, padded), np.float32)
        self.fits = np.zeros((2, dimension, padded))
        self.fits[1] = 1 / (self.ridge or _default_ridge(problem))
        self.past = np.empty((problem.lag + 1, dimension, size))
        self.mean, self.width = np.empty((2, arms, size))

    @kernel
    def widen(self, round: int) -> None:
        """Add to each `mean` the number of its `width` that this rule asks for."""
        raise NotImplementedError

    @kernel
    def recommend(self, round: int) -> Ints:
        _predict(self.upper, self.fits, self.context, self.mean, self.width)
        self.widen(round)
        return self.pick_best(self.mean, round)

    @kernel
    def pulled(self, arm: Ints) -> None:
        self.count_round()
        copy_into(self.past[self.observed % len(self.past)].ravel(), self.context.ravel())

    @kernel
    def receive(self, feedback: Feedback) -> None:
        tally(self.pulls, self.totals, feedback.who, feedback.arm, feedback.reward)
        _regress(self.upper, self.fits, self.past, self.observed % len(self.past), feedback)


class LinUcb(LinearPolicy, kind="lin_ucb"):
    """Take the highest θ · x + `alpha` √(xᵀ A⁻¹ x), where A is the arm's matrix.

    This is the disjoint LinUCB of Li, Chu, Langford and Schapire (2010). By default `alpha` is the
    width of the rewards' range, or 2 sd for Gaussian rewards. `ridge` is 1, or less where the
    means may be far larger than the noise: on linear arms it is sd², if that is below 1.
    """

    alpha: NonNegative | None = None

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.factor = float(2 * problem.noise if self.alpha is None else self.alpha)

    @kernel
    def widen(self, round: int) -> None:
        mean, width = self.mean.ravel(), self.width.ravel()
        for n in range(len(mean)):
            mean[n] += self.factor * width[n]


class LinearThompson(LinearPolicy, kind="linear_thompson"):
    """Draw each arm's weights from N(θ, `scale`² A⁻¹), and take the highest prediction.

    This is the rule of Agrawal and Goyal (2013), with a model for each arm. By default `scale` is
    the Gaussian sd, or else half the rewards' range, and `ridge` is as for `lin_ucb`. On linear
    arms with an sd of at most 1, the draw is then the exact posterior's.
    """

    scale: NonNegative | None = None

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.arm_keys = streams.role("draws").grid(problem.arms)
        self.factor = float(problem.noise if self.scale is None else self.scale)

    @kernel
    def widen(self, round: int) -> None:
        mean, width, keys = self.mean.ravel(), self.width.ravel(), self.arm_keys.ravel()
        for n in range(len(mean)):
            mean[n] += self.factor * width[n] * normal(keys[n], round)
