"""Keeping a planner to the arms on offer, and from piling onto an arm that has not reported."""

import math

import numpy as np

from abm.core.arrays import FloatMatrix, Ints
from abm.core.compiled import formula
from abm.core.elementary import snapped
from abm.core.streams import Streams, uniforms


class NoMask:
    """Leaves every score as it is."""

    @formula
    def turn(self, on_offer: Ints, round: int) -> None:
        """Get ready for a round."""

    @formula
    def apply(self, score: float, tried: bool, arm: int, r: int) -> float:
        """The score that counts for an arm in a replication."""
        return score


class ArmMask(NoMask):
    """Gives arms that must not be chosen the score −∞, and one that must be chosen +∞.

    While rewards can be late, a rule that favours untried arms would choose one again and again
    until its first reward came. With `ration`, the arms take turns from a random start, and an arm
    that has no reward yet is chosen in its turn only: it gets an even share of the pulls.
    """

    def __init__(self, arms: int, streams: Streams, ration: bool) -> None:
        self.luck, self.ration = uniforms(streams.keys(), 0), ration
        self.places = np.zeros(arms)  # in the queue for a turn, or -1 if not on offer
        self.due = np.zeros(len(streams))  # the place whose turn it is

    @formula
    def turn(self, on_offer: Ints, round: int) -> None:
        self.places[:], count = -1, len(on_offer)
        for place in range(count):
            self.places[on_offer[place]] = (place - round) % count
        for r in range(len(self.due)):
            self.due[r] = np.floor(self.luck[r] * count)

    @formula
    def apply(self, score: float, tried: bool, arm: int, r: int) -> float:
        place = self.places[arm]
        allowed = (place >= 0) & (tried | (not self.ration) | (self.due[r] == place))
        return (score if tried | (not self.ration) else math.inf) if allowed else -math.inf


class TasteMask(NoMask):
    """Adds the consumer's own offsets to the scores, before another mask has its say."""

    def __init__(self, rest: NoMask, offsets: FloatMatrix, taste: Ints) -> None:
        self.rest, self.offsets, self.taste = rest, offsets, taste

    @formula
    def turn(self, on_offer: Ints, round: int) -> None:
        self.rest.turn(on_offer, round)

    @formula
    def apply(self, score: float, tried: bool, arm: int, r: int) -> float:
        worth = snapped(score + self.offsets[np.uint32(self.taste[r]), arm], score)
        return self.rest.apply(worth, tried, arm, r)
