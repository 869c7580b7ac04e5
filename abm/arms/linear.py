"""Arms whose means are linear in a context that is drawn for each round."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from abm.arms.base import Arms
from abm.arms.rewards import NormalRewards, Rewards
from abm.core.arrays import FloatMatrix, Floats, Keys
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.fields import Count, Positive, Real
from abm.core.streams import Streams, bits, normal
from abm.learners.problem import MOST_ARMS, Problem

MOST_DIMENSIONS = 500
MOST_WEIGHTS = 1_000_000


@kernel
def _fill_normal(keys: Keys, round: int, out: Floats) -> None:
    for i in range(len(out)):
        for r in range(len(keys)):
            out[i, r] = normal(bits(keys[r], round), i)


class Linear(Arms, kind="linear"):
    """Each round has a context x, uniform on the unit sphere. Arm a pays θ_a · x plus normal noise.

    There are `count` arms in `dimension` dimensions, and each replication draws every entry of θ
    from the standard normal. Or give `weights`, with θ_a as row a.
    """

    count: Annotated[Count, Field(le=MOST_ARMS)] | None = None
    dimension: Annotated[Count, Field(le=MOST_DIMENSIONS)] | None = None
    weights: Annotated[list[list[Real]], Field(min_length=1)] | None = None
    sd: Positive = 1.0

    def __post_init__(self) -> None:
        rows = self.weights
        count = self.count or len(rows or ())
        dimension = self.dimension or (len(rows[0]) if rows else 0)
        if not count or not dimension:
            raise InputError("give count and dimension, or weights with a row for each arm")
        if rows and (len(rows) != count or any(len(row) != dimension for row in rows)):
            raise InputError(f"should be {count} rows of {dimension} numbers", "weights")
        if count * dimension > MOST_WEIGHTS:
            raise InputError(f"count × dimension is above the limit of {MOST_WEIGHTS:,}; lower it")
        self._shape = count, dimension

    def problem(self, rounds: int) -> Problem:
        count, dimension = self._shape
        return Problem(count, rounds, "gaussian", -math.inf, math.inf, self.sd, dimension=dimension)

    def true_means(self, streams: Streams) -> Floats:
        (count, dimension), size = self._shape, len(streams)
        self._weights, self._context = np.empty((*self._shape, size)), np.empty((dimension, size))
        if self.weights:
            self._weights[:] = np.array(self.weights)[..., None]
        else:
            _fill_normal(streams.keys(), 0, self._weights.reshape(-1, size))
        return np.zeros((count, size))

    @kernel
    def move(self, means: FloatMatrix, keys: Keys, round: int) -> bool:
        _fill_normal(keys, round, self._context)
        weights, context, length = self._weights, self._context, np.zeros(len(keys))
        for i in range(len(context)):
            for r in range(len(keys)):
                length[r] += context[i, r] * context[i, r]
        for r in range(len(keys)):
            length[r] = 1 / math.sqrt(length[r])
        means[:] = 0.0
        for i in range(len(context)):
            for r in range(len(keys)):
                context[i, r] *= length[r]
            for a in range(len(means)):
                for r in range(len(keys)):
                    means[a, r] += weights[a, i, r] * context[i, r]
        return True

    def context(self) -> Floats:
        return self._context

    def rewards(self) -> Rewards:
        return NormalRewards(self.sd)

    def facts(self) -> dict[str, Any]:
        return {"means": None}
