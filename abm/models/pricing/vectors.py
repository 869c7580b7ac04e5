"""Arithmetic on one vector for each replication, as (coordinate, replication).

Sums run in a fixed order, unlike those of BLAS, so results do not depend on the batch.
"""

import math

from abm.core.arrays import Floats
from abm.core.compiled import kernel


@kernel
def dot(left: Floats, right: Floats, out: Floats) -> None:
    """Each replication's inner product."""
    for r in range(len(out)):
        out[r] = left[0, r] * right[0, r]
    for i in range(1, len(left)):
        for r in range(len(out)):
            out[r] += left[i, r] * right[i, r]


@kernel
def scale(vectors: Floats, factor: Floats) -> None:
    """Multiply each replication's vector by its factor."""
    for i in range(len(vectors)):
        for r in range(len(factor)):
            vectors[i, r] *= factor[r]


@kernel
def confine(vectors: Floats, radius: float, work: Floats) -> None:
    """Project each vector on the ball of this radius. Doing so twice changes no bit."""
    dot(vectors, vectors, work)
    for r in range(len(work)):
        work[r] = radius / math.sqrt(work[r]) if work[r] > radius * radius + 1e-12 else 1.0
    scale(vectors, work)
