"""The game that sender and receiver both know."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.errors import InputError
from abm.core.fields import Probability, Real, check_sums_to_one
from abm.core.parts import Part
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
        self.check_rows(self.receiver_payoff, "receiver_payoff")
        self.check_rows(self.sender_payoff, "sender_payoff")
        states, actions = len(self.prior), len(self.receiver_payoff[0])
        if (columns := len(self.sender_payoff[0])) != actions:
            fix = f"give an entry for each of the {actions} actions in receiver_payoff"
            raise InputError(f"has rows of length {columns}; {fix}", "sender_payoff")
        for key, count in ("states", states), ("actions", actions):
            if (names := getattr(self, key)) is not None and len(names) != count:
                raise InputError(f"give one name for each of the {count} {key}", key)

    def check_rows(self, table: list[list[float]], key: str) -> None:
        """Refuse a table that is not a rectangle with a row for each state."""
        if len(table) != len(self.prior):
            fix = f"give a row for each of the {len(self.prior)} states in the prior"
            raise InputError(f"has length {len(table)}; {fix}", key)
        for index, row in enumerate(table):
            if len(row) != len(table[0]):
                sizes = f"has length {len(row)}, and the first row {len(table[0])}"
                raise InputError(f"{sizes}; make the rows equally long", key, index)

    def tables(self) -> Tables:
        """The game as arrays."""
        prior = np.array(self.prior) / math.fsum(self.prior)
        return Tables(prior, np.array(self.receiver_payoff), np.array(self.sender_payoff))
