"""What a model of rival algorithms stores for their payoff matrix."""

from abm.facts import TypedDict


class Rivals(TypedDict):
    """`keys` hold the first two rivals' algorithms. Their payoffs are the metrics `payoff`_0 and
    `payoff`_1, and `welfare` is the metric that says how the customers fare."""

    role: str
    keys: list[str]
    payoff: str
    welfare: str


class RivalsFacts(TypedDict):
    rivals: Rivals
