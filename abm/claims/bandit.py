"""The classic planners' regret, A/B tests' errors, and the optimal trial."""

import math
from collections.abc import Iterator
from typing import Any

from abm.claims.claim import Claim, check, exact, facts, simulate, simulated, study

_ARMS = {3: [0.6, 0.75, 0.85], 10: [(1 + 2 * arm) / 20 for arm in range(10)]}
_REGRETS = {  # the mean and its standard error, for each number of arms
    "ucb1": {3: (139.6, 0.2), 10: (349.7, 0.3)},
    "thompson": {3: (20.0, 0.2), 10: (33.4, 0.3)},
    "epsilon_greedy": {3: (129.5, 0.3), 10: (472.4, 0.5)},
    "kl_ucb": {3: (29.9, 0.4), 10: (46.3, 0.4)},
}
_OPTIMAL = {2: 1.0833, 10: 6.0218, 60: 38.5623, 100: 64.9184}
_UNIFORM = {"kind": "bernoulli", "priors": [{"kind": "uniform"}] * 2}


def _trial(arms: Any, planner: Any, rounds: int, replications: int) -> dict[str, Any]:
    arms = {"kind": "bernoulli", "means": arms} if isinstance(arms, list) else arms
    return study("bandit", rounds, replications, arms=arms, planner=planner)


@check("bandit")
def classic_regrets() -> Iterator[Claim]:
    """Regret over 10,000 rounds on three and on ten Bernoulli arms."""
    for planner, regrets in _REGRETS.items():
        size = 1000 if planner in ("thompson", "kl_ucb") else 4000
        for count, (regret, stderr) in regrets.items():
            known = simulated(regret, "a scalar loop", stderr, rounding=0.05)
            found = simulate(_trial(_ARMS[count], planner, 10_000, size))
            yield known.claim(f"{planner}'s regret on {count} arms", found["regret"])


@check("bandit")
def false_winners() -> Iterator[Claim]:
    """Equal arms at a rate of 0.05, with 10,000 visitors each."""
    for looks, share in ((1, 0.050), (20, 0.247)):
        known = simulated(share, "100,000 z-tests", math.sqrt(share * (1 - share) / 1e5), 0.0005)
        planner = {"kind": "ab_test", "size": 10_000, "looks": looks}
        false = simulate(_trial([0.05] * 2, planner, 20_000, 8000))["false_winner"]
        yield known.claim(f"false winners of a 5% z-test with looks = {looks}", false)
    level = exact(0.05, "Ville's inequality")
    for count in (2, 4):
        false = simulate(_trial([0.05] * count, "sequential_test", 20_000, 1000))["false_winner"]
        yield level.claim(f"sequential_test's false winners among {count} arms", false, "at most")


@check("bandit")
def power() -> Iterator[Claim]:
    """One arm is better than the rest by exactly the effect that the test was planned for."""
    known = exact(0.8, "the stated power, by the normal approximation", rounding=0.003)
    planner = {"kind": "ab_test", "baseline": 0.1, "effect": 0.05}
    for count in (2, 4):
        found = simulate(_trial([0.1] * (count - 1) + [0.15], planner, 1000 * count, 10_000))
        yield known.claim(f"ab_test's power among {count} arms", found["declared"])


@check("bandit")
def optimal_trial() -> Iterator[Claim]:
    """The successes that the best allocation expects from two treatments with uniform priors."""
    for patients, successes in _OPTIMAL.items():
        known = exact(successes, "an independent dynamic program", rounding=5e-5)
        scenario = _trial(_UNIFORM, "bayes_optimal", patients, 40_000)
        value = facts(scenario)["expected_successes"]
        yield known.claim(f"bayes_optimal's value for {patients} patients", value)
        if patients == 60:  # the better of two uniform rates is 2/3 on average
            yield known.claim("the same, simulated", simulate(scenario)["regret"].scaled(-1, 40))
