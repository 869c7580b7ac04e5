"""Incentivized exploration: thresholds, regrets, safe rates, audits and growth."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import abm
from abm.claims.claim import Claim, Known, check, measured, run, simulate
from abm.models.bandit.incentives import theory
from abm.results.analysis import fit_exponent
from abm.results.stats import estimate


def _bernoulli(*shapes: tuple[float, float]) -> dict[str, Any]:
    return {"kind": "bernoulli", "priors": [{"kind": "beta", "a": a, "b": b} for a, b in shapes]}


_KREMER = "Kremer, Mansour and Perry (2014)"
_MANSOUR = "Mansour, Slivkins and Syrgkanis (2015)"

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
    parts = {"arms": arms, "planner": planner, "consumer": consumer}
    return {"model": "bandit", "rounds": rounds, "replications": count, "seed": 1, **parts}


def _obeyed(name: str, known: Known, arms: Any, rounds: int, planner: str) -> Iterator[Claim]:
    found = run(_scenario(arms, rounds, planner, _SCEPTIC, 40_000))[0].summary
    yield Claim(f"{name}, simulated", known, *measured(found["regret"]))
    obeyed = Known(0.999, "exact theory", "incentive compatibility")
    yield Claim(f"{name}: share followed", obeyed, float(found["followed"].mean), 0, "at least")


@check("bandit")
def optimal_thresholds() -> Iterator[Claim]:
    """Two deterministic arms, U[−1, 5] and U[−5, 5]."""
    yield Claim("α", Known(91 / 360, "exact theory", _KREMER, rounding=1e-6), theory.alpha(_TWO))
    for agents, (cuts, regret) in _OPTIMA.items():
        plan = theory.thresholds(_TWO, agents)
        for turn, cut in enumerate(cuts):
            known = Known(cut, "exact theory", _KREMER, rounding=1e-5)
            yield Claim(f"threshold of agent {turn + 2} of {agents:,}", known, plan.values[turn])
        name = f"threshold's regret with {agents:,} agents"
        known = Known(regret, "exact theory", _KREMER, rounding=1e-5)
        yield Claim(name, known, float(plan.regret(agents)))
        if agents <= 1000:
            yield from _obeyed(name, known, _TWO, agents, "threshold")


@check("bandit")
def disclosure_policies() -> Iterator[Claim]:
    """What a late round is worth on the same arms."""
    worths = {"no_information": 2, "full_transparency": 2.2528, "public_recommendation": 2.4222}
    for planner, worth in worths.items():
        scenario = {**_scenario(_TWO, 20, planner, _SCEPTIC, 100_000), "record": [19]}
        regrets = abm.run(scenario, workers=1).records(metrics="regret")["regret"].to_numpy()
        last = 2.6 - (regrets[1::2] - regrets[::2])
        known = Known(worth, "exact theory", _KREMER, rounding=5e-5)
        yield Claim(f"a late round with {planner}", known, *measured(estimate(last)))


@check("bandit")
def least_regrets() -> Iterator[Claim]:
    """Three deterministic arms with finite supports."""
    for agents, regret in {5: 1.028, 10: 1.034, 20: 1.034}.items():
        name = f"optimal_lp's regret with {agents} agents"
        known = Known(regret, "exact theory", "a separate linear program", rounding=1e-6)
        yield Claim(name, known, theory.least_regret(_THREE, agents))
        yield from _obeyed(name, known, _THREE, agents, "optimal_lp")


@check("bandit")
def safe_rates() -> Iterator[Claim]:
    """F / (2F + 0.1) on Beta(3, 2) and Beta(2, 2), where F is 0, 0, 1/70 and 2/65."""
    for warmup, epsilon in {0: 0, 1: 0, 2: 1 / 9, 10: 4 / 21}.items():
        known = Known(epsilon, "exact theory", _MANSOUR)
        yield Claim(f"safe ε after {warmup} pulls", known, theory.safe_epsilon(_NOISY, warmup))


@check("bandit")
def refusals() -> Iterator[Claim]:
    """UCB1 and Thompson over 400 rounds. The audit convicts both, in round 1."""
    regrets = {("ucb1", "obedient"): 12.8, ("thompson", "obedient"): 5.2}
    for (planner, consumer), regret in regrets.items():
        lost = simulate("regret", _scenario(_NOISY, 400, planner, consumer, 10_000))
        known = Known(regret, "independent simulator", "a NumPy simulator", rounding=0.05)
        yield Claim(f"{planner}'s regret with {consumer} consumers", known, *lost)
    known = Known(400 * 11 / 140, "exact theory", "nobody ever tries arm 1")
    lost = simulate("regret", _scenario(_NOISY, 400, "ucb1", "rational", 10_000))
    yield Claim("ucb1's regret with rational consumers", known, *lost)
    for planner in ("ucb1", "thompson"):
        table = abm.audit(_scenario(_NOISY, 20, planner, "obedient", 2), workers=1).table
        first = table[table["verdict"] == "violated"].iloc[0]
        known = Known(-0.1, "exact theory", "the gap between the prior means", rounding=1e-9)
        yield Claim(f"{planner}'s first violation", known, first["gain"], first["stderr"])


@check("bandit")
def exact_rational_play() -> Iterator[Claim]:
    """Regret and the share followed, with rational consumers on two Bernoulli arms."""
    for planner, shapes, rounds, *values in _RATIONAL:
        (cell,) = run(_scenario(_bernoulli(*shapes), rounds, planner, "rational", 20_000))
        rounding = 5e-6 if planner == "thompson" else 5e-4
        for metric, value in zip(("regret", "followed"), values, strict=True):
            known = Known(value, "exact theory", _CARRIED, rounding=rounding)
            yield Claim(f"{planner} on {shapes}: {metric}", known, *measured(cell.summary[metric]))


@check("bandit")
def bernoulli_optima() -> Iterator[Claim]:
    """The least regret on two Bernoulli arms, which `optimal_lp` attains and `calibrated` nears."""
    optima = {
        (((4, 2), (1, 1)), 16): 0.74300,
        (((4, 2), (1, 1)), 20): 0.84227,
        (((3, 2), (2, 2)), 20): 0.83040,
    }
    for (shapes, rounds), regret in optima.items():
        arms, name = _bernoulli(*shapes), f"{rounds} rounds on {shapes}"
        known = Known(regret, "exact theory", "a separate linear program", rounding=1e-5)
        yield Claim(f"the least regret in {name}", known, theory.least_regret(arms, rounds))
        yield from _obeyed(f"optimal_lp in {name}", known, arms, rounds, "optimal_lp")
        lost = simulate("regret", _scenario(arms, rounds, "calibrated", "rational", 40_000))
        yield Claim(f"calibrated's regret in {name}", known, *lost, "at least")


@check("bandit")
def warm_starts_and_payments() -> Iterator[Claim]:
    """What it takes to have Thompson sampling obeyed, against Beta(2, 2)."""
    for first, count in {(3, 2): 3, (6, 2): 10}.items():
        least = theory.least_warm_start(_bernoulli(first, (2, 2)))
        known = Known(count, "exact theory", _CARRIED)
        yield Claim(f"the least warm start for Beta{first}", known, least)
    for first, values in {(3, 2): (2.4248, 1.1268), (30, 10): (1.7642, 1.1399)}.items():
        (cell,) = run(_scenario(_bernoulli(first, (2, 2)), 60, "paying", _SCEPTIC, 20_000))
        for metric, value in zip(("regret", "paid"), values, strict=True):
            known = Known(value, "exact theory", _CARRIED, rounding=5e-5)
            text = f"paying, for Beta{first}: {metric}"
            yield Claim(text, known, *measured(cell.summary[metric]))


@check("bandit")
def hidden_regret() -> Iterator[Claim]:
    """Hidden exploration of Thompson with rational consumers, over 5,000 rounds."""
    hidden = {**_HIDDEN, "warmup": 20, "epsilon": 0.012}  # F / 3
    lost = simulate("regret", _scenario(_NOISY, 5000, hidden, "rational", 10_000))
    known = Known(34, "independent simulator", "a NumPy simulator", stderr=1, rounding=0.5)
    yield Claim("hidden exploration's regret at ε = F/3", known, *lost)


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
        yield Claim(f"{name}'s exponent of T", known, *measured(fit), relation)
