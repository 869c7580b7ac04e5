"""Rules for setting a price. A new one is a module and an export here."""

from abm.models.oligopoly.sellers.bandit import BanditSeller
from abm.models.oligopoly.sellers.base import Seat, SellerRule, Stall, Strategist
from abm.models.oligopoly.sellers.fixed import Constant, FixedRule, Match, Undercut
from abm.models.oligopoly.sellers.plain import PlainSeller
from abm.models.oligopoly.sellers.q_learning import QLearning

__all__ = [
    "BanditSeller",
    "Constant",
    "FixedRule",
    "Match",
    "PlainSeller",
    "QLearning",
    "Seat",
    "SellerRule",
    "Stall",
    "Strategist",
    "Undercut",
]
