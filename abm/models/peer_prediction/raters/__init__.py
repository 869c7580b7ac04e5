"""How raters choose their strategies. A new rule is a module and an export here."""

from abm.models.peer_prediction.raters.base import InformedRule, RaterRule
from abm.models.peer_prediction.raters.colluding import Colluding
from abm.models.peer_prediction.raters.exp3 import Exp3
from abm.models.peer_prediction.raters.fixed import Careful, Constant, Fixed, Noisy, Random
from abm.models.peer_prediction.raters.hedge import Hedge
from abm.models.peer_prediction.raters.leader import EpsilonGreedy, FollowTheLeader
from abm.models.peer_prediction.raters.perturbed_leader import PerturbedLeader
from abm.models.peer_prediction.raters.plain import PlainRater
from abm.models.peer_prediction.raters.replicator import Replicator

__all__ = [
    "Careful",
    "Colluding",
    "Constant",
    "EpsilonGreedy",
    "Exp3",
    "Fixed",
    "FollowTheLeader",
    "Hedge",
    "InformedRule",
    "Noisy",
    "PerturbedLeader",
    "PlainRater",
    "Random",
    "RaterRule",
    "Replicator",
]
