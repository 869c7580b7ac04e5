"""The experiment's parts, metrics and facts."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field

from abm.core.errors import InputError, placed
from abm.core.fields import Count, Natural, listed
from abm.core.setup import Metric, Setup
from abm.core.streams import Streams
from abm.core.words import counted, percent
from abm.facts.experiment import ExperimentFacts
from abm.models.experiment.arms import Arms
from abm.models.experiment.designs import Design
from abm.models.experiment.draws.orders import tabulate
from abm.models.experiment.problem import Calendar, Problem

MOST_DAYS = 10_000
MOST_TRAFFIC = 10**10
Traffic = Annotated[
    list[Annotated[Natural, Field(le=MOST_TRAFFIC)]],
    Field(max_length=MOST_DAYS),
    BeforeValidator(listed, json_schema_input_type=int | list[int]),
]

METRICS = (
    Metric("shipped", "Share that have shipped a variant", "binary"),
    Metric("false_winner", "Share that have shipped a false winner", "binary"),
    Metric("best_shipped", "Share that have settled on a best arm", "binary"),
    Metric("decided_round", "Day of the decision, where there is one", least=0),
    Metric("regret", "Cumulative regret", least=0),
    Metric("test_regret", "Regret during the test", least=0),
    Metric("shipping_regret", "Regret after the decision, over its lifetime", least=0),
    Metric("lift", "Reported lift of the leading variant"),
    Metric("lift_error", "Reported lift less the true one"),
    Metric("lift_covered", "Share whose interval covers the lift", "binary"),
    Metric("lift_margin", "Half the interval's width, where it is finite", least=0),
    Metric("naive_error", "Naive lift less the true one"),
    Metric("naive_covered", "Share whose naive interval covers the lift", "binary"),
)


class Experiment(Setup, kind="experiment"):
    """An online experiment in which a round is a day, and arm 0 is the control.

    `traffic` is the visitors a day, or a list that repeats. Once the design has decided, they all
    get the arm that it ships, until `lifetime` days after the last round.
    """

    rounds: Annotated[Count, Field(le=MOST_DAYS)]
    traffic: Traffic
    arms: Arms
    design: Design
    lifetime: Annotated[Natural, Field(le=100_000)] = 365

    world = ("arms", "traffic", "lifetime")
    played_by = "abm.models.experiment.model:ExperimentModel"

    def __post_init__(self) -> None:
        arms = self.arms
        if not any(self.traffic[: self.rounds]):
            raise InputError("brings no visitor during the test; raise it", "traffic")
        calendar = Calendar(self.traffic, arms.weekly or [1], arms.arrivals())
        if (highest := calendar.peak * max(arm.rate for arm in arms.outcomes)) > 1 + 1e-12:
            cause = f"takes a rate to {percent(highest)} on the best day"
            raise InputError(f"{cause}; make the days more alike", "arms", "weekly")
        if not calendar.information(self.rounds):
            cause = f"lets no order arrive within {counted(self.rounds, 'day')}"
            raise InputError(f"{cause}; give the test more days", "arms", "delay")
        count, baseline = len(arms.outcomes), arms.outcomes[0]
        self.problem = Problem(count, self.rounds, calendar, baseline, arms.correlation)
        with placed("design"):
            self.design.fit(self.problem)

    def prepare(self, streams: Streams) -> None:
        values = [arm.values for arm in self.arms.outcomes if arm.values]
        self.tables = tabulate(values) if values else None
        self.design.prepare()

    def metrics(self) -> Sequence[Metric]:
        return [*METRICS, *self.design.metrics()]

    def notes(self) -> Sequence[str]:
        return [*self.arms.notes(), *self.design.notes()]

    def sections(self) -> Sequence[str]:
        own = [f"experiment.{name}" for name in ("power", "designs", "sizes", "looks")]
        return [*own, *self.design.sections()]

    def facts(self) -> ExperimentFacts:
        arms, problem = self.arms, self.problem
        control, exposure = problem.baseline, problem.calendar.exposure
        gap = float(np.ptp([arm.worth for arm in arms.outcomes]))
        facts = ExperimentFacts(
            names=arms.names,
            unit=arms.regret_unit,
            baseline=control.worth,
            lifts=[arm.worth / control.worth - 1 for arm in arms.outcomes[1:]],
            uncertain=arms.uncertain,
            traffic=problem.calendar.visitors(self.rounds) / self.rounds,
            keeps_alpha=self.design.keeps_alpha,
            extremes={
                "regret": [0, gap * exposure(self.rounds)],
                "shipping_regret": [0, gap * exposure(self.rounds + self.lifetime)],
            },
        )
        if plan := self.design.plan():
            facts["plan"] = plan
        return facts
