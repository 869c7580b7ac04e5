"""What the experiment model stores. Lifts are relative, and None stands for "out of reach"."""

from typing import NotRequired

from abm.facts import Numbers, TypedDict


class Look(TypedDict):
    """A look's day, each arm's visitors by then, the z that drops a variant and the z that wins."""

    day: int
    size: float
    futility: float
    efficacy: float
    winning_lift: float | None


class Size(TypedDict):
    """What a fixed test needs for a lift, and its power if it takes all the days there are."""

    lift: float
    visitors: int | None
    days: int | None
    power: float


class Plan(TypedDict):
    """A design whose looks are set beforehand. `powers` is its power at each of `lifts`."""

    lift: float | None
    power: float | None
    days_needed: int | None
    detectable_lift: float | None
    looks: list[Look]
    lifts: Numbers
    powers: Numbers
    sizes: NotRequired[list[Size]]


class ExperimentFacts(TypedDict):
    """`baseline` is what a visitor brings under the control, and `lifts` are the variants'.

    If those are `uncertain`, they are a table's estimates, and each replication draws its own.
    """

    names: list[str]
    unit: str
    baseline: float
    lifts: list[float]
    uncertain: bool
    traffic: float
    keeps_alpha: bool
    extremes: dict[str, list[float]]  # of a run that is too rare to be sampled
    plan: NotRequired[Plan]
