"""Q-learning (Watkins, 1989) and SARSA (Rummery and Niranjan, 1994), acting ε-greedily.

Both move Q(s, a) a share `rate` of the way to r + discount × (the next state's worth). A terminal
state is worth 0. Running out of steps is no ending, so the last step looks ahead like any other.
Every Q starts at `initial`.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import Bools, Floats, Ints, copy_into
from abm.core.compiled import Variable, formula, kernel
from abm.core.fields import Probability, Real
from abm.core.streams import Streams
from abm.learners.q_learning import QTable
from abm.models.mdp.learners.base import LearnerRule
from abm.models.mdp.process import Problem


class QLearning(LearnerRule, kind="q_learning"):
    """Learn towards the next state's best action. ε is multiplied by `decay` after each episode."""

    rate: Annotated[Probability, Field(gt=0)] = 0.1
    discount: Probability = 0.99
    epsilon: Probability = 0.1
    decay: Probability = 1.0
    initial: Real = 0.0

    picks = Variable()
    alive = Variable()  # how much of `live` is in use; an episode that has ended costs no time
    exploring = Variable(float)  # this episode's ε

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        initial = np.full((problem.states, problem.actions), self.initial, float)
        self.table = QTable(len(streams), initial, self.rate)
        self.reward, self.weight = np.zeros((2, len(streams)))  # the latter is the next state's
        self.live = np.zeros(len(streams), np.int32)

    @kernel
    def begin_episode(self, round: int, state: Ints) -> None:
        """Bring every replication back, and lower ε."""
        self.exploring = self.epsilon * self.decay ** ((round - 1) // self.problem.horizon)
        self.alive = len(self.live)
        for r in range(len(self.live)):
            self.live[r] = r
        self.table.enter(self.live, state)

    @kernel
    def pick(self, out: Ints) -> Ints:
        """The action with the highest Q, ties broken uniformly, or with chance ε any action."""
        self.picks += 1
        self.table.choose(self.live[: self.alive], self.exploring, self.keys, self.picks, out)
        return out

    @formula
    def target(self, r: np.uint32, ahead: float) -> float:
        """What the move turned out to be worth, given the next state's highest Q."""
        return float(self.reward[r] + self.weight[r] * ahead)

    @kernel
    def act(self, round: int, step: int, state: Ints) -> Ints:
        if step == 0:
            self.begin_episode(round, state)
        return self.pick(self.choice)

    @kernel
    def observe(
        self, state: Ints, action: Ints, reward: Floats, following: Ints, ended: Bools
    ) -> None:
        self.update(action, reward, following, ended)

    @kernel
    def update(self, action: Ints, reward: Floats, following: Ints, ended: Bools) -> None:
        """Learn from a move, and keep in `live` the replications whose episodes go on."""
        live, going_on = self.live[: self.alive], np.uint64(0)
        for r in range(len(reward)):
            self.reward[r], self.weight[r] = reward[r], self.discount * (not ended[r])
        self.table.learn(self.picks, live, action, following, self.target)
        for i in range(len(live)):
            live[going_on] = kept = np.uint32(live[i])
            going_on += np.uint64(not ended[kept])
        self.alive = going_on


class Sarsa(QLearning, kind="sarsa"):
    """Learn towards the action that is taken next, exploration included."""

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.next = np.zeros_like(self.choice)

    @formula
    def target(self, r: np.uint32, ahead: float) -> float:
        return float(self.reward[r] + self.weight[r] * self.table.q_value(r, self.next[r]))

    @kernel
    def act(self, round: int, step: int, state: Ints) -> Ints:
        if step == 0:
            self.begin_episode(round, state)
            return self.pick(self.choice)
        copy_into(self.choice, self.next)
        return self.choice

    @kernel
    def observe(
        self, state: Ints, action: Ints, reward: Floats, following: Ints, ended: Bools
    ) -> None:
        self.table.enter(self.live[: self.alive], following)
        self.pick(self.next)
        self.table.enter(self.live[: self.alive], state)
        self.update(action, reward, following, ended)
