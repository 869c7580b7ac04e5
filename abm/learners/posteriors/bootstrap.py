"""Beliefs about the means of rewards that follow no known distribution."""

from abm.core.arrays import FloatMatrix, Ints, KeyMatrix
from abm.core.compiled import kernel
from abm.core.streams import normal
from abm.inference.posterior import mean_posterior
from abm.learners.problem import Problem


class BootstrapMeans:
    """The normal approximation to `mean_posterior`, with a prior reward at each end of the range.

    Its holder keeps each arm's sum of `squares` up to date.
    """

    def __init__(self, problem: Problem, squares: FloatMatrix) -> None:
        self.low, self.high, self.squares = problem.low, problem.high, squares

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
        """Write a draw from each posterior."""
        low, high, squares = self.low, self.high, self.squares
        for a in range(len(pulls)):
            for r in range(pulls.shape[1]):
                out[a, r] = normal(keys[a, r], round)
            for r in range(pulls.shape[1]):
                mean, sd = mean_posterior(pulls[a, r], totals[a, r], squares[a, r], low, high)
                out[a, r] = mean + sd * out[a, r]
