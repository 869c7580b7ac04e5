"""Parking as a Mesa model. A spot goes by its distance from the destination."""

from collections.abc import Mapping

import numpy as np

from abm.core.arrays import Array, Ints
from abm.core.compiled import Variable, kernel
from abm.core.model import BatchAgent, BatchModel
from abm.core.streams import Streams, uniform
from abm.models.stopping.parking.setup import Parking

NONE = -1


class Street(BatchAgent):
    """Knows which spots are free, and shows them as they come into sight."""

    shown = Variable()  # the nearest spot that has been seen

    def __init__(self, model: "ParkingModel") -> None:
        super().__init__(model, "street")
        self.free, self.keys = model.setup.street.free, self.streams.keys()
        self.nearest = np.full(len(self.keys), NONE, np.int32)
        self.shown = model.setup.rounds

    @kernel
    def look(self, here: int, lookahead: int) -> Ints:
        """Of the free spots seen so far, the nearest to the destination."""
        for spot in range(min(here, self.shown - 1), max(0, here - lookahead) - 1, -1):
            for r in range(len(self.keys)):
                known = self.nearest[r]
                self.nearest[r] = spot if uniform(self.keys[r], spot) < self.free else known
            self.shown = spot
        return self.nearest


class Driver(BatchAgent):
    """Starts looking at her threshold, and takes a spot if it is the nearest free one in sight."""

    def __init__(self, model: "ParkingModel") -> None:
        super().__init__(model, "driver")
        self.threshold, self.lookahead = model.setup.threshold, model.setup.driver.lookahead
        self.parked = np.full(len(self.streams), NONE, np.int32)

    @kernel
    def step(self) -> None:
        """Park here or drive on. The game ends once she has parked in every replication."""
        here, parked = self.model.setup.rounds - self.model.round, self.parked
        if here <= self.threshold:
            nearest, searching = self.model.street.look(here, self.lookahead), False
            for r in range(len(parked)):
                spot = parked[r]
                parked[r] = spot = here if (spot == NONE) & (nearest[r] == here) else spot
                searching |= spot == NONE
            self.model.running = searching


class ParkingModel(BatchModel[Parking]):
    """In each round the driver reaches the next spot. She has no cost until her search ends."""

    def __init__(self, setup: Parking, streams: Streams) -> None:
        super().__init__(setup, streams)
        self.street, self.driver = Street(self), Driver(self)

    @kernel
    def play(self) -> None:
        self.driver.step()

    def measure(self) -> Mapping[str, Array | float]:
        parked, past = self.driver.parked, self.round == self.setup.rounds
        unparked = self.setup.street.failure_cost if past else np.nan
        return {
            "cost": np.where(parked == NONE, unparked, parked),
            "failed": (parked == NONE) & past,
        }
