"""Tabular Q-learning (Watkins, 1989), for any holder that has states."""

from collections.abc import Callable

import numpy as np

from abm.core.arrays import FloatMatrix, Ints, Keys
from abm.core.compiled import formula
from abm.core.streams import uniform

Index = int | np.uint32
Target = Callable[[np.uint32, float], float]
_U = np.uint64  # an index of this type needs no check for a sign
_BOUND, _GREEDY, _Q = _U(1), _U(2), _U(3)  # places in a state's row, after the highest value


@formula
def _either(condition: bool, this: float, other: float) -> float:
    """A choice between two floats that takes no branch, which would often be mispredicted."""
    one, two = np.float64(this).view(np.int64), np.float64(other).view(np.int64)
    return float(np.int64(one if condition else two).view(np.float64))


class QTable:
    """Each replication's values `q`, as (replication, state, action), which start at `initial`.

    Its methods are inlined into the holder's kernels, and act in the replications `who`. Each
    state's greedy action and its value are kept, with a bound on the other actions' values, so a
    state's actions are searched only when the lead may have changed. `changed` has the last round
    in which some greedy action did.

    >>> from abm.core.compiled import kernel
    >>> class Walker:
    ...     table, here = QTable(1, initial=np.zeros((1, 3)), rate=0.5), np.zeros(1, np.int32)
    ...     @formula
    ...     def target(self, r, ahead):
    ...         return 1 + 0.9 * ahead
    ...     @kernel
    ...     def go(self, round: int, action: Ints) -> None:
    ...         self.table.enter(self.here, self.here)
    ...         self.table.learn(round, self.here, action, self.here, self.target)
    >>> Walker().go(1, [2])
    >>> Walker.table.q.tolist(), Walker.table.strategy(0).tolist()
    ([[[0.0, 0.0, 0.5]]], [2])
    """

    def __init__(self, replications: int, initial: FloatMatrix, rate: float) -> None:
        self.rate, (self.states, self.actions) = float(rate), initial.shape
        ordered = np.sort(np.column_stack([np.full(self.states, -np.inf), initial]))
        top, second, best = ordered[:, -1], ordered[:, -2], initial.argmax(axis=1)
        rows = np.column_stack([top, second, np.where(second < top, best, ~best), initial])
        self.flat, self.width = np.tile(rows.ravel(), replications), rows.shape[1]
        self.cells = self.flat.reshape(replications, *rows.shape)
        self.q = self.cells[..., _Q:]
        self.changed, self.pending, self.best = np.zeros((3, replications), np.int32)
        self.rows, self.pending_rows = np.zeros((2, replications), np.uint64)

    def strategy(self, r: int) -> Ints:
        """The first of the best actions in each state. Its row has the complement in a tie."""
        own = self.cells[r, :, _GREEDY].astype(np.int32)
        return np.asarray(np.maximum(own, ~own))

    @formula
    def row(self, r: Index, state: int) -> np.uint64:
        """Where a state's row begins."""
        return _U(np.uint32(r) * _U(self.states * self.width) + np.uint32(state) * _U(self.width))

    @formula
    def q_value(self, r: Index, action: int) -> float:
        """An action's Q in the state last entered, which for a target is the next state."""
        return float(self.flat[self.rows[r] + _Q + np.uint32(action)])

    @formula
    def enter(self, who: Ints, state: Ints) -> None:
        """Move to the states in which `choose` and `learn` will act."""
        for i in range(len(who)):
            r = np.uint32(who[i])
            self.rows[r] = row = self.row(r, state[r])
            self.best[r] = self.flat[row + _GREEDY]

    @formula
    def choose(self, who: Ints, epsilon: float, keys: Keys, position: int, out: Ints) -> None:
        """With chance `epsilon` take any action, and otherwise any of the best.

        The replications that are not in `who` get some action too, so that the draws vectorise.
        """
        actions, stretch, signs = np.int32(self.actions), self.actions / epsilon, np.int32(0)
        for i in range(len(out)):
            drawn, best = np.int32(min(uniform(keys[i], position) * stretch, actions)), self.best[i]
            out[i], signs = drawn if drawn < actions else best, np.int32(signs | best)
        tied, rest = _U(0), 1 / (1 - epsilon)
        for i in range(len(who) if signs < 0 else 0):
            self.pending[tied] = r = np.uint32(who[i])
            tied += _U(out[r] < 0)
        for i in range(tied):
            r = np.uint32(self.pending[i])
            luck = (uniform(keys[r], position) - epsilon) * rest
            out[r] = self._one_of_the_best(self.rows[r], max(luck, 0.0))
        for i in range(len(out) if signs < 0 else 0):
            out[i] = max(out[i], 0)

    @formula
    def _one_of_the_best(self, row: np.uint64, luck: float) -> int:
        first, top = row + _Q, self.flat[row]
        ties = chosen = 0
        for action in range(_U(self.actions)):
            ties += int(self.flat[first + action] == top)
        passed = min(int(luck * ties), ties - 1)
        for action in range(_U(self.actions - 1)):
            passed -= int(self.flat[first + action] == top)
            chosen += int(passed >= 0)
        return chosen

    @formula
    def learn(self, round: int, who: Ints, action: Ints, following: Ints, target: Target) -> None:
        """Move Q(state, action) a share `rate` of the way to its target, and enter the next state.

        ``target(r, ahead)`` is the holder's formula, and is given the next state's highest Q. For
        Q-learning it is reward + discount × ahead.
        """
        q, doubts = self.flat, _U(0)
        for i in range(len(who)):
            r = np.uint32(who[i])
            row, after, led = self.rows[r], self.row(r, following[r]), self.best[r] == action[r]
            cell = row + _Q + np.uint32(action[r])
            self.rows[r], self.best[r] = after, q[after + _GREEDY]
            q[cell] = new = q[cell] + self.rate * (target(r, q[after]) - q[cell])
            q[row] = top = _either(led, new, q[row])
            q[row + _BOUND] = bound = max(q[row + _BOUND], _either(led, -np.inf, new))
            self.pending[doubts], self.pending_rows[doubts] = r, row
            doubts += _U(bound >= top)
        for i in range(doubts):
            r = np.uint32(self.pending[i])
            self.changed[r] = max(self.changed[r], round * self._rank(self.pending_rows[i]))
            self.best[r] = q[self.rows[r] + _GREEDY]

    @formula
    def _rank(self, row: np.uint64) -> bool:
        """Search a state's actions, and say whether the first of the best is now another."""
        first, before = row + _Q, int(self.flat[row + _GREEDY])
        best, top, second = 0, self.flat[first], -np.inf
        for action in range(1, self.actions):
            value = self.flat[first + _U(action)]
            best = action if value > top else best
            second, top = max(second, min(top, value)), max(top, value)
        self.flat[row], self.flat[row + _BOUND] = top, second
        self.flat[row + _GREEDY] = best if second < top else ~best
        return bool(best != max(before, ~before))
