"""What every learner provides."""

import numpy as np

from abm.core.arrays import Bools, Floats, Ints
from abm.core.compiled import kernel
from abm.core.setup import Rule
from abm.core.streams import Streams
from abm.models.mdp.process import Problem


class LearnerRule(Rule, family="learner"):
    """A rule for acting, in many replications at once.

    It is told the `Problem` and its own observations, and has no path to anything else.
    """

    def check(self, problem: Problem) -> None:
        """Raise `InputError` if this rule cannot handle the problem."""

    def start(self, problem: Problem, streams: Streams) -> None:
        """Begin knowing nothing, in ``len(streams)`` replications."""
        self.problem, self.keys = problem, streams.keys()
        self.choice = np.zeros(len(streams), np.int32)

    @kernel
    def act(self, round: int, step: int, state: Ints) -> Ints:
        """An action for each replication. `step` is 0 at the start of each episode."""
        raise NotImplementedError

    @kernel
    def observe(
        self, state: Ints, action: Ints, reward: Floats, following: Ints, ended: Bools
    ) -> None:
        """Learn what an action paid, where it led, and whether that state is terminal."""
