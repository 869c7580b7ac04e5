"""The experiment model's sample sizes, bounds, power and winner's curse."""

import math
from collections.abc import Iterator
from typing import Any

from abm.claims.claim import Claim, Known, check, exact, facts, run, simulate, study
from abm.results.stats import estimate

_ROUNDED = 0.0005


def _test(rates: list[float], size: int, days: int = 1, **design: Any) -> dict[str, Any]:
    """A test with `size` visitors an arm."""
    arms, traffic = {"kind": "conversion", "rates": rates}, size * len(rates) // days
    design = {"kind": "fixed", **design}
    return study("experiment", days, 40_000, traffic=traffic, arms=arms, design=design)


@check("experiment")
def sizes_and_bounds() -> Iterator[Claim]:
    """At a two-sided alpha of 0.05."""
    sizes = facts(_test([0.03] * 2, 1000, lift=0.1))["plan"]["sizes"]
    visitors = next(size["visitors"] for size in sizes if size["lift"] == 0.1)
    known = exact(53_211, "the pooled z-test's formula, as in statsmodels")
    yield known.claim("visitors an arm for power 0.8, 3% against 3.3%", visitors)
    (look,) = facts(_test([0.03] * 4, 50_000))["plan"]["looks"]
    known = Known(2.349, "literature", "Dunnett (1955)", rounding=_ROUNDED)
    yield known.claim("Dunnett's critical value for three variants", look["efficacy"])
    classic = _test([0.03] * 2, 50_000, 5, kind="group_sequential", boundary="obrien_fleming")
    known = Known(2.040, "literature", "O'Brien and Fleming (1979)", rounding=_ROUNDED)
    for k, look in enumerate(facts(classic)["plan"]["looks"], 1):
        yield known.claim(f"bound {k} of 5, over √(5 / {k})", look["efficacy"] * math.sqrt(k / 5))


@check("experiment")
def shipping() -> Iterator[Claim]:
    """How often a fixed test of four arms ships a variant."""
    for rates, size, share in (
        ([0.03] * 4, 140_000, 0.025),
        ([0.03, 0.03, 0.03, 0.033], 140_000, 0.986),
        ([0.03, 0.03, 0.033, 0.033], 75_000, 0.934),
    ):
        known = exact(share, "the multivariate normal", rounding=2 * _ROUNDED)
        shipped = simulate(_test(rates, size, 4))["shipped"]
        yield known.claim(f"an arm of {rates} is shipped, at {size:,} an arm", shipped)


@check("experiment")
def winners_curse() -> Iterator[Claim]:
    """3% against 3.3%, with 14,000 visitors an arm."""
    (cell,) = run(_test([0.03, 0.033], 14_000))
    shipped, lift = cell.summary["shipped"], estimate(cell.final("lift")[cell.final("shipped") > 0])
    for text, value, found in (("runs that ship", 0.300, shipped), ("their lift", 0.189, lift)):
        known = exact(value, "a sum over two binomials", rounding=_ROUNDED)
        yield known.claim(f"a small test: {text}", found)


@check("experiment")
def equal_arms() -> Iterator[Claim]:
    """Four equal arms of heavy-tailed revenue, with a weekly pattern and late orders."""
    arms = {"kind": "revenue", "rates": [0.03] * 4, "order_value": 80, "sigma": 1.5}
    arms |= {"weekly": [1, 1, 1, 1, 1.2, 2, 1.8], "delay": [0.5, 0.3, 0.2]}
    level = exact(0.025, "half of a two-sided alpha")
    for design in ("fixed", "group_sequential", "sequential", "thompson"):
        found = simulate(study("experiment", 14, 4000, traffic=10_000, arms=arms, design=design))
        yield level.claim(f"false winners of {design}", found["false_winner"], "at most")
