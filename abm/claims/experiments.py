"""Stopping rules, the optimal trial, and planners that recover from a change."""

import math
from collections.abc import Iterator
from typing import Any

from abm.claims.claim import Claim, Known, check, facts, simulate

_OPTIMAL = {2: 1.0833, 10: 6.0218, 60: 38.5623, 100: 64.9184}
_UNIFORM = {"kind": "bernoulli", "priors": [{"kind": "uniform"}] * 2}


def _trial(arms: Any, planner: Any, rounds: int, replications: int) -> dict[str, Any]:
    arms = {"kind": "bernoulli", "means": arms} if isinstance(arms, list) else arms
    size = {"rounds": rounds, "replications": replications}
    return {"model": "bandit", "arms": arms, "planner": planner, **size}


@check("bandit")
def false_winners() -> Iterator[Claim]:
    """Equal arms at a rate of 0.05, with 10,000 visitors each."""
    for looks, share in ((1, 0.050), (20, 0.247)):
        stderr = math.sqrt(share * (1 - share) / 100_000)
        known = Known(share, "independent simulator", "100,000 z-tests", stderr, rounding=0.0005)
        planner = {"kind": "ab_test", "size": 10_000, "looks": looks}
        measured = simulate("false_winner", _trial([0.05] * 2, planner, 20_000, 8000))
        yield Claim(f"false winners of a 5% z-test with looks = {looks}", known, *measured)
    level = Known(0.05, "exact theory", "Ville's inequality")
    for count in (2, 4):
        measured = simulate("false_winner", _trial([0.05] * count, "sequential_test", 20_000, 1000))
        text = f"sequential_test's false winners among {count} arms"
        yield Claim(text, level, *measured, "at most")


@check("bandit")
def power() -> Iterator[Claim]:
    """One arm is better than the rest by exactly the effect that the test was planned for."""
    source = "the stated power, by the normal approximation"
    known = Known(0.8, "exact theory", source, rounding=0.003)
    planner = {"kind": "ab_test", "baseline": 0.1, "effect": 0.05}
    for count in (2, 4):
        scenario = _trial([0.1] * (count - 1) + [0.15], planner, 1000 * count, 10_000)
        yield Claim(f"ab_test's power among {count} arms", known, *simulate("declared", scenario))


@check("bandit")
def optimal_trial() -> Iterator[Claim]:
    """The successes that the best allocation expects from two treatments with uniform priors."""
    for patients, successes in _OPTIMAL.items():
        known = Known(successes, "exact theory", "an independent dynamic program", rounding=5e-5)
        scenario = _trial(_UNIFORM, "bayes_optimal", patients, 40_000)
        value = facts(scenario)["expected_successes"]
        yield Claim(f"bayes_optimal's value for {patients} patients", known, value)
        if patients == 60:  # the better of two uniform rates is 2/3 on average
            lost, stderr = simulate("regret", scenario)
            yield Claim("the same, simulated", known, patients * 2 / 3 - lost, stderr)
