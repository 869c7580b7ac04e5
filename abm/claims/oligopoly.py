"""Q-learning sellers, in the setting of Calvano, Calzolari, Denicolò and Pastorello (2020)."""

from collections.abc import Iterator
from typing import Any

from abm.claims.claim import Claim, Known, check, exact, simulate, simulated, study
from abm.models.oligopoly.theory import logit_monopoly, logit_nash

_PAPER = "Calvano, Calzolari, Denicolò and Pastorello (2020), as public replications quote it"
_LOOP = "a scalar numba loop"


def market(replications: int, **sellers: Any) -> dict[str, Any]:
    """The paper's baseline, with some of the sellers' parameters changed."""
    keys = {"sellers": {"kind": "q_learning", **sellers}, "seed": 1, "record": []}
    return study("oligopoly", 10**8, replications, **keys)


@check("oligopoly")
def logit_prices() -> Iterator[Claim]:
    """The two ends of the grid of prices."""
    for count, prices in (2, (1.472927, 1.924981)), (3, (1.370163, 2)):
        for name, solve, price in zip(
            ("Nash", "monopoly"), (logit_nash, logit_monopoly), prices, strict=True
        ):
            known = exact(price, "the first-order condition", rounding=5e-7)
            found = solve([2] * count, [1] * count, outside=0, spread=0.25)
            yield known.claim(f"the {name} price of {count} sellers", found[0])


@check("oligopoly")
def collusion() -> Iterator[Claim]:
    """Patient sellers reach most of the monopoly's extra profit, and myopic ones little."""
    found = simulate(market(48))
    for text, metric, known in (
        ("profit gain", "profit_gain", Known(0.849, "literature", _PAPER, 0.004, 0.0005)),
        ("share in equilibrium", "equilibrium", Known(0.505, "literature", _PAPER, 0.016, 0.0005)),
        ("rounds", "converged_round", simulated(1.85e6, _LOOP, 2e4, 5e3)),
    ):
        yield known.claim(f"two sellers' {text}", found[metric])
    gain = simulate(market(32, discount=0, decay=2e-5))["profit_gain"]
    yield simulated(0.223, _LOOP, 0.008, 0.0005).claim("two myopic sellers' profit gain", gain)
    gain = simulate(market(8, count=3))["profit_gain"]
    yield simulated(0.646, _LOOP, 0.005, 0.0005).claim("three sellers' profit gain", gain)
