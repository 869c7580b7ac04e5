"""Designs whose looks are set beforehand, so that their power can be worked out."""

import functools
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from abm.core.arrays import Floats
from abm.core.words import counted, percent
from abm.facts.experiment import Look, Plan
from abm.models.experiment.designs.base import Design
from abm.models.experiment.evidence import give_verdicts
from abm.models.experiment.percent import Fraction, between
from abm.models.experiment.power import Stage, least_with_power, lift_with_power, true_power

MOST_PLANNED_DAYS = 10**9


class Scheduled(Design):
    """An even split for the fewest days that give `power` at `lift`, or else for every day."""

    power: Annotated[Fraction, between(0.5, 0.999999)] = 0.8

    takes_turns = True

    def schedule_for(self, days: int) -> dict[int, Stage]:
        """Each day's look in a test of this length, by whose end some orders have arrived."""
        return {days: self.one_look(self.problem.sample(days))}

    def power_at(self, lift: float, days: int) -> float:
        """The chance that a variant with this lift wins in a test of this length."""
        return true_power(self.problem, lift, self._stages_for(days))

    def _stages_for(self, days: int) -> tuple[Stage, ...]:
        has_orders = self.problem.calendar.information(days)
        return tuple(self.schedule_for(days).values()) if has_orders else ()

    def days_for(self, lift: float) -> int | None:
        """The fewest days that give the power, which may be more than there are."""
        problem, days = self.problem, self.problem.days
        found = least_with_power(
            problem, self.power, lambda n: (lift, self._stages_for(n)), MOST_PLANNED_DAYS
        )
        if found and found > days and self.power_at(lift, days) >= self.power:
            return days  # in small samples, the power does not rise with every visitor
        return found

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
        problem, detectable = self.problem, self.detectable_lift(self.power)
        lift, most = self.lift or detectable or 1.0, problem.baseline.largest_lift
        curve = np.linspace(0, min(2 * lift, most), 25)
        return Plan(
            lift=self.lift,
            power=self.power_at(self.lift, self.last_day) if self.lift else None,
            days_needed=self.days_needed,
            detectable_lift=detectable,
            looks=[
                Look(
                    day=day,
                    size=stage.sample.size,
                    futility=stage.futility,
                    efficacy=stage.efficacy,
                    winning_lift=lift_with_power(problem, 0.5, (stage,)),
                )
                for day, stage in self.schedule.items()
            ],
            lifts=curve,
            powers=np.array([self.power_at(each, self.last_day) for each in curve.tolist()]),
        )

    def allocate(self) -> Floats:
        return self.in_test() * (1 / self.problem.arms)

    def looks_on(self, day: int) -> bool:
        return day in self.schedule

    def set_bounds(self, day: int) -> None:
        coming = next(stage for when, stage in self.schedule.items() if when >= day)
        np.copyto(self.trial.comparisons.bound, coming.efficacy, where=self.trial.testing > 0)

    def judge(self, day: int) -> None:
        give_verdicts(self.trial.comparisons, self.schedule[day].futility, 0.0, self.trial.verdicts)
