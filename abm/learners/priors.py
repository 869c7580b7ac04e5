"""The priors of a list of arms."""

from typing import Annotated

from pydantic import Field

from abm.core.distributions import Distribution
from abm.core.errors import InputError
from abm.learners.problem import MOST_ARMS

Priors = Annotated[list[Distribution], Field(min_length=1, max_length=MOST_ARMS)]


def check_rates(priors: Priors) -> None:
    """Refuse priors that allow a success rate outside [0, 1]."""
    for arm, prior in enumerate(priors):
        low, high = prior.support()
        if low < 0 or high > 1:
            fix = "use a beta prior, or another that stays within [0, 1]"
            raise InputError(f"a success rate cannot follow this; {fix}", "priors", arm)
