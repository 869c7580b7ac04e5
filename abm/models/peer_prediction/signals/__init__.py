"""Nature's side: the private signals that raters see."""

from abm.models.peer_prediction.signals.accuracies import Accuracies
from abm.models.peer_prediction.signals.base import Signals
from abm.models.peer_prediction.signals.joint import Joint
from abm.models.peer_prediction.signals.many import Joints
from abm.models.peer_prediction.signals.table import TableSignals

__all__ = ["Accuracies", "Joint", "Joints", "Signals", "TableSignals"]
