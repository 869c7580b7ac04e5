"""The test with one look."""

from abm.facts.experiment import Plan, Size
from abm.inference.sample_size import MOST_SIZE
from abm.models.experiment.designs.scheduled import Scheduled
from abm.models.experiment.power import least_with_power
from abm.models.experiment.problem import Sample


class Fixed(Scheduled, kind="fixed"):
    """Split evenly, look once, and ship the best variant that passes Dunnett's test.

    With `lift`, it looks on the first day that gives a variant with that lift the probability
    `power` of passing. Without it, or if the days run out first, it looks on the last day.
    """

    def plan(self) -> Plan:
        plan, problem = super().plan(), self.problem
        if lift := self.lift or plan["detectable_lift"]:
            lifts = [lift * factor for factor in (0.25, 0.5, 0.75, 1, 1.5, 2)]
            most = problem.baseline.largest_lift
            plan["sizes"] = [self.size_for(each) for each in lifts if each <= most]
        return plan

    def size_for(self, lift: float) -> Size:
        """What it takes to detect this lift."""
        problem, moments = self.problem, self.problem.calendar.moments(None)
        visitors = least_with_power(
            problem, self.power, lambda n: (lift, (self.one_look(Sample(n, *moments)),)), MOST_SIZE
        )
        power = self.power_at(lift, problem.days)
        return Size(lift=lift, visitors=visitors, days=self.days_for(lift), power=power)
