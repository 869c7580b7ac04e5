"""The experiment model against day-level NumPy, and `abm plan` from start to finish."""

import tempfile
from collections.abc import Iterator
from typing import Any

from benchmarks.harness import Timing, markdown, process_seconds, product, timed
from benchmarks.peers.planning import numpy_days, numpy_revenue

_RATES, _DAYS = [0.03, 0.03, 0.03, 0.033], 28
_DESIGNS: dict[str, dict[str, Any]] = {  # each for all the days, and as the peer plays it
    "fixed": {},
    "group_sequential": {"boundary": "obrien_fleming", "futility": 0},
    "sequential": {"lift": 0.1},
    "thompson": {"lift": 0.1},
}


def _ours(arms: dict[str, Any], design: str, traffic: int, replications: int) -> Timing:
    scenario = {"model": "experiment", "rounds": _DAYS, "traffic": traffic, "record": []}
    parts = {"arms": {"rates": _RATES, **arms}, "design": {"kind": design, **_DESIGNS[design]}}
    return timed(product, {**scenario, **parts, "replications": replications}, "shipped", repeats=3)


def _row(name: str, traffic: int, count: int, ours: Timing, peer: Timing) -> tuple[str, ...]:
    seconds = f"{ours.seconds:.3f}", f"{peer.seconds:.3f}", f"{peer.seconds / ours.seconds:.1f}x"
    return name, f"{traffic:,}", f"{count:,}", *seconds, f"{ours.figure:.3f} / {peer.figure:.3f}"


def _designs(scale: int) -> str:
    rows = []
    for traffic, count in ((20_000, 10_000), (20_000, 200_000 // scale), (2000, 200_000 // scale)):
        for design in _DESIGNS:
            ours = _ours({"kind": "conversion"}, design, traffic, count)
            peer = timed(numpy_days, design, _RATES, traffic, _DAYS, count, repeats=3)
            rows.append(_row(design, traffic, count, ours, peer))
    revenue, count = {"kind": "revenue", "order_value": 80, "sigma": 1.5}, 10_000 // scale
    peer = timed(numpy_revenue, _RATES, 1.5, 20_000, _DAYS, count, repeats=1)
    rows.append(_row("fixed, revenue", 20_000, count, _ours(revenue, "fixed", 20_000, count), peer))
    header = "Design", "Traffic", "Replications", "Ours, s", "NumPy, s", "Gain", "Shipped"
    return markdown("Four arms for 28 days, against day-level NumPy", header, rows)


def _command() -> str:
    rows = []
    line = ["-m", "abm", "plan", "--baseline", "3%", "--lift", "10%", "--variants", 3, "--days", 28]
    process_seconds(*line, "--traffic", 100, "--order-value", 80, "--replications", 100)  # compiles
    for traffic in (200, 20_000, 200_000_000):
        with tempfile.TemporaryDirectory() as folder:
            cases: list[list[object]] = [[], ["--out", folder], ["--order-value", 80]]
            seconds = [process_seconds(*line, "--traffic", traffic, *more) for more in cases]
        rows.append((f"{traffic:,}", *(f"{each:.1f}" for each in seconds)))
    title = "`abm plan` for four arms and 28 days: wall-clock seconds, start-up included"
    return markdown(title, ("Traffic", "Conversions", "With the report", "Revenue"), rows)


def run(quick: bool) -> Iterator[str]:
    yield _designs(10 if quick else 1)
    yield _command()
