"""The priors of a list of arms."""

import functools
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field, PlainValidator, TypeAdapter, ValidationError, ValidationInfo

from abm.core.distributions import Distribution
from abm.core.errors import InputError
from abm.core.parts import explain
from abm.learners.problem import MOST_ARMS, Problem

_Listed = Annotated[list[Distribution], Field(min_length=1, max_length=MOST_ARMS)]


@functools.cache
def _listed() -> TypeAdapter[list[Distribution]]:
    return TypeAdapter(_Listed)


def _one_or_many(value: Any, info: ValidationInfo) -> Distribution | list[Distribution]:
    if isinstance(value, Mapping | Distribution):
        return Distribution.build(value, info.context)
    try:
        return _listed().validate_python(value, context=info.context)
    except ValidationError as error:
        raise explain(error) from None


#: A distribution for each arm, or one that holds for every arm.
Priors = Annotated[
    list[Distribution] | Distribution, PlainValidator(_one_or_many, _Listed | Distribution)
]


def each_arm(priors: Priors | None, arms: int) -> Sequence[Distribution] | None:
    """The priors as a list."""
    return [priors] * arms if isinstance(priors, Distribution) else priors


def held_by(part: object, problem: Problem) -> Sequence[Distribution] | None:
    """A planner's or a consumer's own `priors` if it has any, else those of the arms."""
    own = getattr(part, "priors", None)
    listed = isinstance(own, list) and all(isinstance(each, Distribution) for each in own)
    return (
        each_arm(own, problem.arms) if listed or isinstance(own, Distribution) else problem.priors
    )


def check_priors(priors: Priors | None, problem: Problem) -> None:
    """Refuse priors that do not fit these arms."""
    listed = each_arm(priors, problem.arms) or ()
    if listed and len(listed) != problem.arms:
        raise InputError(f"give one for each of the {problem.arms} arms", "priors")
    for arm, prior in enumerate(listed if problem.law == "bernoulli" else ()):
        low, high = prior.support()
        if low < 0 or high > 1:
            fix = "use a beta prior, or another that stays within [0, 1]"
            place = () if prior is priors else (arm,)
            raise InputError(f"a success rate cannot follow this; {fix}", "priors", *place)
