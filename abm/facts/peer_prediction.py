"""What the peer-prediction model stores."""

from typing import Literal, NotRequired

from abm.facts import Numbers, TypedDict


class Lie(TypedDict):
    """The rater who gains most by leaving the truthful profile, and her report for each signal."""

    rater: int
    gain: float
    reports: list[int]


class Equilibrium(TypedDict):
    """Each rater's report for each signal, and the mean payment."""

    profile: list[list[int]]
    payment: float


class EffortTerms(TypedDict):
    """The highest cost at which all look and tell the truth, and the lowest possible payment."""

    highest_cost: float | None
    lowest_payment: float | None


class Verdict(TypedDict):
    """What the theory says of one mechanism on one distribution of signals."""

    joint: Numbers
    delta: Numbers
    pairs_alike: bool
    assumption: bool
    payment: float
    lie: Lie | None
    searched: Literal["all", "alike", "simple"]
    equilibria: int
    better: int
    tied_relabellings: int
    tied_others: int
    best: list[Equilibrium]
    effort: NotRequired[EffortTerms]


class SignalFacts(TypedDict):
    """The labels' names, and what became of a table's rows."""

    names: list[str]
    counts: NotRequired[dict[str, int]]


class PeerPredictionFacts(TypedDict):
    """`groups` has the size of each table of raters, and `expected` its payment in the long run."""

    raters: int
    signals: SignalFacts
    verdict: NotRequired[Verdict]
    groups: NotRequired[list[int]]
    learning: NotRequired[bool]
    expected: NotRequired[list[float]]
