"""The shared Q-table, against a plain table that is searched at every step."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from abm.core.compiled import kernel
from abm.learners.q_learning import QTable


class Holder:
    def __init__(self, initial, rate):
        self.table = QTable(2, np.array(initial, float), rate)

    @kernel
    def learn(self, state: int, action: int, target: float) -> bool:
        return self.table.learn(1, state, action, target)

    @kernel
    def choose(self, epsilon: float, luck: float) -> int:
        return self.table.choose(1, 0, epsilon, luck)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 1), st.integers(0, 3), st.integers(-2, 2)), max_size=40),
    st.sampled_from([0.5, 1.0]),
    st.sampled_from([1, 4]),
)
def test_the_kept_greedy_actions_are_those_of_a_plain_table(steps, rate, actions):
    q = np.array([[0, 1, 1, 0], [0, 0, 0, 0]], float)[:, :actions].copy()
    holder, first = Holder(q, rate), q.copy()
    for state, action, target in steps:
        before, action = q[state].argmax(), action % actions
        q[state, action] += rate * (target - q[state, action])
        assert holder.learn(state, action, target) == (q[state].argmax() != before)
        assert holder.table.greedy[1].tolist() == q.argmax(axis=1).tolist()
        assert holder.table.leads[1, :, 0].tolist() == q.max(axis=1).tolist()
    assert holder.table.q.tolist() == [first.tolist(), q.tolist()]


def test_exploration_and_ties_are_uniform():
    lucks = (np.arange(400) + 0.5) / 400
    for row, epsilon, counts in (
        ([0, 3, 1, 3], 0.2, [20, 180, 20, 180]),
        ([0, 3, 1, 2], 0.2, [20, 340, 20, 20]),
        ([0, 3, 1, 2], 0.0, [0, 400, 0, 0]),
        ([3, 3, 3, 3], 0.0, [100] * 4),
        ([0, 3, 1, 3], 1.0, [100] * 4),
    ):
        holder = Holder([row], 0.1)
        chosen = [holder.choose(epsilon, luck) for luck in lucks]
        assert np.bincount(chosen, minlength=4).tolist() == counts
