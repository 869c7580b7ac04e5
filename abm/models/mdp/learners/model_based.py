"""Learners that count what they have seen, and plan anew before each episode.

Arrays go by `pair`, which is state × actions + action. Rewards are scaled to [0, 1], which changes
no plan, since all episodes are equally long.
"""

import math

import numpy as np

from abm.core.arrays import Array, Bools, Floats, Ints, Keys
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.streams import Streams, bits
from abm.models.mdp.learners.base import LearnerRule
from abm.models.mdp.process import Problem

MOST_COUNTS = 4_000_000  # states² × actions


@kernel
def induce(
    starts: Array,
    following: Array,
    chances: Floats,
    rewards: Floats,
    doubts: Floats | None,
    keys: Keys,
    episode: int,
    policy: Array,
) -> None:
    """Fill `policy`, as (step, state, replication), by backward induction. Ties go at random.

    Pair i leads to ``following[j]`` with ``chances[j]``, for j in ``starts[i]:starts[i + 1]``. With
    `doubts`, Q gains sqrt(doubt × the variance of the next value) + doubt × the most that is left
    to earn, and a state's value is cut to that most.
    """
    horizon, states, size = policy.shape
    actions = len(rewards) // states
    both, mean, square = np.zeros((2, states, size)), np.empty(size), np.empty(size)
    leaders, lots = np.zeros(size, np.int64), np.zeros(size, np.uint64)
    for step in range(horizon - 1, -1, -1):
        values, ahead, most = both[step % 2], both[1 - step % 2], float(horizon - step)
        for s in range(states):
            tops = values[s]
            for r in range(size):
                tops[r] = -np.inf
            for a in range(actions):
                pair = s * actions + a
                for r in range(size):
                    mean[r] = square[r] = 0.0
                for j in range(starts[pair], starts[pair + 1]):
                    t = following[j]
                    for r in range(size):
                        term = chances[j, r] * ahead[t, r]
                        if doubts is not None:
                            square[r] += term * ahead[t, r]
                        mean[r] += term
                if doubts is not None:
                    for r in range(size):
                        variance, doubt = max(square[r] - mean[r] * mean[r], 0.0), doubts[pair, r]
                        mean[r] += math.sqrt(doubt * variance) + doubt * most
                position = (episode * horizon + step) * len(rewards) + pair
                for r in range(size):
                    q = rewards[pair, r] + mean[r]
                    top, top_lot, leader = tops[r], lots[r], leaders[r]
                    lot = bits(keys[r], position)
                    wins = (q > top) | ((q == top) & (lot > top_lot))
                    tops[r] = max(q, top)
                    lots[r] = lot if wins else top_lot
                    leaders[r] = a if wins else leader
            for r in range(size):
                policy[step, s, r] = leaders[r]
                if doubts is not None:
                    tops[r] = min(tops[r], most)


class ModelBased(LearnerRule):
    """Keeps `counts` of (pair, next state, replication), and for each pair three `sums`.

    Those are its visits, its rewards and their squares. `seen` marks the counts that are above 0
    in some replication.
    """

    def check(self, problem: Problem) -> None:
        if (size := problem.states**2 * problem.actions) > MOST_COUNTS:
            limit = f"states² × actions is {size:,}, above the limit of {MOST_COUNTS:,}"
            raise InputError(f"{limit}; use q_learning or sarsa, or fewer states", "kind")

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        states, pairs, size = problem.states, problem.states * problem.actions, len(streams)
        self.counts = np.zeros((pairs, states, size), np.int32)
        self.seen, self.sums = np.zeros((pairs, states), bool), np.zeros((3, pairs, size))
        self.policy = np.zeros((problem.horizon, states, size), np.int16)
        self.low, self.scale = float(problem.low), 1 / ((problem.high - problem.low) or 1)

    @kernel
    def replan(self, episode: int) -> None:
        """Set `policy` for an episode, which counts from 1."""
        raise NotImplementedError

    @kernel
    def act(self, round: int, step: int, state: Ints) -> Ints:
        if step == 0:
            self.replan((round - 1) // self.problem.horizon + 1)
        return self.follow(step, state)

    @kernel
    def follow(self, step: int, state: Ints) -> Ints:
        """The actions that the plan has for these states."""
        for r in range(len(state)):
            self.choice[r] = self.policy[step, np.uint32(state[r]), r]
        return self.choice

    @kernel
    def observe(
        self, state: Ints, action: Ints, reward: Floats, following: Ints, ended: Bools
    ) -> None:
        for r in range(len(state)):
            pair = np.uint32(state[r] * self.problem.actions + action[r])
            t = np.uint32(following[r])
            paid = (reward[r] - self.low) * self.scale
            self.counts[pair, t, r] += 1
            self.seen[pair, t] = True
            self.sums[0, pair, r] += 1
            self.sums[1, pair, r] += paid
            self.sums[2, pair, r] += paid * paid
