"""What a Markov decision process stores."""

from typing import NotRequired

from abm.facts import Numbers, Theory, TypedDict


class ChainClass(TypedDict):
    """States that can all reach each other."""

    states: Numbers
    closed: bool
    period: int | None


class ChainFacts(TypedDict):
    """A policy's Markov chain: the chance of ending in each class, and each state's share."""

    policy: Numbers
    classes: list[ChainClass]
    absorption: Numbers
    long_run: Numbers


class Layout(TypedDict, total=False):
    """The names of the states and actions, and the rows of a map."""

    states: list[str]
    actions: list[str]
    grid: list[str]


class ProblemFacts(TypedDict):
    """`low` is the least reward of a step."""

    states: int
    horizon: int
    low: float


class MdpFacts(Theory, Layout):
    """`value` is that of an optimal episode."""

    value: float
    problem: ProblemFacts
    chains: NotRequired[dict[str, ChainFacts]]
