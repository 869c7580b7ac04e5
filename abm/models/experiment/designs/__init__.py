"""The designs, a module for each."""

from abm.models.experiment.designs.base import Design
from abm.models.experiment.designs.fixed import Fixed
from abm.models.experiment.designs.group_sequential import GroupSequential
from abm.models.experiment.designs.sequential import Sequential
from abm.models.experiment.designs.thompson import Thompson

__all__ = ["Design", "Fixed", "GroupSequential", "Sequential", "Thompson"]
