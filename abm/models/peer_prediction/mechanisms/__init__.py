"""The rules of payment. A new one is a module and an export here."""

from abm.models.peer_prediction.mechanisms.base import Mechanism
from abm.models.peer_prediction.mechanisms.correlated_agreement import CorrelatedAgreement
from abm.models.peer_prediction.mechanisms.dmi import Dmi
from abm.models.peer_prediction.mechanisms.output_agreement import OutputAgreement
from abm.models.peer_prediction.mechanisms.peer_truth_serum import PeerTruthSerum
from abm.models.peer_prediction.mechanisms.plain import PlainMechanism
from abm.models.peer_prediction.mechanisms.spot_check import SpotCheck

__all__ = [
    "CorrelatedAgreement",
    "Dmi",
    "Mechanism",
    "OutputAgreement",
    "PeerTruthSerum",
    "PlainMechanism",
    "SpotCheck",
]
