"""What every kind of arms provides."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from abm.core.arrays import Floats
from abm.core.errors import InputError
from abm.core.fields import Count, Positive, check_sums_to_one
from abm.core.streams import Streams
from abm.core.words import percent
from abm.models.experiment.outcomes import Outcome
from abm.models.experiment.percent import MOST, Fraction, Rate, WithFractions, between

MOST_VARIANTS = 200
LONGEST_DELAY = 120


def _shares_by_day(delay: Any) -> Any:
    if type(delay) is int and 0 <= delay <= LONGEST_DELAY:
        return [0] * delay + ["100%"]
    if isinstance(delay, list | tuple) and len(delay) <= LONGEST_DELAY + 1:
        return ["100%" if type(share) in (int, float) and share == 1 else share for share in delay]
    forms = "whole days, or a list of the shares that arrive 0, 1, 2, ... days late"
    raise InputError(f"should be {forms}, and at most {LONGEST_DELAY} days")


Delay = Annotated[
    list[Rate], BeforeValidator(_shares_by_day, json_schema_input_type=int | list[Rate])
]


class Truth(NamedTuple):
    """The arms as they really are, as (arm, replication). See `Outcome`."""

    rates: Floats
    scales: Floats
    means: Floats
    worth: Floats


class Arms(WithFractions, family="arms"):
    """The control and the variants.

    With `lift`, only the control is taken from the other keys. There are `variants` copies of it,
    and the last is better by `lift`. `weekly` has the relative rates on seven days in turn. `delay`
    is the days that an order takes to arrive, or the shares that take 0, 1, 2, ... days.
    `correlation` is that of a covariate from before the test, which is used as in CUPED.
    """

    lift: Annotated[Fraction, between(-1, MOST)] | None = None
    variants: Annotated[Count, Field(le=MOST_VARIANTS)] | None = None
    weekly: Annotated[list[Positive], Field(min_length=7, max_length=7)] | None = None
    delay: Delay | None = None
    correlation: Annotated[Fraction, between(-1, 1, ends=False)] = 0.0

    #: Whether the true means differ between replications.
    uncertain = False
    #: The key to which an error in the arms' means is put down.
    main_key = "rates"

    def stated(self) -> dict[str, Outcome]:
        """The arms that the kind's own keys give, by name, with the control first."""
        raise NotImplementedError

    def __post_init__(self) -> None:
        arms = self.stated()
        name, control = next(iter(arms.items()))
        if control.mean <= 0:
            raise InputError("a lift is relative, so the control must be above 0", self.main_key)
        if control.mean_square <= control.mean**2 * (1 + 1e-9):
            raise InputError("the control never varies, so there is nothing to test", self.main_key)
        if self.lift is not None:
            if self.lift > control.largest_lift:
                raise InputError(f"takes a rate of {percent(control.rate)} past 100%", "lift")
            count = self.variants or max(len(arms) - 1, 1)
            arms = {name: control} | {f"variant {n + 1}": control for n in range(count)}
            arms[f"variant {count}"] = control.raised(self.lift)
        elif self.variants:
            cause = "makes copies of the control, and needs lift"
            raise InputError(f"{cause}; add that, or remove this", "variants")
        if not 2 <= len(arms) <= MOST_VARIANTS + 1:
            fix = f"give a control and 1 to {MOST_VARIANTS} variants, or add lift"
            raise InputError(fix, self.main_key)
        self.names, self.outcomes = list(arms), list(arms.values())
        check_sums_to_one(math.fsum(self.delay or [1]), "delay")

    def arrivals(self) -> list[float]:
        """The share of orders that arrive after each number of days, up to the last with any."""
        shares = np.trim_zeros(np.array(self.delay or [1.0]), "b")
        return (shares / shares.sum()).tolist()  # type: ignore[no-any-return]

    def truth_in(self, streams: Streams) -> Truth:
        """The arms in each of these replications."""
        columns = [(arm.rate, arm.scale, arm.mean, arm.worth) for arm in self.outcomes]
        return Truth(*np.array(columns, float).T[:, :, None].repeat(len(streams), axis=2))

    @property
    def regret_unit(self) -> str:
        """What the regret is counted in."""
        return "revenue" if self.outcomes[0].values else "conversions"

    def notes(self) -> Sequence[str]:
        """What users must know of these arms."""
        control = self.outcomes[0]
        for name, arm in zip(self.names, self.outcomes, strict=True):
            seen, real = arm.mean / control.mean - 1, arm.worth / control.worth - 1
            if abs(seen - real) > 5e-4:
                lifts = f"from {percent(real)} to {percent(seen)}"
                judged = "Intervals are for the capped lift; winners and losses are in real money."
                return [f"The cap changes the lift of {name} {lifts}. {judged}"]
        return []
