"""Cascades, persuasion, sample means and Ulam's game."""

import math
from collections.abc import Iterator

from abm.claims.claim import Claim, Known, check, exact, facts, simulate, study
from abm.models.cascade.theory import Ties, forecast


@check("cascade")
def late_people() -> Iterator[Claim]:
    """The hundredth person, with signals of accuracy 0.7."""
    p, q = 0.7, 0.3
    limits: dict[Ties, Known] = {
        "coin": exact(p * (1 + p) / (2 * (1 - p * q)), "p(1 + p) / (2(1 - pq))"),
        "own": exact(p**2 / (p**2 + q**2), "p² / (p² + q²)"),
    }
    for ties, known in limits.items():
        text = f"late people are right, with ties = {ties}"
        yield known.claim(f"{text}, in theory", forecast(p, ties, 0, 100).correct)
        scenario = study("cascade", 100, 200_000, signals={"accuracy": p}, people={"ties": ties})
        yield known.claim(text, simulate(scenario)["correct"])


@check("persuasion")
def prosecutor() -> Iterator[Claim]:
    """With 30% guilty, the best scheme gets 60% convicted."""
    game = {"prior": [0.7, 0.3], "receiver_payoff": [[1, 0], [0, 1]], "sender_payoff": [[0, 1]] * 2}
    known = Known(0.6, "literature", "Kamenica and Gentzkow (2011)")
    scenario = study("persuasion", 1000, 1000, game=game)
    (share,) = facts(scenario)["theory"]["sender_payoff"]["values"]
    yield known.claim("the share convicted, in theory", share)
    yield known.claim("the share convicted", simulate(scenario)["sender_payoff"])


@check("sample_mean")
def coin_flips() -> Iterator[Claim]:
    """At least 60 heads in 100 fair flips."""
    coin = {"kind": "discrete", "values": [0, 1], "probs": [0.5, 0.5]}
    measured = simulate(study("sample_mean", 100, 50_000, draws=coin, margin=0.1))["tail"]
    chance = sum(math.comb(100, heads) for heads in range(60, 101)) / 2**100
    yield exact(chance, "the binomial law").claim("60 heads or more", measured)
    bound = exact((5 / 6) ** 60 * (5 / 4) ** 40, "the Chernoff bound")
    yield bound.claim("60 heads or more are rarer than the bound", measured, "at most")


@check("ulam")
def one_in_a_million() -> Iterator[Claim]:
    """The questions that an adversarial responder can force."""
    for lies, questions in enumerate([20, 25, 29, 33]):
        asked = simulate(study("ulam", 50, 2, game={"size": 10**6, "lies": lies}))["questions"]
        known = exact(questions, "the volume bound of Berlekamp (1964)")
        yield known.claim(f"questions for one in a million, with lies = {lies}", asked)
