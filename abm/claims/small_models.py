"""Cascades, persuasion, sample means and Ulam's game."""

import math
from collections.abc import Iterator

from abm.claims.claim import Claim, Known, check, facts, simulate
from abm.models.cascade.theory import Ties, forecast


@check("cascade")
def late_people() -> Iterator[Claim]:
    """The hundredth person, with signals of accuracy 0.7."""
    p, q = 0.7, 0.3
    limits: dict[Ties, Known] = {
        "coin": Known(p * (1 + p) / (2 * (1 - p * q)), "exact theory", "p(1 + p) / (2(1 - pq))"),
        "own": Known(p**2 / (p**2 + q**2), "exact theory", "p² / (p² + q²)"),
    }
    for ties, known in limits.items():
        text = f"late people are right, with ties = {ties}"
        yield Claim(f"{text}, in theory", known, forecast(p, ties, 0, 100).correct)
        scenario = {"model": "cascade", "rounds": 100, "replications": 200_000}
        parts = {"signals": {"accuracy": p}, "people": {"ties": ties}}
        yield Claim(text, known, *simulate("correct", scenario | parts))


@check("persuasion")
def prosecutor() -> Iterator[Claim]:
    """With 30% guilty, the best scheme gets 60% convicted."""
    game = {"prior": [0.7, 0.3], "receiver_payoff": [[1, 0], [0, 1]], "sender_payoff": [[0, 1]] * 2}
    known = Known(0.6, "literature", "Kamenica and Gentzkow (2011)")
    scenario = {"model": "persuasion", "rounds": 1000, "replications": 1000, "game": game}
    (exact,) = facts(scenario)["theory"]["sender_payoff"]["values"]
    yield Claim("the share convicted, in theory", known, exact)
    yield Claim("the share convicted", known, *simulate("sender_payoff", scenario))


@check("sample_mean")
def coin_flips() -> Iterator[Claim]:
    """At least 60 heads in 100 fair flips."""
    coin = {"kind": "discrete", "values": [0, 1], "probs": [0.5, 0.5]}
    scenario = {"model": "sample_mean", "rounds": 100, "replications": 50_000}
    measured = simulate("tail", scenario | {"draws": coin, "margin": 0.1})
    exact = sum(math.comb(100, heads) for heads in range(60, 101)) / 2**100
    yield Claim("60 heads or more", Known(exact, "exact theory", "the binomial law"), *measured)
    bound = Known((5 / 6) ** 60 * (5 / 4) ** 40, "exact theory", "the Chernoff bound")
    yield Claim("60 heads or more are rarer than the bound", bound, *measured, relation="at most")


@check("ulam")
def one_in_a_million() -> Iterator[Claim]:
    """The questions that an adversarial responder can force."""
    for lies, questions in enumerate([20, 25, 29, 33]):
        game = {"size": 10**6, "lies": lies}
        scenario = {"model": "ulam", "rounds": 50, "replications": 2, "game": game}
        known = Known(questions, "exact theory", "the volume bound of Berlekamp (1964)")
        text = f"questions for one in a million, with lies = {lies}"
        yield Claim(text, known, *simulate("questions", scenario))
