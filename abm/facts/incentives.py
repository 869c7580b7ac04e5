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


class Thresholds(TypedDict):
    """The first of a threshold policy's `values`, `chances` and `levels`; see `Partition`."""

    block: int
    values: Numbers
    chances: Numbers
    levels: Numbers


class Stage(TypedDict):
    """After round `start`, a share `rate` of the rounds explore `arm`, or the inner planner's."""

    start: int
    arm: int | None
    rate: float
    safe: float


class Hidden(TypedDict):
    warmup: int
    stages: list[Stage]


class Programme(TypedDict):
    states: int
    regret: float


class Calibration(TypedDict):
    """The share of proposals that is followed, as (arm, each of `rounds`). The fit was `exact` for
    so many rounds."""

    rounds: Numbers
    chances: Numbers
    exact: NotRequired[int]


class PlanFacts(TypedDict, total=False):
    """What a planner worked out beforehand."""

    thresholds: Thresholds
    hidden: Hidden
    programme: Programme
    calibration: Calibration
