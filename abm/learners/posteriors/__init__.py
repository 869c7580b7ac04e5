"""Exact beliefs about the arms' means, from their priors, pull counts and reward totals."""

import itertools
from collections.abc import Sequence

import numpy as np

from abm.core.arrays import FloatMatrix, Ints, KeyMatrix
from abm.core.compiled import kernel
from abm.core.distributions import Beta, Discrete, Distribution, Normal, Uniform
from abm.core.elementary import snapped
from abm.core.errors import InputError
from abm.learners.posteriors.base import Posterior
from abm.learners.posteriors.conjugate import BetaRates, NormalMeans, Revealed
from abm.learners.posteriors.discrete import Atoms
from abm.learners.posteriors.truncated import TruncatedMeans, TruncatedRates
from abm.learners.problem import Problem

_FAMILIES: dict[str, dict[type, type[Posterior]]] = {
    "bernoulli": {Beta: BetaRates, Uniform: TruncatedRates, Discrete: Atoms},
    "gaussian": {Normal: NormalMeans, Uniform: TruncatedMeans, Discrete: Atoms},
}


class Beliefs:
    """The posteriors of all arms, each of which may have a prior of another family.

    Arrays are (arm, replication). Without priors, a rate is uniform on [0, 1] and any other mean
    has the flat prior, under which an untried arm's mean and draw are infinite.
    """

    def __init__(self, priors: Sequence[Distribution] | None, problem: Problem) -> None:
        known: Sequence[Distribution | None] = priors or [None] * problem.arms
        chosen = [_choose(prior, arm, problem) for arm, prior in enumerate(known)]
        self.runs: list[Posterior] = []
        for family, run in itertools.groupby(enumerate(chosen), lambda each: each[1][0]):
            arms, pairs = zip(*run, strict=True)
            self.runs.append(posterior := family([prior for _, prior in pairs], problem))
            posterior.first, posterior.stop = arms[0], arms[-1] + 1
        is_whole = all(isinstance(p, Beta) and p.a % 1 == p.b % 1 == 0 for p in priors or ())
        rounded = () if is_whole or problem.law == "deterministic" else priors or ()
        self.sizes = np.nan_to_num([max(map(abs, p.support())) for p in rounded], posinf=0)

    @kernel
    def means(self, pulls: FloatMatrix, totals: FloatMatrix, out: FloatMatrix) -> None:
        """Write the posterior means, so that those which tie are equal."""
        for run in self.runs:
            a, z = run.first, run.stop
            run.means(pulls[a:z], totals[a:z], out[a:z])
        for a, size in enumerate(self.sizes):
            for r in range(out.shape[1]):
                out[a, r] = snapped(out[a, r], size)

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
        """Write a draw from each posterior, at least for the replications `who`."""
        for run in self.runs:
            a, z = run.first, run.stop
            run.draw(pulls[a:z], totals[a:z], keys[a:z], round, who, out[a:z])


def _choose(
    prior: Distribution | None, arm: int, problem: Problem
) -> tuple[type[Posterior], Distribution | None]:
    if problem.law == "deterministic":
        return Revealed, prior
    if problem.law == "gaussian" and prior is None:
        return NormalMeans, None
    if problem.law == "bernoulli" and (
        prior is None or (isinstance(prior, Uniform) and prior.support() == (0, 1))
    ):
        return BetaRates, Beta(a=1, b=1)
    families = _FAMILIES.get(problem.law)
    if families is None:
        cause = "these rewards follow no known distribution, so nothing can update priors"
        raise InputError(f"{cause}; remove them", "priors")
    if type(prior) not in families:
        kinds = ", ".join(family.kind for family in families)  # type: ignore[attr-defined]
        cause = f"arm {arm}'s prior has no exact posterior under {problem.law} rewards"
        raise InputError(f"{cause}; give the planner priors of these kinds: {kinds}", "priors")
    return families[type(prior)], prior
