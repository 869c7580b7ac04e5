"""Incentive Lab: learning algorithms among people who can refuse, lie, or learn too."""

from abm.api import check, load, rerun, run
from abm.auditing import audit
from abm.core.errors import InputError, RunError
from abm.evaluation import replay
from abm.planning import plan
from abm.scoring import score

__all__ = [
    "InputError",
    "RunError",
    "audit",
    "check",
    "load",
    "plan",
    "replay",
    "rerun",
    "run",
    "score",
]
