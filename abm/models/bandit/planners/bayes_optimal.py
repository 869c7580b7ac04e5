"""The allocation between two Bernoulli arms that expects the most successes, by backward induction.

A state is (n, s, w) after t patients: n had arm 0, of whom s were successes, and arm 1 had w
successes. There are about T⁴ / 24 states, and each one's best move is stored in two bits.
"""

import functools
from typing import Any

import numpy as np

from abm.core.arrays import Array, Floats, Ints
from abm.core.compiled import kernel
from abm.core.errors import InputError
from abm.core.streams import Streams, uniform
from abm.facts import at_the_end
from abm.learners.declarations import still_declares
from abm.learners.posteriors import Beliefs
from abm.learners.problem import Problem
from abm.learners.tallies import BayesianPolicy

MOST_PATIENTS = 400
_EITHER = 2


@kernel
def _induct(chances: Floats, starts: Array, moves: Array) -> float:
    """Fill in `moves`, and return the value. ``chances[a, n, s]`` is a posterior mean."""
    rounds = len(starts) - 1
    room = starts[rounds, rounds + 1] - starts[rounds, 0]
    later, values, row = np.zeros(room), np.zeros(room), np.empty(rounds + 1, np.uint8)
    for t in range(rounds - 1, -1, -1):
        for n in range(t + 1):
            width, second = t - n + 1, chances[1, t - n]
            for s in range(n + 1):
                state, p = starts[t, n] + s * width, chances[0, n, s]
                failed = later[starts[t + 1, n + 1] - starts[t + 1, 0] + s * width :]
                cured = failed[width:]
                other = later[starts[t + 1, n] - starts[t + 1, 0] + s * (width + 1) :]
                out = values[state - starts[t, 0] :]
                for w in range(width):
                    zero = failed[w] + p * (1 + cured[w] - failed[w])
                    one = other[w] + second[w] * (1 + other[w + 1] - other[w])
                    out[w] = max(zero, one)
                    row[w] = _EITHER if abs(zero - one) <= 1e-13 * (zero + one) else one > zero
                for w in range(width):
                    moves[(state + w) >> 2] |= row[w] << 2 * ((state + w) & 3)
        later, values = values, later
    return float(later[0])


@functools.lru_cache(maxsize=1)
def _solve(rounds: int, posterior_means: bytes) -> tuple[float, Array, Array]:
    """The value, where each (t, n) starts among the states, and the moves.

    They are kept by the process, not by the policy, of which every batch makes a copy.
    """
    t, n = np.ogrid[: rounds + 1, : rounds + 2]
    sizes = (n + 1) * np.maximum(t - n + 1, 0)
    starts = np.cumsum(sizes).reshape(sizes.shape) - sizes
    moves = np.zeros(starts[rounds, 0] // 4 + 1, np.uint8)
    chances = np.frombuffer(posterior_means).reshape(2, rounds, rounds)
    return _induct(chances, starts, moves), starts, moves


class BayesOptimal(BayesianPolicy, kind="bayes_optimal"):
    """Allocate two Bernoulli arms so as to expect the most successes over the horizon, exactly.

    Without priors, both rates are uniform. The horizon may be at most 400 rounds.
    """

    handles = ()
    takes_warm_start = False

    def stops_exploring(self) -> bool:
        return True

    def check(self, problem: Problem) -> None:
        if problem.arms != 2 or problem.law != "bernoulli":
            raise InputError(f"{self.kind} needs two bernoulli arms; use thompson", "kind")
        if problem.rounds > MOST_PATIENTS:
            limit = f"{self.kind} is limited to {MOST_PATIENTS} rounds, not {problem.rounds:,}"
            raise InputError(f"{limit}; lower rounds, or use thompson", "kind")
        super().check(problem)

    def _solution(self, problem: Problem) -> tuple[float, Array, Array]:
        pulls, wins = np.indices((problem.rounds, problem.rounds), np.int32).reshape(2, -1)
        wins, chances = np.minimum(wins, pulls), np.empty((2, len(pulls)))
        beliefs = Beliefs(self.believed(problem), problem)
        beliefs.means(np.tile(pulls, (2, 1)), np.tile(wins.astype(float), (2, 1)), chances)
        return _solve(problem.rounds, np.nan_to_num(chances).tobytes())

    def prepare(self, problem: Problem, streams: Streams) -> None:
        self.expected = self._solution(problem)[0]
        true_priors = problem.priors and not self.priors and not problem.moving
        holds = true_priors and still_declares(type(self), "_solution")
        self.theory = at_the_end(problem.rounds, {"reward": self.expected} if holds else {})

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        _, self.starts, self.moves = self._solution(problem)

    @kernel
    def recommend(self, round: int) -> Ints:
        pulls, totals, choice = self.pulls, self.totals, self.choice
        for r in range(len(choice)):
            n, m = int(pulls[0, r]), int(pulls[1, r])
            state = self.starts[n + m, n] + int(totals[0, r]) * (m + 1) + int(totals[1, r])
            move = (self.moves[state >> 2] >> 2 * (state & 3)) & 3
            choice[r] = int(uniform(self.keys[r], round) < 0.5) if move == _EITHER else move
        return self.choice

    def facts(self) -> dict[str, Any]:
        return {"expected_successes": self.expected, "theory": self.theory}
