"""The decision process as a Mesa model."""

from collections.abc import Mapping

import numpy as np

from abm.core.arrays import Array, Ints, copy_checked, copy_into
from abm.core.compiled import kernel
from abm.core.model import BatchAgent, BatchModel
from abm.core.streams import Streams
from abm.models.mdp.setup import MOST_DETAILED, Mdp


class Environment(BatchAgent):
    """Knows the process, moves the `state`, and keeps the score."""

    def __init__(self, model: "MdpModel") -> None:
        super().__init__(model, "nature")
        self.setup, size = model.setup, len(self.streams)
        self.keys, self.start_keys = self.streams.grid(2)
        self.state, self.previous, self._pair, self._outcome = np.zeros((4, size), np.int32)
        self.reward, self.earned, self.regret = np.zeros((3, size))
        self.ended = np.zeros(size, bool)
        states = self.setup.process.states
        self.visits = np.zeros((states, model.traced * (states <= MOST_DETAILED)), np.int32)

    @kernel
    def step(self) -> None:
        """Begin an episode."""
        self.setup.starts.draw(None, self.start_keys, self.model.round, self.state)

    @kernel
    def move(self, action: Ints, step: int) -> None:
        """Set the `reward`, the next `state`, and whether the episode has `ended` there."""
        process, gaps, state = self.setup.process, self.setup.plan.gaps[step], self.state
        copy_into(self.previous, state)
        for r in range(len(action)):
            self._pair[r] = state[r] * process.actions + action[r]
        for r in range(self.visits.shape[1]):
            self.visits[state[r], r] += 1
        self.setup.outcomes.draw(self._pair, self.keys, self.model.round, self._outcome)
        for r in range(len(action)):
            self.regret[r] += gaps[np.uint32(state[r]), np.uint32(action[r])]
            drawn = np.uint32(self._outcome[r])
            target, paid = np.uint32(process.following[drawn]), process.reward[drawn]
            state[r], self.reward[r], self.ended[r] = target, paid, self.setup.terminal[target]
            self.earned[r] += paid


class Learner(BatchAgent):
    """Sees the state, acts, and learns from what happens."""

    def __init__(self, model: "MdpModel", environment: Environment) -> None:
        super().__init__(model, "learner")
        self.rule, self.environment = model.setup.learner, environment
        self.rule.start(model.setup.problem, self.streams)
        self.action = np.zeros(len(self.streams), np.int32)

    @kernel
    def step(self) -> None:
        round, place, action = self.model.round, self.environment, self.action
        step = (round - 1) % self.model.setup.problem.horizon
        copy_checked(action, self.rule.act(round, step, place.state), self.rule.problem.actions)
        place.move(action, step)
        self.rule.observe(place.previous, action, place.reward, place.state, place.ended)


class MdpModel(BatchModel[Mdp]):
    """A round is one step. Regret sums V* - Q* over the steps taken, free of the rewards' noise."""

    def __init__(self, setup: Mdp, streams: Streams) -> None:
        super().__init__(setup, streams)
        self.environment = Environment(self)
        self.learner = Learner(self, self.environment)

    @kernel
    def play(self) -> None:
        if (self.round - 1) % self.setup.problem.horizon == 0:
            self.environment.step()
        self.learner.step()

    def measure(self) -> Mapping[str, Array | float]:
        scores = {"regret": self.environment.regret, "reward": self.environment.earned}
        return {**scores, **self.learner.rule.measure()}

    def trace(self) -> Mapping[str, Array]:
        visits = self.environment.visits
        return {"visits": visits} if visits.size else {}
