"""The bandit's parts, metrics and facts."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Any

from abm.arms import Arms
from abm.core.errors import InputError, placed
from abm.core.setup import Metric, Setup
from abm.core.streams import Streams
from abm.learners import Policy, require_fit
from abm.models.bandit.consumers import ConsumerRule, Obedient
from abm.models.bandit.incentives.audit import Audit
from abm.models.bandit.incentives.optimal_lp import check_least, least_regret_of
from abm.models.bandit.planners import Trial

METRICS = (
    Metric("regret", "Cumulative regret", least=0),
    Metric("reward", "Cumulative reward"),
    Metric("best_arm", "Share choosing a best arm", "binary"),
    Metric("followed", "Share of recommendations followed", "share"),
    Metric("worse_pulls", "Pulls of a worse arm", least=0),
)
SAVED = Metric("saved", "Reward saved over an even split")
_LOSSES = ("curve:regret", "curve:best_arm", "spread:regret", "paired:regret")


class Bandit(Setup, kind="bandit"):
    """A planner recommends one of several arms, and a consumer pulls one.

    With `optimum`, the report compares the regret with the least that any incentive-compatible
    planner can have.
    """

    arms: Arms
    planner: Policy
    consumer: ConsumerRule = field(default_factory=Obedient)
    audit: Audit | None = None
    optimum: bool | None = None

    world = ("arms",)
    played_by = "abm.models.bandit.model:BanditModel"

    def __post_init__(self) -> None:
        with placed("arms"):
            self.problem = self.arms.posed(self.rounds)
        has_one_best = not (self.problem.rotating or self.consumer.tastes)
        self.saves = self.arms.records_saving() and has_one_best
        with placed("consumer"):
            tastes = self.consumer.described(self.problem.arms)
        if self.consumer.tastes_known:
            self.problem = replace(self.problem, tastes=tastes)
        with placed("planner"):
            require_fit(self.planner, self.problem)
        with placed("consumer"):
            self.consumer.check(self)
        if self.audit:
            with placed("audit"):
                self.audit.check(self)
        self.least: dict[str, Any] = {}
        if self.optimum:
            try:
                check_least(self.problem, self.consumer)
            except InputError as error:
                raise InputError(error.message, "optimum") from None

    def prepare(self, streams: Streams) -> None:
        self.planner.prepare(self.problem, streams.role("planner"))
        self.consumer.prepare(self, streams.role("consumer"))
        if self.audit:
            self.audit.prepare(self, streams.role("audit"))
        if self.optimum:
            self.least = {"least": least_regret_of(self.problem)}

    def metrics(self) -> Sequence[Metric]:
        return [*METRICS, *[SAVED] * self.saves, *self.planner.metrics(), *self.consumer.metrics()]

    def sections(self) -> Sequence[str]:
        return [
            *(self.audit.sections() if self.audit else []),
            *(["incentives.optimum"] if self.optimum else []),
            "bandit.pooled",
            "bandit.designs",
            "bandit.savings",
            "bandit.arms",
            *([] if self._tests_equal_arms() else _LOSSES),
            *(["bandit.posteriors"] if self.problem.static and not self.problem.warm_start else []),
            *self.planner.sections(),
            *self.consumer.sections(),
        ]

    def _tests_equal_arms(self) -> bool:
        """Whether this is an A/A test, in which no choice loses anything."""
        if not isinstance(self.planner, Trial) or self.arms.records_saving():
            return False
        means = self.arms.facts().get("means")
        return means is not None and len(set(means)) == 1 and not self.problem.moving

    def facts(self) -> dict[str, Any]:
        names = "arms", "law", "low", "high", "sd", "priors", "rotating", "names", "warm_start"
        problem = {name: getattr(self.problem, name) for name in names}
        own = {"arms": self.arms.facts(), "problem": problem}
        own |= self.audit.facts() if self.audit else {}
        own |= {"extremes": self._extremes()}
        facts = {**own, **self.least, **self.planner.facts(), **self.consumer.facts()}
        is_exact = self.consumer.always_obeys() and not self.consumer.tastes  # as theory assumes
        return facts if is_exact else facts | {"theory": {}}

    def _extremes(self) -> dict[str, list[float]]:
        chancy = self.planner.stops_exploring() or not self.consumer.obeys
        return self.arms.extremes(self.problem) if chancy and not self.consumer.tastes else {}

    def notes(self) -> Sequence[str]:
        return [
            *self.arms.notes(),
            *self.arms.late_notes(self.rounds),
            *self.planner.notes(),
            *self.consumer.notes(),
        ]
