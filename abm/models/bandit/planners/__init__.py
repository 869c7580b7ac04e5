"""The bases of a new planner, and the planners that only the bandit can hold."""

from abm.learners import Arm, IndexPolicy, Policy, TallyPolicy
from abm.models.bandit.planners.ab import AbTest
from abm.models.bandit.planners.bayes_optimal import BayesOptimal
from abm.models.bandit.planners.fixed_sample import ExploreThenCommit
from abm.models.bandit.planners.sequential import SequentialTest
from abm.models.bandit.planners.trial import Trial

__all__ = [
    "AbTest",
    "Arm",
    "BayesOptimal",
    "ExploreThenCommit",
    "IndexPolicy",
    "Policy",
    "SequentialTest",
    "TallyPolicy",
    "Trial",
]
