"""Sellers set prices round after round, and may learn to keep them high."""

from abm.models.oligopoly.setup import Oligopoly

__all__ = ["Oligopoly"]
