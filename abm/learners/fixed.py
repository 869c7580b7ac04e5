"""A split of the traffic that never changes."""

import math

import numpy as np

from abm.core.arrays import Floats, Ints
from abm.core.compiled import kernel
from abm.core.errors import InputError, placed
from abm.core.fields import Probability, check_sums_to_one
from abm.core.streams import Streams, uniform
from abm.learners.base import Policy
from abm.learners.problem import ArmName, Problem


class Fixed(Policy, kind="fixed"):
    """Always recommend one `arm`, or draw from `shares`, which gives arms their probabilities."""

    arm: ArmName | None = None
    shares: dict[ArmName, Probability] | None = None

    handles = ("delay", "idle rounds", "ignoring contexts")

    def __post_init__(self) -> None:
        if self.arm is not None and self.shares is not None:
            raise InputError("give either arm or shares")
        if self.shares is not None:
            check_sums_to_one(math.fsum(self.shares.values()), "shares")

    def chances(self, problem: Problem) -> Floats:
        """Each arm's chance of being recommended. By default the first arm has it all."""
        chances = np.zeros(problem.arms)
        if self.arm is None and self.shares is None:
            chances[0] = 1
        with placed("shares" if self.shares else "arm"):
            for arm, share in (self.shares or ({} if self.arm is None else {self.arm: 1})).items():
                chances[problem.number_of(arm)] += share
        return chances / math.fsum(chances)

    def check(self, problem: Problem) -> None:
        self.chances(problem)

    def start(self, problem: Problem, streams: Streams) -> None:
        super().start(problem, streams)
        chances = self.chances(problem)
        self.used = np.flatnonzero(chances).astype(np.int32)
        self.edges = np.cumsum(chances[self.used])[:-1]
        self.choice[:] = self.used[0]

    @kernel
    def recommend(self, round: int) -> Ints:
        for r in range(len(self.choice) if len(self.edges) else 0):
            self.choice[r] = self.used[np.searchsorted(self.edges, uniform(self.keys[r], round))]
        return self.choice

    def choice_probabilities(self, pulls: Floats, totals: Floats, round: int) -> Floats:
        return self.chances(self.problem)[:, None].repeat(pulls.shape[1], axis=1)
