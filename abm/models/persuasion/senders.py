"""The schemes that a sender can commit to."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats
from abm.core.errors import InputError
from abm.core.fields import Probability, check_sums_to_one
from abm.core.parts import Part
from abm.core.shapes import check_shape
from abm.models.persuasion.game import MOST_STATES, Game
from abm.models.persuasion.optimal import optimal_scheme

MOST_COEFFICIENTS = 1_000_000  # in the linear programme


class Disclosure(Part, family="sender", default="optimal"):
    """How the sender turns the state into a signal. The receiver knows it."""

    def check(self, game: Game) -> None:
        """Raise `InputError` if this does not fit the game."""

    def chances(self, game: Game) -> Floats:
        """The chance of each signal, as (state, signal)."""
        raise NotImplementedError


class Optimal(Disclosure, kind="optimal"):
    """The scheme that pays the sender most. Signal a recommends action a, and is obeyed."""

    def check(self, game: Game) -> None:
        size = len(game.prior) * len(game.receiver_payoff[0]) ** 2
        if size > MOST_COEFFICIENTS:
            limit = f"states × actions² is {size:,}, above the limit of {MOST_COEFFICIENTS:,}"
            raise InputError(f"{limit}; merge some, or give a fixed scheme", "kind")

    def chances(self, game: Game) -> Floats:
        return optimal_scheme(game.tables())


class FullDisclosure(Disclosure, kind="full_disclosure"):
    """Tell the state."""

    def chances(self, game: Game) -> Floats:
        return np.eye(len(game.prior))


class NoDisclosure(Disclosure, kind="no_disclosure"):
    """Say the same in every state."""

    def chances(self, game: Game) -> Floats:
        return np.ones((len(game.prior), 1))


class Fixed(Disclosure, kind="fixed"):
    """A given `scheme`, with a row for each state and a column for each signal."""

    scheme: list[Annotated[list[Probability], Field(max_length=MOST_STATES)]]

    def check(self, game: Game) -> None:
        signals = len(self.scheme[0]) if self.scheme else 0
        check_shape(self.scheme, {"states": len(game.prior), "signals": signals}, "scheme")
        for state, row in enumerate(self.scheme):
            check_sums_to_one(math.fsum(row), "scheme", state)

    def chances(self, game: Game) -> Floats:
        return np.array([np.array(row) / math.fsum(row) for row in self.scheme])
