"""The agent that pulls an arm."""

from typing import Any

from abm.core.compiled import kernel
from abm.core.model import BatchAgent, BatchModel
from abm.learners.problem import Problem
from abm.models.bandit.agents.nature import Nature
from abm.models.bandit.agents.planner import Planner
from abm.models.bandit.consumers import Conduct


class Consumer(BatchAgent):
    """The person whose turn it is: she hears a recommendation, pulls an arm and reports back."""

    def __init__(
        self,
        model: BatchModel[Any],
        conduct: Conduct,
        problem: Problem,
        planner: Planner,
        nature: Nature,
    ) -> None:
        super().__init__(model, "consumer")
        self.conduct, self.planner, self.nature = conduct, planner, nature
        self.recommended, self.arm = planner.recommended, nature.arm  # in the latest round
        conduct.start(problem, self.streams, getattr(planner.policy, "public", None))

    @kernel
    def step(self) -> None:
        arm = self.conduct.choose(self.model.round, self.recommended)
        self.planner.observe(arm, self.nature.pull(arm))
