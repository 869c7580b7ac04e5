"""The test with one look."""

from abm.facts.experiment import Plan, Size
from abm.inference.dunnett import critical_value
from abm.inference.sample_size import sample_size
from abm.models.experiment.designs.scheduled import Schedule, Scheduled


class Fixed(Scheduled, kind="fixed"):
    """Split evenly, look once, and ship the best variant that passes Dunnett's test.

    With `lift`, it looks on the first day that gives a variant with that lift the probability
    `power` of passing. Without it, or if the days run out first, it looks on the last day.
    """

    def schedule_for(self, days: int) -> Schedule:
        bound = critical_value(self.alpha, self.problem.variants)
        return Schedule([days], [1.0], [-bound], [bound])

    def plan(self) -> Plan:
        plan, problem = super().plan(), self.problem
        if lift := self.lift or plan["detectable_lift"]:
            lifts = [lift * factor for factor in (0.25, 0.5, 0.75, 1, 1.5, 2)]
            most = problem.baseline.largest_lift
            plan["sizes"] = [self._size_for(each) for each in lifts if each <= most]
        return plan

    def _size_for(self, lift: float) -> Size:
        problem = self.problem
        return Size(
            lift=lift,
            visitors=sample_size(problem.effect(lift), self.schedule.efficacy[0], self.power),
            days=self.days_for(lift),
            power=self.power_at(lift, problem.days),
        )
