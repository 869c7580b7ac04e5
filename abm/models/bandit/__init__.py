"""A planner recommends one of several arms, and a consumer pulls one."""

from abm.models.bandit import incentives, plain
from abm.models.bandit.setup import Bandit

__all__ = [
    "Bandit",
    "incentives",
    "plain",
]
