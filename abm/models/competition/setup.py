"""The parts, metrics and facts of a market of platforms."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any

from abm.arms import Arms
from abm.core.errors import InputError, placed
from abm.core.setup import Metric, Setup, numbered, own_metrics
from abm.core.streams import Streams
from abm.facts.rivals import CompetitionFacts
from abm.models.competition.customers import CustomerRule, HardMax
from abm.models.competition.platforms import Firm

MOST_PLATFORMS = 100
SHARE = Metric("share", "Market share", "share")
REPUTATION = Metric("reputation", "Reputation")
WELFARE = (
    Metric("regret", "Customers' cumulative regret", least=0),
    Metric("reward", "Customers' cumulative reward"),
)


class Competition(Setup, kind="competition"):
    """Platforms learn from the customers who choose them, and customers choose by reputation."""

    arms: Arms
    platforms: list[Firm]
    customers: CustomerRule = field(default_factory=HardMax)

    world = ("arms",)
    played_by = "abm.models.competition.model:CompetitionModel"

    @classmethod
    def rivals(cls, table: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
        keys = ["platforms.0.planner", "platforms.1.planner"]
        return {"platforms": table.get("platforms", [{}, {}])}, keys

    def __post_init__(self) -> None:
        if not 2 <= len(self.platforms) <= MOST_PLATFORMS:
            fix = f"list from 2 to {MOST_PLATFORMS}, or for one alone use the model bandit"
            raise InputError(f"has {len(self.platforms)}; {fix}", "platforms")
        with placed("arms"):
            self.problem = self.arms.posed(self.rounds)
            self._check_arms()
        entries = [firm.enters for firm in self.platforms]
        if min(entries) > 1:
            cause = "no platform is open in round 1"
            raise InputError(f"{cause}; let one enter then", "platforms", 0, "enters")
        self.last_entry = max(entries)
        for number, firm in enumerate(self.platforms):
            with placed("platforms", number):
                firm.pose(self.problem, self.last_entry)

    def _check_arms(self) -> None:
        arms, problem = self.arms, self.problem
        if arms.warm_start:
            fix = "give each platform its own, which counts customers"
            raise InputError(f"is for a single planner; {fix}", "warm_start")
        keys = {
            "delay": "delay" if arms.longest_delay() else "batch",
            "availability": "arrivals" if arms.arrivals else "retirements",
            "contexts": "kind",
        }
        for feature in problem.features:
            cause = "rival platforms need arms that are always on offer and pay at once"
            raise InputError(f"{cause}, with no contexts; change this", keys[feature])

    def prepare(self, streams: Streams) -> None:
        for number, firm in enumerate(self.platforms):
            firm.prepare(streams.role(f"platform {number}"))

    def metrics(self) -> Sequence[Metric]:
        own = [[REPUTATION, *own_metrics(firm.planner)] for firm in self.platforms]
        shares = SHARE.for_each("platform", len(own))
        return [*shares, *WELFARE, *numbered("platform", own), *self.customers.metrics()]

    def sections(self) -> Sequence[str]:
        return [
            "payoffs",
            "competition.welfare",
            "competition.shares",
            "competition.final_shares",
            "curve:regret",
        ]

    def facts(self) -> CompetitionFacts:
        keys = self.rivals({})[1]
        return {
            "rivals": {"role": "platform", "keys": keys, "payoff": "share", "welfare": "regret"},
            "extremes": self.arms.extremes(self.problem) if self._can_settle() else {},
        }

    def _can_settle(self) -> bool:
        """Whether customers can be left with a worse arm, or a worse planner, for good."""
        first, *others = (firm.planner for firm in self.platforms)
        return first.stops_exploring() or any(x.describe() != first.describe() for x in others)

    def notes(self) -> Sequence[str]:
        return [*self.arms.notes(), *self.customers.notes()]
