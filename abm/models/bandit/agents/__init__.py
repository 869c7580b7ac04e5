"""The bandit's Mesa agents. They hold state and pass messages; the rules are in their parts."""

from abm.models.bandit.agents.consumer import Consumer
from abm.models.bandit.agents.nature import ChangingNature, Nature
from abm.models.bandit.agents.planner import DelayedPlanner, Planner

__all__ = ["ChangingNature", "Consumer", "DelayedPlanner", "Nature", "Planner"]
