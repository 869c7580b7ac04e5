"""How a customer chooses among platforms (Aridor, Mansour, Slivkins and Wu, "Competing bandits:
the perils of exploration under competition")."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import FloatMatrix, Ints
from abm.core.choice import pick_highest, pick_weighted
from abm.core.compiled import kernel
from abm.core.elementary import exp
from abm.core.fields import Count, NonNegative, Probability
from abm.core.plain import Lifted
from abm.core.setup import Rule
from abm.core.streams import Streams, uniform

MOST_WINDOW = 10**6


class CustomerRule(Rule, family="customers", default="hard_max"):
    """A platform's reputation is the mean of its last `window` rewards, or of all while it has
    fewer. One that has no reward yet ranks with the best.

    >>> import abm
    >>> class Loyal(CustomerRule):
    ...     def choose(self, round, reputation, entered, out):
    ...         out[:] = entered[0]
    >>> study = {"model": "competition", "rounds": 4, "platforms": [{"planner": "greedy"}] * 2}
    >>> study |= {"arms": {"kind": "bernoulli", "means": [0.5]}, "customers": Loyal}
    >>> float(abm.run(study, workers=1).cells[0].summary["share_0"].mean)
    1.0
    """

    window: Annotated[Count, Field(le=MOST_WINDOW)] = 100

    def start(self, platforms: int, rounds: int, streams: Streams) -> None:
        """Begin, in ``len(streams)`` replications."""
        self.keys, self.noise_keys = streams.grid(2)

    @kernel
    def choose(self, round: int, reputation: FloatMatrix, entered: Ints, out: Ints) -> None:
        """Write each replication's platform, which must be one of those that have `entered`.

        `reputation` is (platform, replication), and is −∞ for a platform that has yet to enter.
        """
        raise NotImplementedError

    @kernel
    def wander(self, chance: float, round: int, entered: Ints, out: Ints) -> None:
        """With the given chance, replace each choice by any platform that has entered."""
        count = len(entered)
        for r in range(len(out) if chance else 0):
            place = uniform(self.noise_keys[r], round) * (count / chance)
            drawn, kept = entered[np.uint32(min(place, count - 1))], out[r]
            out[r] = drawn if place < count else kept


class HardMax(CustomerRule, kind="hard_max"):
    """Choose the highest reputation, ties at random. With probability `noise`, choose at random."""

    noise: Probability = 0.0

    @kernel
    def choose(self, round: int, reputation: FloatMatrix, entered: Ints, out: Ints) -> None:
        pick_highest(reputation, self.keys, round, out)
        self.wander(self.noise, round, entered, out)


class SoftMax(CustomerRule, kind="soft_max"):
    """Choose each platform with a probability proportional to exp(sharpness × its reputation). With
    probability `noise`, choose any platform.

    The defaults give the first of two the probability 0.1 + 0.8 logistic(50 × its lead).
    """

    sharpness: NonNegative = 50.0
    noise: Probability = 0.2

    def start(self, platforms: int, rounds: int, streams: Streams) -> None:
        super().start(platforms, rounds, streams)
        self.weights, self.top = np.zeros((platforms, len(streams))), np.zeros(len(streams))

    @kernel
    def choose(self, round: int, reputation: FloatMatrix, entered: Ints, out: Ints) -> None:
        top, weights = self.top, self.weights
        top[:] = -math.inf
        for platform in entered:
            for r in range(len(out)):
                top[r] = max(top[r], reputation[platform, r])
        for platform in entered:
            for r in range(len(out)):
                weights[platform, r] = exp(self.sharpness * (reputation[platform, r] - top[r]))
        pick_weighted(weights, self.keys, round, out)
        self.wander(self.noise, round, entered, out)


class PlainCustomers(Lifted, CustomerRule, adapter=True):
    """Wraps a class with ``pick(round, reputations)``, which returns a platform's number.

    `reputations` is a dict by number of the platforms that have entered. Its ``__init__`` may ask
    for `platforms` (how many), `rounds` and `window`.
    """

    methods = ("pick",)
    offered = ("platforms", "rounds", "window")

    def start(self, platforms: int, rounds: int, streams: Streams) -> None:
        self.populate(streams, platforms=platforms, rounds=rounds)

    def choose(self, round: int, reputation: FloatMatrix, entered: Ints, out: Ints) -> None:
        numbers = entered.tolist()
        seen = (dict(zip(numbers, row, strict=True)) for row in reputation[entered].T.tolist())
        moves = [each.pick(round, known) for each, known in zip(self.copies, seen, strict=True)]
        out[:] = self.indices(moves, len(reputation), round, "pick")
        if not (legal := np.isin(out, entered)).all():
            raise self.illegal(moves, legal.tolist(), round, "pick", f"one of {numbers}")
