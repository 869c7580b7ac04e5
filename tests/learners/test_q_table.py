"""The shared Q-table, against a plain table that is searched at every step."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from abm.core.arrays import Ints, Keys
from abm.core.compiled import formula, kernel
from abm.core.streams import Streams
from abm.learners.q_learning import QTable
from tests.support import assert_mean

ACTIONS = st.sampled_from([0, 1, 2, 3, 15, 16, 31, 32])  # at the ends of the stretches searched


class Holder:
    def __init__(self, replications, initial, rate):
        self.table = QTable(replications, np.array(initial, float), rate)
        self.reward = np.zeros(replications)

    @formula
    def target(self, r, ahead):
        return self.reward[r] + 0.5 * ahead

    @kernel
    def learn(self, round: int, who: Ints, action: Ints, following: Ints) -> None:
        self.table.learn(round, who, action, following, self.target)

    @kernel
    def choose(self, who: Ints, state: Ints, epsilon: float, keys: Keys, out: Ints) -> None:
        self.table.enter(who, state)
        self.table.choose(who, epsilon, keys, 1, out)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 1), ACTIONS, st.integers(-2, 2)), max_size=40),
    st.sampled_from([0.5, 1.0]),
    st.sampled_from([1, 4, 16, 17, 33]),
)
def test_the_kept_greedy_actions_are_those_of_a_plain_table(steps, rate, actions):
    q = np.zeros((2, actions))
    q[0, 1:3] = q[0, 16:17] = 1
    holder, first, changed, state = Holder(2, q, rate), q.copy(), 0, 0
    holder.table.enter([1], [0, state])
    for round, (following, action, reward) in enumerate(steps, 1):
        before, action = q[state].argmax(), action % actions
        q[state, action] += rate * (reward + 0.5 * q[following].max() - q[state, action])
        changed = changed if q[state].argmax() == before else round
        holder.reward[1], state = reward, following
        holder.learn(round, [1], [0, action], [0, following])
        assert holder.table.changed.tolist() == [0, changed]
        assert holder.table.strategy(1).tolist() == q.argmax(axis=1).tolist()
    assert holder.table.q.tolist() == [first.tolist(), q.tolist()]


def test_exploration_and_ties_are_uniform():
    size = 20_000
    keys, out = Streams(1, range(size)).keys(), np.zeros(size, np.int32)
    for row, epsilon, chances in (
        ([0, 3, 1, 3], 0.2, [0.05, 0.45, 0.05, 0.45]),
        ([0, 3, 1, 2], 0.2, [0.05, 0.85, 0.05, 0.05]),
        ([0, 3, 1, 2], 0.0, [0, 1, 0, 0]),
        ([3, 3, 3, 3], 0.0, [0.25] * 4),
        ([0, 3, 1, 3], 1.0, [0.25] * 4),
    ):
        Holder(size, [row], 0.1).choose(np.arange(size), 0 * out, epsilon, keys, out)
        for action, chance in enumerate(chances):
            assert_mean(out == action, chance)
