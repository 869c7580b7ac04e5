"""The bandit as a Mesa model."""

from collections.abc import Mapping

import numpy as np

from abm.core.arrays import Array
from abm.core.compiled import kernel
from abm.core.model import BatchModel
from abm.core.streams import Streams
from abm.models.bandit.agents import ChangingNature, Consumer, DelayedPlanner, Nature, Planner
from abm.models.bandit.planners.trial import Trial, verdict
from abm.models.bandit.setup import Bandit
from abm.models.bandit.tastes import TasteScore, Unscored
from abm.models.bandit.warm_start import free_pulls


class BanditModel(BatchModel[Bandit]):
    """In each round one consumer arrives, is recommended an arm, and pulls one."""

    def __init__(self, setup: Bandit, streams: Streams) -> None:
        super().__init__(setup, streams := setup.arms.luck(streams))
        setup = self.setup
        self.changing = bool(
            setup.problem.moving or setup.problem.rotating or setup.problem.dimension
        )
        self.nature = (ChangingNature if self.changing else Nature)(self, setup.arms, setup.problem)
        role = DelayedPlanner if setup.problem.lag else Planner
        self.planner = role(self, setup.planner, setup.problem)
        self.consumer = Consumer(self, setup.consumer, setup.problem, self.planner, self.nature)
        if setup.problem.dimension:
            self.planner.policy.context = setup.arms.context()
        self.varied = bool(setup.consumer.tastes)
        self.score = TasteScore(self.nature, setup.consumer) if self.varied else Unscored()
        rewards, means, luck = self.nature.rewards, self.nature.means, streams.role("warm start")
        for arm, reward in free_pulls(setup.problem.warm_start, rewards, means, luck):
            self.planner.policy.warm_up(arm, reward)

    @kernel
    def play(self) -> None:
        if self.changing:
            self.nature.step()
        if self.varied:
            self.consumer.arrive()
        self.planner.step()
        self.consumer.step()
        if self.varied:
            self.score.add()

    def measure(self) -> Mapping[str, Array | float]:
        return {
            "regret": self.nature.regret,
            "reward": self.nature.earned,
            "best_arm": self.nature.is_best(self.nature.arm),
            "followed": self.consumer.followed(),
            "worse_pulls": self.nature.worse,
            **self.score.measure(),
            **self._saving(),
            **self.planner.policy.measure(),
            **self.consumer.rule.measure(),
            **self._verdict(),
        }

    def _saving(self) -> Mapping[str, Array]:
        """An even split's regret, less the planner's."""
        if not self.setup.saves:
            return {}
        means = self.nature.means
        average = means.cumsum(axis=0)[-1] / len(means)  # a sum's order would depend on the batch
        saved = self.round * (self.nature.best - average) - self.nature.regret
        is_rounding = abs(saved) < 1e-9 * self.nature.regret  # as under an even split itself
        return {"saved": np.where(is_rounding, 0.0, saved)}

    def _verdict(self) -> Mapping[str, Array]:
        """A test's decision, judged by this round's means, which the test itself never sees."""
        if not isinstance(trial := self.planner.policy, Trial):
            return {}
        return verdict(trial, self.nature.means)

    def trace(self) -> Mapping[str, Array]:
        pulls, totals = self.nature.traced_pulls, self.nature.traced_totals
        means = self.nature.means[:, : self.traced] + 0 * pulls
        return {"pulls": pulls, "totals": totals, "means": means}
