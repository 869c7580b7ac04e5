"""The game that sender and receiver both know."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.fields import Probability, Real, check_sums_to_one
from abm.core.parts import Part
from abm.core.shapes import check_shape
from abm.models.persuasion.theory import Tables

MOST_STATES = 1000
MOST_ACTIONS = 100


class Game(Part, family="game", kind="table"):
    """A `prior` over states, and payoff tables with a row for a state and a column for an action.

    `states` and `actions` give them names, for the report.
    """

    prior: Annotated[list[Probability], Field(min_length=1, max_length=MOST_STATES)]
    receiver_payoff: list[Annotated[list[Real], Field(min_length=1, max_length=MOST_ACTIONS)]]
    sender_payoff: list[list[Real]]
    states: list[str] | None = None
    actions: list[str] | None = None

    def __post_init__(self) -> None:
        check_sums_to_one(math.fsum(self.prior), "prior")
        states, actions = len(self.prior), len(self.receiver_payoff[0])
        sizes = {"states in the prior": states, "actions in receiver_payoff's first row": actions}
        check_shape(self.receiver_payoff, sizes, "receiver_payoff")
        check_shape(self.sender_payoff, sizes, "sender_payoff")
        for key, count in ("states", states), ("actions", actions):
            if (names := getattr(self, key)) is not None:
                check_shape(names, {key: count}, key)

    def tables(self) -> Tables:
        """The game as arrays."""
        prior = np.array(self.prior) / math.fsum(self.prior)
        return Tables(prior, np.array(self.receiver_payoff), np.array(self.sender_payoff))
