"""The secretary problem and parking, in theory and by simulation."""

from collections.abc import Iterator
from typing import Any

from abm.claims.claim import Claim, check, exact, facts, simulate, study

_SOURCE = "an independent computation"
_CUTOFFS = {  # for each number of candidates, the first who may be taken and P(best)
    3: (2, 0.5),
    4: (2, 0.45833),
    5: (3, 0.43333),
    10: (4, 0.39869),
    20: (8, 0.38421),
    30: (12, 0.37865),
    100: (38, 0.37104),
    1000: (369, 0.36820),
}
_RANKS = {10: 2.5579, 30: 3.2036, 100: 3.6032}
_VALUES = {10: 0.861098, 30: 0.943372, 100: 0.981208}
_STREETS = {(0.1, 100): (22, 22.7492), (0.25, 30): (7, 7.4038)}


def _both(text: str, value: float, digits: int, metric: str, scenario: Any) -> Iterator[Claim]:
    known = exact(value, _SOURCE, rounding=0.5 / 10**digits)
    yield known.claim(f"{text}, in theory", facts(scenario)["theory"][metric]["values"][-1])
    yield known.claim(text, simulate(scenario)[metric])


@check("secretary")
def cutoffs() -> Iterator[Claim]:
    """The optimal cutoff, and its chance of taking the best."""
    for n, (first, chance) in _CUTOFFS.items():
        known, scenario = exact(first, _SOURCE), study("secretary", n, 100_000)
        yield known.claim(f"the first of {n} who may be taken", facts(scenario)["first"])
        yield from _both(f"taking the best of {n}", chance, 5, "best", scenario)


@check("secretary")
def other_goals() -> Iterator[Claim]:
    """The least expected rank, and the best expected value of uniform candidates."""
    for n, rank in _RANKS.items():
        scenario = study("secretary", n, 100_000, searcher="expected_rank")
        yield from _both(f"the least expected rank of {n}", rank, 4, "rank", scenario)
    for n, value in _VALUES.items():
        scenario = study("secretary", n, 100_000, searcher="known_distribution")
        yield from _both(f"the best expected value of {n}", value, 6, "value", scenario)


@check("parking")
def parking() -> Iterator[Claim]:
    """The optimal threshold among 100 spots, and its cost."""
    for (free, failure), (distance, cost) in _STREETS.items():
        scenario = study("parking", 100, 100_000, street={"free": free, "failure_cost": failure})
        known = exact(distance, _SOURCE)
        yield known.claim(f"the threshold with free = {free}", facts(scenario)["threshold"])
        yield from _both(f"the cost with free = {free}", cost, 4, "cost", scenario)
