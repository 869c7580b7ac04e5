"""KL-UCB, from Garivier and Cappé, "The KL-UCB algorithm for bounded stochastic bandits and
beyond" (2011)."""

import math

import numpy as np

from abm.core.arrays import BLOCK, FloatMatrix, Floats, copy_into, scratch
from abm.core.compiled import kernel
from abm.core.elementary import exp, log
from abm.learners.index import ScorePolicy

_CERTAIN = 1e300  # the index of an arm that has always paid the most; only untried arms beat it


@kernel
def kl_indices(means: Floats, budgets: Floats, y: Floats) -> None:
    """Write y = -ln(1 - q) for the largest q with kl(mean, q) <= budget, for at most a `BLOCK`.

    The divergence is convex in y, so Newton's method descends to the root from any upper bound.
    Four steps from the best of three bounds leave q - p right to five digits. The loops are kept
    short so that the processor overlaps their iterations.
    """
    size, p, level, q = len(y), means, scratch(BLOCK, np.float64), scratch(BLOCK, np.float64)
    for i in range(size):
        mean, budget = means[i], budgets[i]
        reach = min(
            budget + math.sqrt(budget * (budget + 2 * mean)), math.sqrt(2 * (1 - mean) * budget)
        )
        level[i], q[i] = budget, max(1 - mean - reach, 0.0)
    for i in range(size):
        level[i] -= p[i] * log(p[i]) + (1 - p[i]) * log(1 - p[i])
    for i in range(size):
        y[i] = min(level[i] / (1 - p[i]), -log(q[i]))
    for _ in range(4):
        for i in range(size):
            q[i] = 1 - exp(-y[i])
        for i in range(size):
            y[i] -= ((1 - p[i]) * y[i] - p[i] * log(q[i]) - level[i]) * (q[i] / (q[i] - p[i]))
    for i in range(size):
        y[i] = y[i] if p[i] < 1 - 1e-12 else _CERTAIN


class KlUcb(ScorePolicy, kind="kl_ucb"):
    """Try each arm once, then take the highest q with n·kl(mean, q) ≤ ln t.

    This is the paper's rule with c = 0, which it recommends. Bounded rewards are scaled to [0, 1]
    and use the Bernoulli divergence; Gaussian ones use their own, giving mean + sd √(2 ln t / n).
    """

    @kernel
    def score(self, pulls: FloatMatrix, totals: FloatMatrix, t: Floats, out: FloatMatrix) -> None:
        sd, low, width = self.problem.sd, self.problem.low, self.problem.high - self.problem.low
        counts, sums, indices = pulls.ravel(), totals.ravel(), out.ravel()
        means, budgets = scratch(BLOCK, np.float64), scratch(BLOCK, np.float64)
        for r in range(len(t)):
            out[0, r] = log(max(t[r], 2.0))
        for a in range(1, len(out)):
            copy_into(out[a], out[0])
        for start in range(0, len(counts), BLOCK):
            n, total, index = counts[start:], sums[start:], indices[start : start + BLOCK]
            for i in range(len(index)):
                means[i], budgets[i] = total[i] / n[i], index[i] / n[i]
            if sd:
                for i in range(len(index)):
                    index[i] = means[i] + sd * math.sqrt(2 * budgets[i])
            else:
                for i in range(len(index)):
                    means[i] = max((means[i] - low) / width, 0.0)
                kl_indices(means, budgets, index)
            for i in range(len(index)):
                index[i] = index[i] if n[i] > 0 else math.inf
