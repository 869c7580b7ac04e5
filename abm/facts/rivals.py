"""What a model of rival algorithms stores for their payoff matrix."""

from abm.facts import TypedDict


class Rivals(TypedDict):
    """`keys` hold the first two rivals' algorithms, if each has a key of its own. Their payoffs
    are the metrics `payoff`_0 and `payoff`_1, and `welfare` says how the customers fare."""

    role: str
    keys: list[str]
    payoff: str
    welfare: str


class RivalsFacts(TypedDict):
    rivals: Rivals


class CompetitionFacts(RivalsFacts):
    """`extremes` are the ends that a rare run may reach; see `abm.results.sampling`."""

    extremes: dict[str, list[float]]
