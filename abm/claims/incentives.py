"""Incentivized exploration: thresholds, regrets, safe rates, audits and growth."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import abm
from abm.claims.claim import Claim, Known, check, exact, run, simulate, simulated, study
from abm.models.bandit.incentives import theory
from abm.results.analysis import fit_exponent
from abm.results.stats import estimate


def _bernoulli(*shapes: tuple[float, float]) -> dict[str, Any]:
    return {"kind": "bernoulli", "priors": [{"kind": "beta", "a": a, "b": b} for a, b in shapes]}


_KREMER = "Kremer, Mansour and Perry (2014)"
_MANSOUR = "Mansour, Slivkins and Syrgkanis (2015)"
_NUMPY, _PROGRAM = "a NumPy simulator", "a separate linear program"
_CARRIED = "the chance of every record, carried forward"
_TWO = {
    "kind": "deterministic",
    "priors": [{"kind": "uniform", "low": low, "high": 5} for low in (-1, -5)],
}
_THREE = {
    "kind": "deterministic",
    "priors": [
        {"kind": "discrete", "values": [-1, 0, 1], "probs": [0.2, 0.4, 0.4]},
        {"kind": "discrete", "values": [1, -1], "probs": [0.4, 0.6]},
        {"kind": "discrete", "values": [1, -1], "probs": [0.3, 0.7]},
    ],
}
_NOISY = _bernoulli((3, 2), (2, 2))
_OPTIMA = {  # agents: thresholds, regret
    5: ([1, 1.33975], 1.71645),
    10: ([1, 2.38796], 2.11617),
    20: ([1, 2.46306, 3.04806], 2.44456),
    100: ([1, 2.46306, 3.56685, 4.07390], 2.94063),
    1000: ([1, 2.46306, 3.56685, 4.45245, 4.69272], 3.26368),
    10**6: ([], 3.42622),
}
_RATIONAL = [  # planner, Beta priors, rounds, regret, share followed
    ("thompson", ((3, 2), (1, 1)), 1000, 100, 0.6),
    ("thompson", ((3, 2), (2, 2)), 80, 3.10191, 0.93964),
    ("thompson", ((3.2, 2), (2, 2)), 150, 4.50442, 0.93907),
    ("thompson", ((3.4, 2), (2, 2)), 150, 6.64562, 0.84009),
    ("thompson", ((11, 9), (10, 10)), 80, 2.76178, 0.83684),
    ("epsilon_greedy", ((11, 9), (10, 10)), 80, 2.081, 0.9927),
]
_SCEPTIC = {"kind": "rational", "exact": False}  # she takes no proof on trust
_HIDDEN = {"kind": "hidden_exploration", "inner": "thompson"}


def _scenario(arms: Any, rounds: int, planner: Any, consumer: Any, count: int) -> dict[str, Any]:
    return study("bandit", rounds, count, seed=1, arms=arms, planner=planner, consumer=consumer)


def _obeyed(name: str, known: Known, arms: Any, rounds: int, planner: str) -> Iterator[Claim]:
    found = simulate(_scenario(arms, rounds, planner, _SCEPTIC, 40_000))
    yield known.claim(f"{name}, simulated", found["regret"])
    obeyed = exact(0.999, "incentive compatibility")
    yield obeyed.claim(f"{name}: share followed", float(found["followed"].mean), "at least")


@check("bandit")
def optimal_thresholds() -> Iterator[Claim]:
    """Two deterministic arms, U[−1, 5] and U[−5, 5]."""
    yield exact(91 / 360, _KREMER, rounding=1e-6).claim("α", theory.alpha(_TWO))
    for agents, (cuts, regret) in _OPTIMA.items():
        plan = theory.thresholds(_TWO, agents)
        for turn, cut in enumerate(cuts):
            text = f"threshold of agent {turn + 2} of {agents:,}"
            yield exact(cut, _KREMER, rounding=1e-5).claim(text, plan.values[turn])
        name, known = f"threshold's regret with {agents:,} agents", exact(regret, _KREMER, 1e-5)
        yield known.claim(name, float(plan.regret(agents)))
        if agents <= 1000:
            yield from _obeyed(name, known, _TWO, agents, "threshold")


@check("bandit")
def disclosure_policies() -> Iterator[Claim]:
    """What a late round is worth on the same arms."""
    worths = {"no_information": 2, "full_transparency": 2.2528, "public_recommendation": 2.4222}
    for planner, worth in worths.items():
        scenario = {**_scenario(_TWO, 20, planner, _SCEPTIC, 100_000), "record": [19]}
        regrets = abm.run(scenario, workers=1).records(metrics="regret")["regret"].to_numpy()
        last = estimate(2.6 - (regrets[1::2] - regrets[::2]))
        yield exact(worth, _KREMER, rounding=5e-5).claim(f"a late round with {planner}", last)


@check("bandit")
def least_regrets() -> Iterator[Claim]:
    """Three deterministic arms with finite supports."""
    for agents, regret in {5: 1.028, 10: 1.034, 20: 1.034}.items():
        name, known = f"optimal_lp's regret with {agents} agents", exact(regret, _PROGRAM, 1e-6)
        yield known.claim(name, theory.least_regret(_THREE, agents))
        yield from _obeyed(name, known, _THREE, agents, "optimal_lp")


@check("bandit")
def safe_rates() -> Iterator[Claim]:
    """F / (2F + 0.1) on Beta(3, 2) and Beta(2, 2), where F is 0, 0, 1/70 and 2/65."""
    for warmup, epsilon in {0: 0, 1: 0, 2: 1 / 9, 10: 4 / 21}.items():
        found = theory.safe_epsilon(_NOISY, warmup)
        yield exact(epsilon, _MANSOUR).claim(f"safe ε after {warmup} pulls", found)


@check("bandit")
def refusals() -> Iterator[Claim]:
    """UCB1 and Thompson over 400 rounds. The audit convicts both, in round 1."""
    for planner, consumer, known in (
        ("ucb1", "obedient", simulated(12.8, _NUMPY, rounding=0.05)),
        ("thompson", "obedient", simulated(5.2, _NUMPY, rounding=0.05)),
        ("ucb1", "rational", exact(400 * 11 / 140, "nobody ever tries arm 1")),
    ):
        found = simulate(_scenario(_NOISY, 400, planner, consumer, 10_000))
        yield known.claim(f"{planner}'s regret with {consumer} consumers", found["regret"])
    for planner in ("ucb1", "thompson"):
        table = abm.audit(_scenario(_NOISY, 20, planner, "obedient", 2), workers=1).table
        first = table[table["verdict"] == "violated"].iloc[0]
        known = exact(-0.1, "the gap between the prior means")
        yield Claim(f"{planner}'s first violation", known, first["gain"], first["stderr"])


@check("bandit")
def exact_rational_play() -> Iterator[Claim]:
    """Regret and the share followed, with rational consumers on two Bernoulli arms."""
    for planner, shapes, rounds, *values in _RATIONAL:
        found = simulate(_scenario(_bernoulli(*shapes), rounds, planner, "rational", 20_000))
        for metric, value in zip(("regret", "followed"), values, strict=True):
            known = exact(value, _CARRIED, rounding=5e-6 if planner == "thompson" else 5e-4)
            yield known.claim(f"{planner} on {shapes}: {metric}", found[metric])


@check("bandit")
def bernoulli_optima() -> Iterator[Claim]:
    """The least regret on two Bernoulli arms, which `optimal_lp` attains and `calibrated` nears."""
    for shapes, rounds, regret in (
        (((4, 2), (1, 1)), 16, 0.74300),
        (((4, 2), (1, 1)), 20, 0.84227),
        (((3, 2), (2, 2)), 20, 0.83040),
    ):
        arms, name = _bernoulli(*shapes), f"{rounds} rounds on {shapes}"
        known = exact(regret, _PROGRAM, rounding=1e-5)
        yield known.claim(f"the least regret in {name}", theory.least_regret(arms, rounds))
        yield from _obeyed(f"optimal_lp in {name}", known, arms, rounds, "optimal_lp")
        found = simulate(_scenario(arms, rounds, "calibrated", "rational", 40_000))
        yield known.claim(f"calibrated's regret in {name}", found["regret"], "at least")


@check("bandit")
def warm_starts_and_payments() -> Iterator[Claim]:
    """What it takes to have Thompson sampling obeyed, against Beta(2, 2)."""
    for first, count in {(3, 2): 3, (6, 2): 10}.items():
        least = theory.least_warm_start(_bernoulli(first, (2, 2)))
        yield exact(count, _CARRIED).claim(f"the least warm start for Beta{first}", least)
    for first, values in {(3, 2): (2.4248, 1.1268), (30, 10): (1.7642, 1.1399)}.items():
        found = simulate(_scenario(_bernoulli(first, (2, 2)), 60, "paying", _SCEPTIC, 20_000))
        for metric, value in zip(("regret", "paid"), values, strict=True):
            known = exact(value, _CARRIED, rounding=5e-5)
            yield known.claim(f"paying, for Beta{first}: {metric}", found[metric])


@check("bandit")
def hidden_regret() -> Iterator[Claim]:
    """Hidden exploration of Thompson with rational consumers, over 5,000 rounds."""
    hidden = {**_HIDDEN, "warmup": 20, "epsilon": 0.012}  # F / 3
    lost = simulate(_scenario(_NOISY, 5000, hidden, "rational", 10_000))["regret"]
    yield simulated(34, _NUMPY, 1, 0.5).claim("hidden exploration's regret at ε = F/3", lost)


@check("bandit")
def growth_with_the_horizon() -> Iterator[Claim]:
    """The exponent of T between 2,000 and 16,000 rounds, which is near its limit to within 0.05."""
    cases: list[tuple[str, Any, Any, float, str]] = [
        ("full_transparency", _NOISY, "full_transparency", 1, _KREMER),
        ("public_recommendation", _TWO, "public_recommendation", 1, _KREMER),
        ("threshold", _TWO, "threshold", 0, _KREMER),
        ("batched_threshold", _NOISY, "batched_threshold", 2 / 3, _KREMER),
        ("hidden_exploration", _NOISY, _HIDDEN, 1 / 2, _MANSOUR),
    ]
    for name, arms, planner, exponent, source in cases:
        sweep = {"sweep": {"rounds": [2000, 16_000]}}
        cells = run(_scenario(arms, 1, planner, "rational", 3000) | sweep)
        regrets = np.column_stack([cell.final("regret") for cell in cells])
        fit = fit_exponent(np.array([cell.rounds for cell in cells]), regrets)
        known = Known(exponent, "literature", source, rounding=0.05)
        relation: Any = "at most" if planner is _HIDDEN else "equals"
        yield known.claim(f"{name}'s exponent of T", fit, relation)
