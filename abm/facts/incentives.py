"""What rational consumers, incentive-aware planners and the audit store."""

from typing import Literal, NotRequired

from abm.facts import Numbers, TypedDict


class Beliefs(TypedDict):
    """What a rational consumer went by, and the number and the `first` of the `rounds` in which
    she refused something. Her beliefs were `exact` for so many rounds, and sampling left a share
    of her choices `unsettled`. An "ensemble" is version 0.2's, with its share of `close` calls."""

    basis: Literal["proof", "record", "exact", "sampled", "ensemble"]
    rounds: int
    first: Numbers
    exact: NotRequired[int]
    unsettled: NotRequired[float]
    close: NotRequired[float]


class RationalFacts(TypedDict):
    beliefs: Beliefs


class Findings(TypedDict):
    """The audit's comparisons as columns. Those of the first `exact` audited rounds are exact."""

    worlds: int
    tolerance: float
    level: float
    rows: dict[str, Numbers]
    start: NotRequired[int]
    exact: NotRequired[int]


class AuditFacts(TypedDict):
    audit: Findings


class Least(TypedDict):
    """A regret that no incentive-compatible planner beats, and whether some planner attains it."""

    regret: float
    attained: bool


class OptimumFacts(TypedDict):
    least: Least
