"""The arms of an experiment. The first is the control."""

from abm.models.experiment.arms.base import Arms
from abm.models.experiment.arms.parametric import Conversion, Revenue
from abm.models.experiment.arms.table import Table

__all__ = ["Arms", "Conversion", "Revenue", "Table"]
