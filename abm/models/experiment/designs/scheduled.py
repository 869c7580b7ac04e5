"""Designs whose looks are set beforehand, so that their power can be worked out."""

import bisect
import functools
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from abm.core.arrays import Floats
from abm.core.words import counted, percent
from abm.facts.experiment import Look, Plan
from abm.inference.group_sequential import crossing
from abm.inference.search import least_count
from abm.models.experiment.designs.base import Design
from abm.models.experiment.percent import Fraction, between

MOST_PLANNED_DAYS = 10**9


class Schedule(NamedTuple):
    """The looks: each one's day, information fraction, z that drops a variant, and z that wins."""

    days: Sequence[int]
    fractions: Sequence[float]
    futility: Sequence[float]
    efficacy: Sequence[float]


class Scheduled(Design):
    """An even split for the fewest days that give `power` at `lift`, or else for every day."""

    power: Annotated[Fraction, between(0.5, 0.999999)] = 0.8

    def schedule_for(self, days: int) -> Schedule:
        """The looks of a test of this length, by whose end some orders have arrived."""
        raise NotImplementedError

    def power_at(self, lift: float, days: int) -> float:
        """The chance that a variant with this lift wins in a test of this length."""
        if not self.problem.calendar.information(days):
            return 0.0
        effect, schedule = self.problem.effect(lift, days), self.schedule_for(days)
        lower, upper = ([z * effect.stretch for z in bounds] for bounds in schedule[2:])
        drift = effect.drift(self.problem.size(days))
        return min(sum(crossing(schedule.fractions, lower, upper, drift)), 1.0)

    def days_for(self, lift: float) -> int | None:
        """The fewest days that give the power, which may be more than there are."""
        return least_count(lambda days: self.power_at(lift, days) >= self.power, MOST_PLANNED_DAYS)

    @functools.cached_property
    def days_needed(self) -> int | None:
        """The same for the planned lift."""
        return self.days_for(self.lift) if self.lift else None

    def prepare(self) -> None:
        self.schedule = self.schedule_for(self.last_day)

    @property
    def last_day(self) -> int:
        return min(self.days_needed or self.problem.days, self.problem.days)

    def notes(self) -> Sequence[str]:
        days, needed = self.problem.days, self.days_needed
        if not self.lift or (needed and needed <= days):
            return []
        length = counted(needed, "day") if needed else f"over {MOST_PLANNED_DAYS:,} days"
        aim = f"{percent(self.power)} power at a lift of {percent(self.lift)}"
        reached = f"in {counted(days, 'day')} its power is {self.power_at(self.lift, days):.0%}"
        return [f"{self.kind} needs {length} for {aim}; {reached}."]

    def plan(self) -> Plan:
        problem, schedule = self.problem, self.schedule
        detectable = self.detectable_lift(self.power)
        lift, most = self.lift or detectable or 1.0, problem.baseline.largest_lift
        curve = np.linspace(0, min(2 * lift, most), 33)
        return Plan(
            lift=self.lift,
            power=self.power_at(self.lift, self.last_day) if self.lift else None,
            days_needed=self.days_needed,
            detectable_lift=detectable,
            looks=[
                Look(
                    day=day,
                    size=problem.size(day),
                    futility=futility,
                    efficacy=efficacy,
                    winning_lift=problem.lift_with_power(0.5, efficacy, day),
                )
                for day, _, futility, efficacy in zip(*schedule, strict=True)
            ],
            lifts=curve,
            powers=np.array([self.power_at(each, self.last_day) for each in curve.tolist()]),
        )

    def allocate(self) -> Floats:
        shares = self.in_test()
        shares *= 1 / self.problem.arms
        return shares

    def looks_on(self, day: int) -> bool:
        return day in self.schedule.days

    def set_bounds(self, day: int) -> None:
        bound = self.schedule.efficacy[bisect.bisect_left(self.schedule.days, day)]  # the next look
        np.copyto(self.trial.comparisons.bound, bound, where=self.trial.testing > 0)

    def judge(self, day: int) -> None:
        self.test(futile=self.schedule.futility[self.schedule.days.index(day)])
