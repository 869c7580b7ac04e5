"""A Gaussian form of the log-concave density update of Paes Leme, Podimata and Schneider,
"Corruption-robust contextual search through density updates" (2022)."""

import math
from typing import Annotated

from pydantic import Field

from abm.core.arrays import Bools, FloatMatrix, Floats
from abm.core.compiled import kernel
from abm.core.fields import Positive
from abm.core.streams import Streams
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.elliptical import EllipticalRule, aim, look, parts, reshape
from abm.models.pricing.vectors import confine


class Density(EllipticalRule, kind="density"):
    """Post the mean's value, and tilt the density by 1 ± rate ⟨x, z − mean⟩.

    The paper keeps the whole density. This keeps the Gaussian with the same mean and covariance,
    so the paper's bound is not proved for it. The mean is posted under either objective.
    """

    rate: Annotated[Positive, Field(lt=1)] = 1 / 3

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.begin(streams, problem.guess, problem.dimension**-0.5, 3)

    @kernel
    def price(self, round: int, features: FloatMatrix) -> Floats:
        look(self.state, features)
        return self.mean

    @kernel
    def observe(self, features: FloatMatrix, sold: Bools) -> None:
        centre, axis, factor, _, spread, change = parts(self.state, self.d)
        for r in range(len(spread)):
            move = self.rate * min(spread[r], 1.0)  # only an odd row of a table spreads beyond 1
            change[0, r] = move if sold[r] else -move
            change[1, r], change[2, r] = math.sqrt(1 - move * move), 1.0
        reshape(centre, factor, axis, aim(factor, spread, axis), change)
        for i in range(self.d if self.problem.orthant else 0):
            for r in range(len(spread)):
                centre[i, r] = max(centre[i, r], 0.0)
        confine(centre, 1.0, change[0])
