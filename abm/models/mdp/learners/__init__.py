"""The learners. A new one is a module and an export here."""

from abm.models.mdp.learners.base import LearnerRule
from abm.models.mdp.learners.baselines import Optimal, Random
from abm.models.mdp.learners.plain import PlainLearner
from abm.models.mdp.learners.posterior_sampling import PosteriorSampling
from abm.models.mdp.learners.temporal_difference import QLearning, Sarsa
from abm.models.mdp.learners.ucb_vi import UcbVi

__all__ = [
    "LearnerRule",
    "Optimal",
    "PlainLearner",
    "PosteriorSampling",
    "QLearning",
    "Random",
    "Sarsa",
    "UcbVi",
]
