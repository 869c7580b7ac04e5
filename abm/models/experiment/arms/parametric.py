"""Arms that are given by their parameters."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from abm.core.errors import InputError
from abm.core.fields import Positive, Real, listed
from abm.models.experiment.arms.base import Arms
from abm.models.experiment.outcomes import LogNormalValues, Outcome
from abm.models.experiment.percent import Rate

Rates = Annotated[
    list[Rate],
    Field(min_length=1),
    BeforeValidator(listed, json_schema_input_type=Rate | list[Rate]),
]
Sigma = Annotated[Real, Field(ge=0, le=3)]
Amounts = Annotated[
    list[Positive],
    Field(min_length=1),
    BeforeValidator(listed, json_schema_input_type=float | list[float]),
]


def _named(outcomes: list[Outcome]) -> dict[str, Outcome]:
    return {f"variant {n}" if n else "control": each for n, each in enumerate(outcomes)}


class Conversion(Arms, kind="conversion"):
    """Each visitor converts, or not, at her arm's rate. The first of `rates` is the control's."""

    rates: Rates

    def stated(self) -> dict[str, Outcome]:
        return _named([Outcome(rate) for rate in self.rates])


class Revenue(Arms, kind="revenue"):
    """Each visitor orders at her arm's rate, for a log-normal amount whose mean is `order_value`.

    `rates` and `order_value` have one number for each arm, or one for all. `sigma` is the standard
    deviation of the amount's logarithm. The test counts an order above `cap` as `cap`.
    """

    rates: Rates
    order_value: Amounts
    sigma: Sigma = 1.0
    cap: Positive | None = None

    def stated(self) -> dict[str, Outcome]:
        rates, values = self.rates, self.order_value
        count = max(len(rates), len(values))
        if {len(rates), len(values)} - {1, count}:
            fix = f"give one value, or one for each of {len(rates)} rates"
            raise InputError(fix, "order_value")
        pairs = zip(rates * (count // len(rates)), values * (count // len(values)), strict=True)
        return _named([Outcome(p, LogNormalValues(x, self.sigma, self.cap)) for p, x in pairs])
