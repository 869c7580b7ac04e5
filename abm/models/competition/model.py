"""The market of platforms as a Mesa model."""

from collections.abc import Mapping

import numpy as np
from mesa.agent import AgentSet

from abm.core.arrays import Array
from abm.core.compiled import kernel
from abm.core.model import BatchModel, measure_each
from abm.core.streams import Streams
from abm.models.competition.agents import Customers, Nature, Platform
from abm.models.competition.setup import Competition


class CompetitionModel(BatchModel[Competition]):
    """In each round one customer picks a platform, which alone pulls an arm and learns."""

    def __init__(self, setup: Competition, streams: Streams) -> None:
        super().__init__(setup, streams := setup.arms.luck(streams))
        firms = self.setup.platforms
        self.nature, self.customers = Nature(self), Customers(self)
        platforms = [Platform(self, firm, number) for number, firm in enumerate(firms)]
        self.platforms = AgentSet(platforms, random=self.random)
        self.entries = np.array([firm.enters for firm in firms], np.int32)

    @kernel
    def play(self) -> None:
        self.nature.step()
        if self.round <= self.setup.last_entry:
            self.customers.admit(self.entries)
            for platform in self.platforms:
                platform.get_ready(self.setup.last_entry)
        self.customers.step()
        for platform in self.platforms:
            platform.step()

    def measure(self) -> Mapping[str, Array | float]:
        scores = {"regret": self.nature.regret, "reward": self.nature.earned}
        return {**scores, **measure_each(self.platforms), **self.customers.measure()}
