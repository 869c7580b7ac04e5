"""Payments, identities and convergence in peer prediction."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from abm.claims.claim import Claim, Known, check, exact, run, simulate, simulated, study
from abm.models.peer_prediction import PeerPrediction, theory
from abm.results.convergence import converged_curve

_PAPER = "Feng, Yu and Chen (2022)"
_SIGNALS = {"kind": "joint", "matrix": [[0.4, 0.1], [0.1, 0.4]]}
_CURVES = {  # the raters, and the share converged by rounds 51, 101, 201 and 401
    "hedge at rate ln(3)/2": ({"kind": "hedge", "rate": math.log(3) / 2}, (0.11, 0.31, 0.63, 0.90)),
    "hedge at rate 1": ({"kind": "hedge", "rate": 1}, (0.31, 0.55, 0.80, 0.96)),
    "follow_the_leader": ({"kind": "follow_the_leader"}, (0.50, 0.71, 0.88, 0.98)),
    "perturbed_leader": ({"kind": "perturbed_leader", "noise": 8}, (0.17, 0.40, 0.70, 0.93)),
}


def _game(raters: Any, rounds: int = 200, **keys: Any) -> dict[str, Any]:
    return study("peer_prediction", rounds, 4000, signals=_SIGNALS, raters=raters) | keys


def _fixed(right_on_0: float, right_on_1: float) -> dict[str, Any]:
    strategy = [[right_on_0, 1 - right_on_0], [1 - right_on_1, right_on_1]]
    return {"kind": "fixed", "strategy": strategy}


@check("peer_prediction")
def payments() -> Iterator[Claim]:
    """What raters with fixed strategies earn."""
    for p, q in [((1, 1), (1, 1)), ((0, 0), (0, 0)), ((1, 1), (0, 0)), ((0.9, 0.7), (0.6, 0.8))]:
        known = Known(0.3 * (sum(p) - 1) * (sum(q) - 1), "literature", _PAPER)
        text = f"correlated agreement pays 0.3(p0 + p1 − 1)(q0 + q1 − 1) at p = {p}, q = {q}"
        yield known.claim(text, simulate(_game([_fixed(*p), _fixed(*q)]))["payment"])
    table = {"output_agreement": (0.8, 1), "peer_truth_serum": (1.6, 1), "dmi": (0.0225, 0)}
    for mechanism, values in table.items():
        limit = mechanism == "peer_truth_serum"  # reached at a rate of about ln T / T
        size = {"rounds": 10_000, "replications": 200} if limit else {"rounds": 200}
        for name, rater, value in zip(("truthful", "always-1"), (1, 0), values, strict=True):
            known = exact(value, "its definition", rounding=1e-3 if limit else 1e-9)
            scenario = _game(_fixed(rater, 1), mechanism=mechanism, **size)
            yield known.claim(f"{mechanism} pays {name} raters", simulate(scenario)["payment"])


@check("peer_prediction")
def identities() -> Iterator[Claim]:
    """The four strategies' totals, in every round of every run."""
    setup = PeerPrediction.build({"rounds": 200, "signals": _SIGNALS, "raters": "hedge"})
    model, worst = setup.model(500), np.zeros(3)
    while model.running:
        model.step()
        for rater in model.raters:
            r1, r2, r3, r4 = rater.totals[0, [0, 1, 1, 0]] + rater.totals[1, [1, 0, 1, 0]]
            worst = np.maximum(worst, np.abs([r1 + r2, r3 + r4, r3]).max(axis=1))
    yield Known(0, "literature", _PAPER).claim("the largest |R1 + R2|", worst[0])
    yield Known(0, "literature", _PAPER).claim("the largest |R3 + R4|", worst[1])
    yield Known(1, "literature", _PAPER).claim("the largest |R3|", worst[2], "at most")


@check("peer_prediction")
def hedge_shares() -> Iterator[Claim]:
    """Two Hedge raters are as likely to flip every answer as to tell the truth."""
    for round, share in ((20, 0.186), (50, 0.405), (100, 0.493)):
        found = simulate(_game({"kind": "hedge", "rate": 0.5}, round, replications=40_000))
        known = simulated(share, "two Hedge raters", rounding=0.0005)
        for metric in ("truthful", "permuted"):
            yield known.claim(f"hedge is {metric} in round {round}", found[metric])


@check("peer_prediction")
def convergence_curves() -> Iterator[Claim]:
    """The paper's figure, on the signals that its public code samples."""
    signals = {"kind": "joint", "matrix": [[0.4, 0.2], [0.2, 0.2]]}
    for name, (raters, shares) in _CURVES.items():
        (cell,) = run(_game(raters, 800, signals=signals, replications=10_000))
        curve = converged_curve(cell, [51, 101, 201, 401])
        for row, share in zip(curve.to_dict("records"), shares, strict=True):
            known = simulated(share, f"the set-up of {_PAPER}", stderr=0.01)
            text = f"{name} has converged by round {row['round']}"
            yield Claim(text, known, row["share"], row["stderr"])


@check("peer_prediction")
def collusion() -> Iterator[Claim]:
    """No regret does not imply truthfulness."""
    found = simulate(_game("colluding", 1000))
    paid = "colluders earn the truthful payment"
    chance = "colluders' reports match their signals only by chance"
    yield Known(0.3, "literature", _PAPER).claim(paid, found["payment"])
    yield Known(0.5, "literature", _PAPER).claim(chance, found["accuracy"])
    yield Known(0, "literature", _PAPER).claim(
        "colluders have no regret", found["regret"], "at most"
    )


@check("peer_prediction")
def effort() -> Iterator[Claim]:
    """What looking is worth, against a careful peer."""
    for mechanism, value in (("correlated_agreement", 0.3), ("output_agreement", 0.8 - 0.5)):
        known = exact(value, "the truthful payment less a fixed report's")
        found = theory.highest_effort_cost(theory.mechanism_for(_SIGNALS, mechanism))
        yield known.claim(f"{mechanism} buys effort up to a cost", found)
    paid = simulate(_game(["constant", "careful"], effort_cost=0.1))["payment_0"]
    text = "correlated agreement pays a rater who does not look"
    yield exact(0, "its definition").claim(text, paid)
