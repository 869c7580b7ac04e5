"""Parking's parts, metrics and facts."""

from collections.abc import Sequence
from dataclasses import field
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats, spaced
from abm.core.errors import InputError
from abm.core.fields import Natural, NonNegative, Probability
from abm.core.parts import Part
from abm.core.setup import Metric, Rule, Setup
from abm.core.streams import Streams
from abm.facts import at_the_end
from abm.facts.stopping import ParkingFacts
from abm.models.stopping.parking.theory import best_threshold, threshold_costs

MOST_SPOTS = 100_000
MOST_LOOKAHEAD = 1000
METRICS = (Metric("cost", "Cost"), Metric("failed", "Share who found no spot", "binary"))


class Street(Part, family="street", kind="independent"):
    """Each spot is free with probability `free`. Passing the last one costs `failure_cost`."""

    free: Probability
    failure_cost: NonNegative


class DriverRule(Rule, family="driver", default="optimal"):
    """Take a free spot within some distance, unless one of the next `lookahead` is free too."""

    lookahead: Annotated[Natural, Field(le=MOST_LOOKAHEAD)] = 0

    def threshold(self, street: Street, costs: Floats) -> int:
        """That distance, given what each would cost."""
        raise NotImplementedError


class Optimal(DriverRule, kind="optimal"):
    """The threshold with the least expected cost, seeing `lookahead` spots ahead."""

    def threshold(self, street: Street, costs: Floats) -> int:
        return best_threshold(costs, street.failure_cost, self.lookahead)


class Threshold(DriverRule, kind="threshold"):
    """Take a free spot within `distance`, unless one of the next `lookahead` is free too."""

    distance: Natural

    def threshold(self, street: Street, costs: Floats) -> int:
        return min(self.distance, len(costs) - 1)


class Parking(Setup, kind="parking"):
    """A driver passes `rounds` spots, the last at her destination, and pays the distance left."""

    street: Street
    driver: DriverRule = field(default_factory=Optimal)

    world = ("street",)
    played_by = "abm.models.stopping.parking.model:ParkingModel"

    def __post_init__(self) -> None:
        if self.rounds > MOST_SPOTS:
            raise InputError(f"is above the limit of {MOST_SPOTS:,} spots; use fewer", "rounds")

    def prepare(self, streams: Streams) -> None:
        street, lookahead = self.street, self.driver.lookahead
        self.costs = threshold_costs(self.rounds, street.free, street.failure_cost, lookahead)
        self.threshold = self.driver.threshold(street, self.costs)

    def metrics(self) -> Sequence[Metric]:
        return METRICS

    def sections(self) -> Sequence[str]:
        return ["theory", "parking.thresholds", "spread:cost", "paired:cost"]

    def facts(self) -> ParkingFacts:
        exact = {
            "cost": self.costs[self.threshold],
            "failed": (1 - self.street.free) ** (self.threshold + 1),
        }
        farthest = min(self.rounds - 1, 2 * max(self.threshold, int(np.argmin(self.costs))) + 10)
        distances = spaced(0, farthest, 200)
        return {
            "theory": at_the_end(self.rounds, exact),
            "threshold": self.threshold,
            "distances": distances,
            "costs": self.costs[distances],
        }
