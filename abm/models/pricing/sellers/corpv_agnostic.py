"""CorPV for an unknown budget of lies, by the multi-layer race of Lykouris, Mirrokni and Paes Leme
(2018)."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats
from abm.core.fields import Positive
from abm.models.pricing.geometry.body import Body
from abm.models.pricing.problem import Problem
from abm.models.pricing.sellers.corpv import EpochRule
from abm.models.pricing.sellers.epochs import EpochSearch, Plan
from abm.models.pricing.sellers.sampling import Search


class Race(EpochSearch):
    """Layers of epoch searches. Its own `body` is that of the layer which plays most."""

    def __init__(self, body: Body, rng: np.random.Generator, plan: Plan, count: int) -> None:
        super().__init__(body, rng, plan)
        self.layers = [EpochSearch(body, rng, plan) for _ in range(count)]
        for layer in self.layers:
            layer.cuts = self.cuts

    def price(self, item: Floats) -> float:
        drawn = int(self.rng.geometric(0.5)) - 1
        self.playing = drawn if drawn < len(self.layers) else 0
        return self.layers[self.playing].price(item)

    def observe(self, item: Floats, sign: int) -> None:
        """A layer's cut binds it and every layer that plays more often, and so hears more lies."""
        if not (cut := self.layers[self.playing].record(item, sign)):
            return
        above = self.layers[self.playing].body
        for index in range(self.playing, -1, -1):
            layer = self.layers[index]
            body = layer.body.cut(*cut, self.rng)
            undisturbed = body and len(body.small) == len(layer.body.small)
            above = layer.body = body or above
            if index == self.playing or not undisturbed or cut[0] @ layer.centre < cut[1]:
                layer.begin(above)
        self.body = above


class AgnosticCorPV(EpochRule, kind="corpv_agnostic"):
    """Race log₂ rounds copies of CorPV, and play the j-th with probability 2⁻ʲ.

    Each withstands 2 ln(rounds / `failure`) lies, so even 10,000 rounds allow only a few cuts.
    """

    failure: Annotated[Positive, Field(lt=1)] = 0.05

    def lies(self, problem: Problem) -> int:
        return math.ceil(2 * (math.log(problem.rounds) - math.log(self.failure)))

    def search(self, body: Body, rng: np.random.Generator) -> Search:
        layers = max(1, math.ceil(math.log2(self.problem.rounds)))
        return Race(body, rng, self.plan(self.problem), layers)
