"""An online experiment against a control, played a day at a time."""

from abm.models.experiment.setup import Experiment

__all__ = ["Experiment"]
