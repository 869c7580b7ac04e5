"""What every pairing of a family of priors with a distribution of rewards provides."""

from collections.abc import Sequence
from typing import Any

from abm.core.arrays import FloatMatrix, Ints, KeyMatrix
from abm.core.compiled import kernel
from abm.learners.problem import Problem


class Posterior:
    """Beliefs about a run of neighbouring arms. Arrays are (arm, replication)."""

    first: int  # the run's first arm, and the one after its last
    stop: int

    def __init__(self, priors: Sequence[Any], problem: Problem) -> None:
        self.priors, self.problem = priors, problem

    @kernel
    def means(self, pulls: FloatMatrix, totals: FloatMatrix, out: FloatMatrix) -> None:
        """Write the posterior means."""
        raise NotImplementedError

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
        """Write a draw from each posterior, which depends on its key and the round alone.

        Only the replications `who` need one.
        """
        raise NotImplementedError
