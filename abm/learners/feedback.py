"""Rewards as they reach a learner."""

from typing import NamedTuple

from abm.core.arrays import Floats, Ints


class Feedback(NamedTuple):
    """Rewards that arrive together, oldest first. A replication may have none, or many.

    Entry i says that replication `who[i]` pulled `arm[i]`, `age[i]` rounds ago, for `reward[i]`.
    """

    who: Ints
    arm: Ints
    reward: Floats
    age: Ints
