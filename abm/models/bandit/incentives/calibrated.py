"""Our own planner, which explores as much as obedience allows in each round."""

from collections.abc import Sequence
from typing import Annotated, Any, cast

import numpy as np
from pydantic import Field

from abm.core.arrays import Floats, Ints, Keys
from abm.core.compiled import kernel, lean_kernel
from abm.core.fields import Probability
from abm.core.streams import Streams, uniform
from abm.models.bandit.consumers import Obedient
from abm.models.bandit.incentives.base import Wrapper
from abm.models.bandit.incentives.ensemble import WORLDS, Worlds, check_size, imagine
from abm.models.bandit.incentives.theory.reach import rounding
from abm.models.bandit.problem import Problem

_CAUTION = 3  # standard errors of the ensemble's estimate that are never spent


@kernel
def _survey(means: Floats, exploit: Ints, proposal: Ints) -> tuple[Floats, Floats, Floats, Floats]:
    """Sums over the worlds of posterior gaps, as (recommended, alternative).

    They are the gain under pure exploitation, its squares, how following every proposal of each
    arm would change it, and how many proposals of each arm differ from exploitation.
    """
    arms = len(means)
    gains, squares = np.zeros((arms, arms)), np.zeros((arms, arms))
    changes, wanted = np.zeros((arms, arms, arms)), np.zeros(arms)
    for r in range(len(exploit)):
        best, other = np.uint32(exploit[r]), np.uint32(proposal[r])
        top = means[best, r]
        for a in range(arms):
            gap = top - means[a, r]
            gains[best, a] += gap
            squares[best, a] += gap * gap
        if best != other:
            wanted[other] += 1
            for a in range(arms):
                changes[other, best, a] -= top - means[a, r]
                changes[other, other, a] += means[other, r] - means[a, r]
    return gains, squares, changes, wanted


def most_followed(slack: Floats, changes: Floats, wanted: Floats) -> Floats:
    """The chances s that maximise wanted · s while slack + s · changes stays at least 0."""
    chances = (wanted > 0).astype(float)
    if (slack + changes.sum(axis=0) >= 0).all():
        return chances
    from scipy import optimize

    binding = slack + np.minimum(changes, 0).sum(axis=0) < 0  # no chances could break the rest
    size = abs(changes[:, binding]).max(axis=0)
    rows, room = (changes[:, binding] / size).T, slack[binding] / size
    found = optimize.milp(-wanted, constraints=(rows, -room, np.inf), bounds=(0, chances))
    return np.asarray(found.x.clip(0, 1))


@lean_kernel
def _follow(chances: Floats, proposal: Ints, keys: Keys, round: int, choice: Ints) -> None:
    for r in range(len(choice)):
        proposed, kept = proposal[r], choice[r]
        choice[r] = proposed if uniform(keys[r], round) < chances[np.uint32(proposed)] else kept


class Calibrated(Wrapper, kind="calibrated"):
    """Follow `inner`'s proposal of arm a with chance s(a), and otherwise exploit.

    In each round one linear programme, on an ensemble of `worlds` worlds, sets the chances to
    follow as many proposals as possible while every pair of a recommended arm and an alternative
    keeps a share `reserve` of the gain that exploitation gives it. The inner planner learns from
    every outcome.
    """

    worlds: Worlds = WORLDS
    reserve: Annotated[Probability, Field(gt=0)] = 0.1

    def check(self, problem: Problem) -> None:
        super().check(problem)
        check_size(problem, self, self.worlds)

    def prepare(self, problem: Problem, streams: Streams) -> None:
        super().prepare(problem, streams)
        self.inner.prepare(self.held, streams.role("inner"))
        self.chances, self.fitting = np.zeros((problem.rounds, problem.arms)), True
        model = imagine(self.held, problem, self, Obedient(), streams.over(range(self.worlds)))
        model.run_model()
        self.chances, self.fitting = cast(Calibrated, model.planner.policy).chances, False

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        self.inner.start(self.held, streams.role("inner"))
        self.always = (self.chances == 1).all(axis=1)
        self.rounding = rounding(self.held)

    def recommend(self, round: int) -> Ints:
        self.proposal = self.ask(round)
        if self.always[round - 1]:
            return self.proposal
        self.estimate()
        self.exploit(round)
        if self.fitting:
            self.chances[round - 1] = self._fit()
        _follow(self.chances[round - 1], self.proposal, self.coins, round, self.choice)
        return self.choice

    def _fit(self) -> Floats:
        gains, squares, changes, wanted = _survey(self.estimates, self.choice, self.proposal)
        changes[abs(changes) <= self.rounding * wanted[:, None, None]] = 0
        kept = np.maximum(self.reserve * gains, _CAUTION * np.sqrt(squares))
        return most_followed(np.maximum(gains - kept, 0), changes, wanted)

    def observe(self, arm: Ints, reward: Floats) -> None:
        super().observe(arm, reward)
        self.inform(self.proposal, arm, reward)

    def facts(self) -> dict[str, Any]:
        rounds = np.unique(np.geomspace(1, len(self.chances), 300).round().astype(int))
        return {"calibration": {"rounds": rounds, "chances": self.chances[rounds - 1].T}}

    def sections(self) -> Sequence[str]:
        return [*super().sections(), "incentives.calibration"]
