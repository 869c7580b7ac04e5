"""Tabular Q-learning (Watkins, 1989), for any holder that has states."""

import numpy as np

from abm.core.arrays import FloatMatrix, Floats
from abm.core.compiled import formula, kernel


@kernel
def _rank(q: Floats) -> tuple[int, float, float]:
    """The first of the best actions, its value, and the highest value among the others."""
    best, top, second = 0, q[0], -np.inf
    for action in range(1, len(q)):
        value = q[action]
        second = max(second, min(top, value))
        best = action if value > top else best
        top = max(top, value)
    return best, top, second


@kernel
def _one_of_the_best(q: Floats, top: float, luck: float) -> int:
    ties = chosen = 0
    for value in q:
        ties += int(value == top)
    passed = min(int(luck * ties), ties - 1)
    for action in range(len(q) - 1):
        passed -= int(q[action] == top)
        chosen += int(passed >= 0)
    return chosen


class QTable:
    """Each replication's values `q`, as (replication, state, action), which start at `initial`.

    Its formulas take one replication r, and are inlined into the holder's loop. Each state's
    `greedy` action and its value are kept, with a bound on the other actions' values, so a state's
    actions are searched only when the lead may have changed.

    >>> class Walker:
    ...     table = QTable(1, initial=np.zeros((2, 3)), rate=0.5)
    ...     @kernel
    ...     def go(self, action: int, reward: float) -> bool:
    ...         return self.table.learn(0, 0, action, reward + 0.9 * self.table.value(0, 1))
    >>> Walker().go(2, 1.0), Walker.table.q[0, 0].tolist(), int(Walker.table.greedy[0, 0])
    (True, [0.0, 0.0, 0.5], 2)
    """

    def __init__(self, replications: int, initial: FloatMatrix, rate: float) -> None:
        self.rate, self.q = float(rate), np.empty((replications, *initial.shape))
        self.q[:] = initial
        self.greedy = np.empty(self.q.shape[:2], np.int32)
        self.greedy[:] = initial.argmax(axis=1)
        self.leads = np.empty((*self.greedy.shape, 2))  # the greedy action's value, and the bound
        ordered = np.sort(np.column_stack([np.full(len(initial), -np.inf), initial]))
        self.leads[:] = ordered[:, :-3:-1]

    @formula
    def value(self, r: int, state: int) -> float:
        """The highest Q in a state."""
        return float(self.leads[np.uint32(r), np.uint32(state), 0])

    @formula
    def q_value(self, r: int, state: int, action: int) -> float:
        """One action's Q."""
        return float(self.q[np.uint32(r), np.uint32(state), np.uint32(action)])

    @formula
    def choose(self, r: int, state: int, epsilon: float, luck: float) -> int:
        """With chance `epsilon` any action, else any of the best. `luck` is a uniform draw."""
        who, here, actions = np.uint32(r), np.uint32(state), self.q.shape[2]
        top, best = self.leads[who, here, 0], np.int64(self.greedy[who, here])
        if self.leads[who, here, 1] >= top and luck >= epsilon:
            return _one_of_the_best(self.q[who, here], top, (luck - epsilon) / (1 - epsilon))
        drawn = np.int64(min(luck * (actions / epsilon), actions - 1.0))
        return drawn if luck < epsilon else best  # type: ignore[return-value]

    @formula
    def learn(self, r: int, state: int, action: int, target: float) -> bool:
        """Move Q(state, action) a share `rate` of the way to `target`, which for Q-learning is
        reward + discount × value(next state). Say whether the greedy action changed."""
        who, here, taken = np.uint32(r), np.uint32(state), np.uint32(action)
        q, leads, greedy = self.q, self.leads, self.greedy[who, here]
        q[who, here, taken] = new = q[who, here, taken] + self.rate * (target - q[who, here, taken])
        side = np.uint32(greedy != action)  # an index, since a branch here would be mispredicted
        leads[who, here, side] = max(new, leads[who, here, 1] if side else new)
        if leads[who, here, 1] < leads[who, here, 0]:
            return False
        best, leads[who, here, 0], leads[who, here, 1] = _rank(q[who, here])
        self.greedy[who, here] = best
        return bool(best != greedy)
