"""The test with one look."""

from abm.inference.dunnett import critical_value
from abm.models.experiment.designs.scheduled import Schedule, Scheduled


class Fixed(Scheduled, kind="fixed"):
    """Split evenly, look once, and ship the best variant that passes Dunnett's test.

    With `lift`, it looks on the first day that gives a variant with that lift the chance `power`
    of passing. Without it, or if the days run out first, it looks on the last day.
    """

    def schedule_for(self, days: int) -> Schedule:
        bound = critical_value(self.alpha, self.problem.variants)
        return Schedule([days], [1.0], [-bound], [bound])
