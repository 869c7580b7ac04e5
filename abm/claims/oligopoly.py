"""Q-learning sellers, in the setting of Calvano, Calzolari, Denicolò and Pastorello (2020)."""

from collections.abc import Iterator
from typing import Any

import abm
from abm.claims.claim import Claim, Known, check, simulate
from abm.models.oligopoly.theory import logit_monopoly, logit_nash

_PAPER = "Calvano, Calzolari, Denicolò and Pastorello (2020), as public replications quote it"
_LOOP = "a scalar numba loop"


def market(replications: int, **sellers: Any) -> dict[str, Any]:
    """The paper's baseline, with some of the sellers' parameters changed."""
    size = {"rounds": 10**8, "replications": replications, "seed": 1, "record": []}
    return {"model": "oligopoly", "sellers": {"kind": "q_learning", **sellers}, **size}


@check("oligopoly")
def logit_prices() -> Iterator[Claim]:
    """The two ends of the grid of prices."""
    for count, prices in (2, (1.472927, 1.924981)), (3, (1.370163, 2)):
        for name, solve, price in zip(
            ("Nash", "monopoly"), (logit_nash, logit_monopoly), prices, strict=True
        ):
            known = Known(price, "exact theory", "the first-order condition", rounding=5e-7)
            found = solve([2] * count, [1] * count, outside=0, spread=0.25)
            yield Claim(f"the {name} price of {count} sellers", known, float(found[0]))


@check("oligopoly")
def collusion() -> Iterator[Claim]:
    """Patient sellers reach most of the monopoly's extra profit, and myopic ones little."""
    (cell,) = abm.run(market(48), workers=1).cells
    for text, values, known in (
        ("profit gain", "profit_gain", Known(0.849, "literature", _PAPER, 0.004, 0.0005)),
        ("share in equilibrium", "equilibrium", Known(0.505, "literature", _PAPER, 0.016, 0.0005)),
        ("rounds", "converged_round", Known(1.85e6, "independent simulator", _LOOP, 2e4, 5e3)),
    ):
        found = cell.summary[values]
        yield Claim(f"two sellers' {text}", known, float(found.mean), float(found.stderr))
    known = Known(0.223, "independent simulator", _LOOP, 0.008, 0.0005)
    myopic = simulate("profit_gain", market(32, discount=0, decay=2e-5))
    yield Claim("two myopic sellers' profit gain", known, *myopic)
    known = Known(0.646, "independent simulator", _LOOP, 0.005, 0.0005)
    yield Claim("three sellers' profit gain", known, *simulate("profit_gain", market(8, count=3)))
