"""Learners written in plain Python, for one replication."""

from abm.core.arrays import Array, Floats, Ints
from abm.core.plain import Lifted
from abm.core.streams import Streams
from abm.models.mdp.learners.base import LearnerRule
from abm.models.mdp.process import Problem


class PlainLearner(Lifted, LearnerRule, adapter=True):
    """Wraps a class with ``act(step, state)`` and ``observe(state, action, reward, next, ended)``.

    Its ``__init__`` may ask for `states`, `actions`, `horizon`, `rounds` and the whole `problem`.
    Between reaching a terminal state and the next episode, it is neither asked nor told anything.
    """

    methods = ("act", "observe")
    offered = ("states", "actions", "horizon", "rounds", "problem")

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        sizes = {name: getattr(problem, name) for name in self.offered[:-1]}
        self.populate(streams, problem=problem, **sizes)

    def act(self, round: int, step: int, state: Ints) -> Ints:
        if step == 0:
            self._over = [False] * len(state)
        each = zip(self.copies, state.tolist(), self._over, strict=True)
        moves = [0 if over else learner.act(step, here) for learner, here, over in each]
        return self.indices(moves, self.problem.actions, round, "act")

    def observe(
        self, state: Ints, action: Ints, reward: Floats, following: Ints, ended: Array
    ) -> None:
        columns = [column.tolist() for column in (state, action, reward, following, ended)]
        for learner, over, *seen in zip(self.copies, self._over, *columns, strict=True):
            if not over:
                learner.observe(*seen)
        self._over = ended.tolist()
