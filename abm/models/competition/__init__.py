"""Platforms learn from the customers who choose them, and customers choose by reputation."""

from abm.models.competition.setup import Competition

__all__ = ["Competition"]
