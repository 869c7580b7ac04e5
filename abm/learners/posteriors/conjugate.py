"""Posteriors that stay in their prior's family."""

import math
from collections.abc import Sequence

import numpy as np

from abm.core.arrays import BLOCK, FloatMatrix, Floats, Ints, KeyMatrix, scratch
from abm.core.beta import fill_beta
from abm.core.compiled import kernel
from abm.core.distributions import Beta, Discrete, Distribution, Normal
from abm.core.elementary import snapped
from abm.core.streams import bits, normal
from abm.learners.posteriors.base import Posterior
from abm.learners.problem import Problem

_TILE = 4 * BLOCK


class Conjugate(Posterior):
    """A prior that is worth `weight` pulls of each arm, which paid `head` in all."""

    weight: Floats
    head: Floats

    @kernel
    def means(self, pulls: FloatMatrix, totals: FloatMatrix, out: FloatMatrix) -> None:
        for a in range(len(pulls)):
            extra, start = self.weight[a], self.head[a]
            for r in range(pulls.shape[1]):
                count = extra + pulls[a, r]
                out[a, r] = (start + totals[a, r]) / count if count > 0 else math.inf


class BetaRates(Conjugate):
    """Beta priors and Bernoulli rewards."""

    def __init__(self, priors: Sequence[Beta], problem: Problem) -> None:
        self.head, self.tail = np.array([(prior.a, prior.b) for prior in priors], float).T.copy()
        self.weight = self.head + self.tail

    @kernel
    def draw(
        self,
        pulls: FloatMatrix,
        totals: FloatMatrix,
        keys: KeyMatrix,
        round: int,
        who: Ints,
        out: FloatMatrix,
    ) -> None:
        """Work in tiles, each a piece of one arm's row or several whole rows."""
        wins, losses = scratch(_TILE, np.float64), scratch(_TILE, np.float64)
        fresh, drawn = scratch(_TILE, np.uint64), scratch(_TILE, np.float64)
        height = _TILE // max(min(len(who), _TILE), 1)
        for top in range(0, len(pulls), height):
            for left in range(0, len(who), _TILE):
                some, used = who[left : left + _TILE].view(np.uint32), np.uint32(0)
                arms = range(top, min(top + height, len(pulls)))
                for a in arms:
                    head, tail = self.head[a], self.tail[a]
                    for r in some:
                        wins[used], losses[used] = (
                            head + totals[a, r],
                            tail + (pulls[a, r] - totals[a, r]),
                        )
                        fresh[used], used = keys[a, r], np.uint32(used + 1)
                for i in range(used):
                    fresh[i] = bits(fresh[i], round)
                fill_beta(wins, losses, fresh, drawn[:used])
                used = np.uint32(0)
                for a in arms:
                    for r in some:
                        out[a, r], used = drawn[used], np.uint32(used + 1)


class NormalMeans(Conjugate):
    """Normal or flat priors, and Gaussian rewards."""

    def __init__(self, priors: Sequence[Normal | None], problem: Problem) -> None:
        self.sd = problem.sd
        self.weight = np.array([(self.sd / p.sd) ** 2 if p else 0.0 for p in priors])
        self.head = self.weight * [p.mean if p else 0.0 for p in priors]

    @kernel
    def draw(
        self,
        pulls: FloatMatrix,
        totals: FloatMatrix,
        keys: KeyMatrix,
        round: int,
        who: Ints,
        out: FloatMatrix,
    ) -> None:
        self.means(pulls, totals, out)
        for a in range(len(pulls)):
            extra, sd = self.weight[a], self.sd
            for r in range(pulls.shape[1]):
                count = extra + pulls[a, r]
                step = sd / math.sqrt(count) * normal(keys[a, r], round)
                out[a, r] += step if count > 0 else 0.0


class Revealed(Posterior):
    """Any priors, and deterministic rewards: one pull tells all. Draws need SciPy's quantiles."""

    def __init__(self, priors: Sequence[Distribution | None], problem: Problem) -> None:
        self.priors = priors
        self.expected = np.array([snapped(p.expectation(), 0.0) if p else math.inf for p in priors])
        atoms = np.unique([x for p in priors if isinstance(p, Discrete) for x in p.values])
        if len(atoms):  # a prior mean that equals another arm's value must tie with it
            rounding = 1e-14 * abs(atoms).max()
            near = atoms.take(atoms.searchsorted(self.expected - rounding), mode="clip")
            self.expected = np.where(abs(near - self.expected) <= rounding, near, self.expected)

    @kernel
    def means(self, pulls: FloatMatrix, totals: FloatMatrix, out: FloatMatrix) -> None:
        for a in range(len(pulls)):
            guess = self.expected[a]
            for r in range(pulls.shape[1]):
                out[a, r] = totals[a, r] / pulls[a, r] if pulls[a, r] > 0 else guess

    def draw(
        self,
        pulls: FloatMatrix,
        totals: FloatMatrix,
        keys: KeyMatrix,
        round: int,
        who: Ints,
        out: FloatMatrix,
    ) -> None:
        self.means(pulls, totals, out)
        for arm in np.flatnonzero(pulls.min(axis=1) == 0).tolist():
            if prior := self.priors[arm]:
                untried = pulls[arm] == 0
                out[arm, untried] = prior.draw(keys[arm, untried], round)
