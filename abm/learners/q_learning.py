"""Tabular Q-learning (Watkins, 1989), for any holder that has states."""

from collections.abc import Callable

import numpy as np

from abm.core.arrays import LANES, FloatMatrix, Ints, Keys, prefetch, two_highest, zeros
from abm.core.compiled import formula
from abm.core.streams import uniform

Index = int | np.uint32
Target = Callable[[np.uint32, float], float]
_U = np.uint64  # an index of this type needs no check for a sign


@formula
def _either(condition: bool, this: float, other: float) -> float:
    """A choice between two floats that takes no branch, which would often be mispredicted."""
    one, two = np.float64(this).view(np.int64), np.float64(other).view(np.int64)
    return float(np.int64(one if condition else two).view(np.float64))


class QTable:
    """Each replication's values `q`, as (replication, state, action), which start at `initial`.

    Its methods are inlined into the holder's kernels, and act in the replications `who`. Each
    state's `greedy` action is kept, as its complement in a tie. `leads` has that action's value
    and a bound on the others', so they are searched only when the lead may have changed.
    `changed` has the last round in which some greedy action did.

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
        self.greedy = np.tile(np.where(second < top, best, ~best).astype(np.int32), replications)
        self.leads = np.tile(np.column_stack([top, second]).ravel(), replications)
        self.width = self.actions + (-self.actions % 8 if self.actions > 8 else 0)  # cache lines
        self.flat = zeros((len(self.greedy) * self.width + LANES,))
        self.q = self.flat[:-LANES].reshape(replications, self.states, -1)[..., : self.actions]
        self.q[:] = initial
        self.stretches = tuple(range(0, self.actions, LANES))  # a tuple's loop is unrolled
        self.changed, self.pending, self.best = np.zeros((3, replications), np.int32)
        self.rows, self.pending_rows = np.zeros((2, replications), np.uint64)

    def strategy(self, r: int) -> Ints:
        """The first of the best actions in each state."""
        own = self.greedy.reshape(-1, self.states)[r]
        return np.asarray(np.maximum(own, ~own))

    @formula
    def _row(self, r: Index, state: int) -> np.uint64:
        return _U(np.uint32(r) * _U(self.states) + np.uint32(state))

    @formula
    def _place(self, row: np.uint64, action: int) -> np.uint64:
        return _U(row * _U(self.width) + np.uint32(action))

    @formula
    def q_value(self, r: Index, action: int) -> float:
        """An action's Q in the state last entered, which for a target is the next state."""
        return float(self.flat[self._place(self.rows[r], action)])

    @formula
    def enter(self, who: Ints, state: Ints) -> None:
        """Move to the states in which `choose` and `learn` will act."""
        for i in range(len(who)):
            r = np.uint32(who[i])
            self.rows[r] = row = self._row(r, state[r])
            self.best[r] = self.greedy[row]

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
        first, top = self._place(row, 0), self.leads[row + row]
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
        q, leads, doubts = self.flat, self.leads, _U(0)
        for i in range(len(who)):  # a large table is far away, so ask for all its rows at once
            self.pending_rows[i] = after = self._row(who[i], following[np.uint32(who[i])])
            prefetch(leads, after + after)
            prefetch(self.greedy, after)
            prefetch(q, self._place(after, 0))
            prefetch(q, self._place(after, self.actions - 1))
        for i in range(len(who)):
            r = np.uint32(who[i])
            row, after, led = self.rows[r], self.pending_rows[i], self.best[r] == action[r]
            cell, lead = self._place(row, action[r]), row + row
            self.rows[r], self.best[r] = after, self.greedy[after]
            q[cell] = new = q[cell] + self.rate * (target(r, leads[after + after]) - q[cell])
            leads[lead] = top = _either(led, new, leads[lead])
            leads[lead + _U(1)] = bound = max(leads[lead + _U(1)], _either(led, -np.inf, new))
            self.pending[doubts], self.pending_rows[doubts] = r, row
            doubts += _U(bound >= top)
        for i in range(doubts):
            r = np.uint32(self.pending[i])
            self.changed[r] = max(self.changed[r], round * self._rank(self.pending_rows[i]))
            self.best[r] = self.greedy[self.rows[r]]

    @formula
    def _rank(self, row: np.uint64) -> bool:
        """Search a state's actions, and say whether the first of the best is now another."""
        best, top, second, before = 0, -np.inf, -np.inf, self.greedy[row]
        for low in self.stretches:
            count = min(self.actions - low, LANES)
            one, two, at = two_highest(self.flat, self._place(row, low), count)
            best = low + at if one > top else best
            second, top = max(second, two, min(top, one)), max(top, one)
        self.leads[row + row], self.leads[row + row + _U(1)] = top, second
        self.greedy[row] = best if second < top else ~best
        return bool(best != max(before, ~before))
