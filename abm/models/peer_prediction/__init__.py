"""Raters see correlated signals, are paid by comparing their reports, and learn what pays."""

from abm.models.peer_prediction.setup import PeerPrediction

__all__ = ["PeerPrediction"]
