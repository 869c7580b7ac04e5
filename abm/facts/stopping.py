"""What the stopping problems store."""

from abm.facts import Curve, Numbers, Theory, TypedDict


class ParkingFacts(Theory):
    """The driver's `threshold`, and the expected cost of each of some others."""

    threshold: int
    distances: Numbers
    costs: Numbers


class Cutoffs(TypedDict):
    """The chance of taking the best, for some choices of the first who may be taken."""

    firsts: Numbers
    chances: Numbers


class SecretaryFacts(Theory, total=False):
    """A rule's `limits` on the rank or `thresholds` on the value, and a fixed `list` of values."""

    limits: Curve
    thresholds: Curve
    first: int
    cutoffs: Cutoffs
    list: Numbers
