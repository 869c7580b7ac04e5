"""What the bandit stores about its arms and its problem."""

from typing import Any, NotRequired

from abm.facts import Numbers, Theory, TypedDict


class Observed(TypedDict):
    """A table's data on each arm. `unit` is the rewards' column, and successes have no `sds`."""

    counts: Numbers
    unit: str | int | None
    sds: NotRequired[Numbers]
    skews: NotRequired[Numbers]


class Posterior(TypedDict):
    """The posterior of a table's true means, and the p-values of their all being equal.

    `best` is each arm's chance of being best, and `even_loss` a 95% interval for what an even
    split loses in a round. `tests_p_value` is over all the tests in the file.
    `generous_losses` are draws of that loss under a prior that does not favour small ones.
    """

    means: Numbers
    best: Numbers
    even_loss: Numbers
    generous_losses: Numbers
    p_value: float
    tests_p_value: NotRequired[float]


class ArmFacts(TypedDict, total=False):
    """The arms' fixed `means`, if they have any, and what a table says of them."""

    means: Numbers | None
    names: list[str]
    observed: Observed
    posterior: Posterior


class ProblemFacts(TypedDict):
    """What the planner is told. `law` is the kind of reward distribution."""

    arms: int
    law: str
    low: float
    high: float
    sd: Numbers
    priors: list[dict[str, Any]] | None
    rotating: bool


class BanditFacts(Theory):
    arms: ArmFacts
    problem: ProblemFacts
