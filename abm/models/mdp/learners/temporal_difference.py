"""Q-learning (Watkins, 1989) and SARSA (Rummery and Niranjan, 1994), acting ε-greedily.

Both move Q(s, a) a share `rate` of the way to r + discount × (the next state's worth). A terminal
state is worth 0. Running out of steps is no ending, so the last step looks ahead like any other.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.arrays import Array, Bools, Floats, Ints, copy_into
from abm.core.choice import argmax
from abm.core.compiled import Variable, formula, kernel
from abm.core.fields import Probability, Real
from abm.core.streams import Streams, uniform
from abm.models.mdp.learners.base import LearnerRule
from abm.models.mdp.process import Problem


@formula
def _value(given: tuple[Floats, Array], action: int, i: int) -> float:
    q, rows = given
    return float(q[rows[i] + np.uint64(action)])


_greedy = argmax(_value)


class TemporalDifference(LearnerRule):
    """Keeps a table `q` of (state, replication, action), whose entries start at `initial`.

    Once a replication's episode has ended, it is no longer in `live` and costs no time.
    """

    rate: Annotated[Probability, Field(gt=0)] = 0.1
    discount: Probability = 0.99
    epsilon: Probability = 0.1
    decay: Probability = 1.0
    initial: Real = 0.0

    picks = Variable()
    alive = Variable()  # how much of `live` is in use
    exploring = Variable(float)  # this episode's ε

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.q = np.full((problem.states, len(streams), problem.actions), self.initial, float)
        self.flat, self.next, self.picked = self.q.ravel(), self.choice.copy(), self.choice.copy()
        self.live = np.zeros(len(streams), np.uint32)
        self.rows, self.live_keys = np.zeros((2, len(streams)), np.uint64)

    @kernel
    def begin_episode(self, round: int) -> None:
        """Bring every replication back, and lower ε."""
        self.exploring = self.epsilon * self.decay ** ((round - 1) // self.problem.horizon)
        self.alive = len(self.live)
        for r in range(len(self.live)):
            self.live[r] = r

    @kernel
    def pick(self, state: Ints, out: Ints) -> Ints:
        """The action with the highest Q, ties broken uniformly, or with chance ε any action."""
        self.picks += 1
        live, actions, picked = self.live[: self.alive], self.problem.actions, self.picked
        keys, position, stretch = self.live_keys, 2 * self.picks, actions / self.exploring
        for i, r in enumerate(live):
            self.rows[i], keys[i] = (state[r] * len(state) + r) * actions, self.keys[r]
        _greedy((self.flat, self.rows), actions, keys, position, picked[: len(live)])
        for i in range(len(live)):
            place, kept = uniform(keys[i], position + 1) * stretch, picked[i]
            picked[i] = np.int32(min(place, actions)) if place < actions else kept
        for i, r in enumerate(live):
            out[r] = picked[i]
        return out

    @formula
    def ahead(self, row: int, r: int) -> float:
        """What the next state is worth, given where its actions start in `flat`."""
        raise NotImplementedError

    @kernel
    def update(
        self, state: Ints, action: Ints, reward: Floats, following: Ints, ended: Bools
    ) -> None:
        """Learn from a move, and keep in `live` the replications whose episodes go on."""
        q, size, actions, going_on = self.flat, len(state), self.problem.actions, 0
        for r in self.live[: self.alive]:
            self.live[going_on] = r
            going_on += not ended[r]
            cell = np.uint64((state[r] * size + r) * actions + action[r])
            ahead = 0.0 if ended[r] else self.ahead((following[r] * size + r) * actions, r)
            q[cell] += self.rate * (reward[r] + self.discount * ahead - q[cell])
        self.alive = going_on


class QLearning(TemporalDifference, kind="q_learning"):
    """Learn towards the next state's best action. ε is multiplied by `decay` after each episode."""

    @formula
    def ahead(self, row: int, r: int) -> float:
        best = self.flat[np.uint64(row)]
        for action in range(1, self.problem.actions):
            best = max(best, self.flat[np.uint64(row + action)])
        return float(best)

    @kernel
    def act(self, round: int, step: int, state: Ints) -> Ints:
        if step == 0:
            self.begin_episode(round)
        return self.pick(state, self.choice)

    @kernel
    def observe(
        self, state: Ints, action: Ints, reward: Floats, following: Ints, ended: Bools
    ) -> None:
        self.update(state, action, reward, following, ended)


class Sarsa(TemporalDifference, kind="sarsa"):
    """Learn towards the action that is taken next, exploration included."""

    @formula
    def ahead(self, row: int, r: int) -> float:
        return float(self.flat[np.uint64(row + self.next[r])])

    @kernel
    def act(self, round: int, step: int, state: Ints) -> Ints:
        if step == 0:
            self.begin_episode(round)
            return self.pick(state, self.choice)
        copy_into(self.choice, self.next)
        return self.choice

    @kernel
    def observe(
        self, state: Ints, action: Ints, reward: Floats, following: Ints, ended: Bools
    ) -> None:
        self.pick(following, self.next)
        self.update(state, action, reward, following, ended)
