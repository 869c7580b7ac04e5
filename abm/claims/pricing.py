"""Sellers' losses and earnings, and what a patient buyer can take from them."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from abm.claims.claim import Claim, Known, check, exact, run, simulate, simulated, study

_LOOP = "a scalar loop"
_BUYERS = (("first", 0), ("first", 10), ("first", 100), ("random", 10), ("random", 100))
# For each buyer above: the mean of 100 runs, and its standard error.
_LOSSES: dict[tuple[str, str, int], dict[str, tuple[tuple[float, float], ...]]] = {
    ("ellipsoid", "estimate", 5): {
        "absolute_loss": ((6.8, 0.1), (3151, 67), (7165, 61), (6.8, 0.1), (7.0, 0.1)),
        "ball_loss": ((24.8, 0.2), (9286, 43), (10000, 0), (24.9, 0.2), (25.4, 0.2)),
    },
    ("ellipsoid", "estimate", 10): {
        "absolute_loss": ((13.0, 0.1), (64.6, 0.8), (6836, 45), (13.1, 0.1), (13.4, 0.1)),
        "ball_loss": ((37.7, 0.3), (163, 2), (10000, 0), (37.8, 0.3), (39.2, 0.4)),
    },
    ("ellipsoid", "revenue", 5): {"regret": ((129, 1), (3450, 62), (7165, 61), (129, 1), (129, 1))},
    ("ellipsoid", "revenue", 10): {"regret": ((391, 2), (393, 2), (6836, 45), (391, 2), (390, 2))},
    ("gradient_descent", "estimate", 5): {
        "absolute_loss": ((125.4, 0.5), (132.8, 0.5), (195.9, 0.4), (125.6, 0.6), (128.0, 0.6)),
        "ball_loss": ((244, 2), (247, 2), (294, 2), (246, 2), (256, 2)),
    },
    ("gradient_descent", "estimate", 10): {
        "absolute_loss": ((130.4, 0.3), (137.4, 0.3), (197.3, 0.3), (130.7, 0.3), (133.1, 0.3)),
        "ball_loss": ((263, 2), (265, 2), (312, 2), (264, 2), (277, 2)),
    },
}


def _scenario(dimension: int, seller: Any, **keys: Any) -> dict[str, Any]:
    market = {"kind": "orthant", "dimension": dimension}
    return study("pricing", 10_000, 96, market=market, seller=seller) | keys


@check("pricing")
def classic_losses() -> Iterator[Claim]:
    """The ellipsoid and gradient descent, with early and with random lies."""
    variants = {
        f"{budget} lies, {strategy}": {
            "buyer": {"kind": "corrupted", "budget": budget, "strategy": strategy}
        }
        for strategy, budget in _BUYERS
    }
    for (kind, objective, d), losses in _LOSSES.items():
        seller = {"kind": kind, "objective": objective}
        cells = run(_scenario(d, seller, variants=variants))
        for loss, row in losses.items():
            for cell, (value, stderr) in zip(cells, row, strict=True):
                text = f"{kind}'s {loss} at d = {d} ({cell.variant})"
                yield simulated(value, _LOOP, stderr, 0.05).claim(text, cell.summary[loss])


@check("pricing")
def shallow_cuts() -> Iterator[Claim]:
    """The ellipsoid that knows the buyers' noise."""
    scenario = _scenario(5, "ellipsoid", buyer={"kind": "noisy", "sd": 0.001})
    known = simulated(602, _LOOP, 3, rounding=0.5)
    yield known.claim("ellipsoid's regret with noise of 0.001", simulate(scenario)["regret"])


@check("pricing")
def one_dimension() -> Iterator[Claim]:
    """Bounds for a single hidden value."""
    seller = {"kind": "binary_search", "objective": "estimate"}
    known = exact(1, "errors of at most 1/2, 1/4, ...")
    measured = simulate(_scenario(1, seller))["absolute_loss"]
    yield known.claim("binary search's absolute loss", measured, "at most")
    phases = math.ceil(math.log2(math.log2(10_000))) + 1
    known = Known(2 * phases + 1, "literature", "Kleinberg and Leighton (2003): 2 for each phase")
    measured = simulate(_scenario(1, "kleinberg_leighton"))["regret"]
    yield known.claim("kleinberg_leighton's regret", measured, "at most")


@check("pricing")
def two_segments() -> Iterator[Claim]:
    """Three buyers in ten would pay 100 and the others 10, whatever the item."""
    items = pd.DataFrame({"colour": [0, 1] * 10, "value": [100] * 6 + [10] * 14})
    market = {"kind": "table", "path": items, "features": ["colour"], "value": "value"}
    known = exact(570_000, "95% of the best single price's 30 a round")
    measured = simulate(study("pricing", 20_000, 20, market=market))["revenue"]
    yield known.claim("robust's revenue from two segments", measured, "at least")


@check("pricing")
def patient_buyer() -> Iterator[Claim]:
    """A buyer who does not discount refuses until binary search has ended, then pays nothing."""
    buyer = {"kind": "patient", "discount": 1, "samples": 4}
    scenario = _scenario(1, "binary_search", buyer=buyer, rounds=1000, replications=2)
    scenario["market"]["length"] = 0.7
    known = exact(0.7 * (1000 - 10), "10 halvings, then 990 items for nothing")
    yield known.claim("a patient buyer's surplus", simulate(scenario)["surplus"])
