"""RiverSwim (Strehl and Littman, 2008), with the numbers of Osband, Russo and Van Roy (2013)."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from abm.core.fields import Count
from abm.models.mdp.environments.base import Environment, Horizon
from abm.models.mdp.process import Process, check_size


class RiverSwim(Environment, kind="river_swim"):
    """A row of `states`: the near bank pays 0.005, and the far one, against the current, pays 1.

    Swimming left always works. Swimming right moves right, stays or drifts left with probabilities
    0.35, 0.6 and 0.05; it leaves the near bank with 0.6, and the far one with 0.4.
    """

    states: Annotated[Count, Field(ge=2)] = 6
    horizon: Horizon = 20

    def tabulate(self) -> tuple[Process, int]:
        check_size(self.states, 2, "states")
        last = self.states - 1
        outcomes = [(0, 0, 1.0, 0.005), (1, 0, 0.4, 0.0), (1, 1, 0.6, 0.0)]
        outcomes += [(2 * s, s - 1, 1.0, 0.0) for s in range(1, self.states)]
        for move, chance in (-1, 0.05), (0, 0.6), (1, 0.35):
            outcomes += [(2 * s + 1, s + move, chance, 0.0) for s in range(1, last)]
        outcomes += [(2 * last + 1, last - 1, 0.4, 1.0), (2 * last + 1, last, 0.6, 1.0)]
        return Process.of(np.arange(self.states) == 0, 2, np.transpose(outcomes)), self.horizon

    def facts(self) -> dict[str, Any]:
        return {"actions": ["left", "right"]}
