"""Learning rules that belong to no model. A new one is a module and an export here."""

from abm.learners.base import Policy, require_fit
from abm.learners.borrowed import Mabwiser, River
from abm.learners.discounted import DiscountedThompson
from abm.learners.estimates import Arm
from abm.learners.exp3 import Exp3
from abm.learners.fixed import Fixed
from abm.learners.greedy import EpsilonGreedy, Greedy
from abm.learners.imed import Imed
from abm.learners.index import IndexPolicy
from abm.learners.kl_ucb import KlUcb
from abm.learners.linear import LinearThompson, LinUcb
from abm.learners.moss import Moss
from abm.learners.plain import PlainPolicy
from abm.learners.random import Random
from abm.learners.restarting import RestartingUcb
from abm.learners.sliding_window import SlidingWindowUcb
from abm.learners.tallies import TallyPolicy
from abm.learners.thompson import Thompson
from abm.learners.ucb1 import Ucb1

__all__ = [
    "Arm",
    "DiscountedThompson",
    "EpsilonGreedy",
    "Exp3",
    "Fixed",
    "Greedy",
    "Imed",
    "IndexPolicy",
    "KlUcb",
    "LinUcb",
    "LinearThompson",
    "Mabwiser",
    "Moss",
    "PlainPolicy",
    "Policy",
    "Random",
    "RestartingUcb",
    "River",
    "SlidingWindowUcb",
    "TallyPolicy",
    "Thompson",
    "Ucb1",
    "require_fit",
]
