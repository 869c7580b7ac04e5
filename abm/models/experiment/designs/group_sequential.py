"""The test with a few planned looks."""

from typing import Annotated

import numpy as np
from pydantic import Field

from abm.core.fields import Count
from abm.inference.group_sequential import CLOSEST, Boundary, efficacy_bounds, futility_bounds
from abm.models.experiment.designs.scheduled import Scheduled
from abm.models.experiment.percent import Fraction, between
from abm.models.experiment.power import Stage


class GroupSequential(Scheduled, kind="group_sequential"):
    """Split evenly, and look `looks` times, on evenly spaced days, at bounds that spend `alpha`.

    The variants share `alpha` equally. One is dropped, and its visitors see the control, once its
    conditional power is below `futility`; the bounds do not count on that. With `lift`, the test
    is as long as it must be for `power`. Its intervals are Jennison and Turnbull's repeated ones.
    """

    looks: Annotated[Count, Field(le=50)] = 5
    boundary: Boundary = "obrien_fleming_spending"
    futility: Annotated[Fraction, between(0, 0.5)] = 0.2

    def schedule_for(self, days: int) -> dict[int, Stage]:
        information = self.problem.calendar.information
        looks, fractions = [days], [1.0]
        for look in range(self.looks - 1, 0, -1):  # a look with next to nothing new is left out
            day = -(-days * look // self.looks)
            fraction = information(day) / information(days)
            if CLOSEST <= fraction <= fractions[0] - CLOSEST:
                looks, fractions = [day, *looks], [fraction, *fractions]
        problem, samples = self.problem, [self.problem.sample(day) for day in looks]
        if len(looks) == 1:
            return super().schedule_for(days)
        normal = efficacy_bounds(self.boundary, self.alpha / problem.variants, tuple(fractions))
        efficacy = list(map(problem.bound_for, normal, samples))
        hopeless = futility_bounds(fractions, efficacy[-1], self.power, self.futility)
        futility = np.clip(hopeless, np.negative(efficacy), efficacy).tolist()
        return dict(zip(looks, map(Stage, samples, futility, efficacy), strict=True))
