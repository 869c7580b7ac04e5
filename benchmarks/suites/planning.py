"""The experiment model against day-level NumPy, and `abm plan` from start to finish."""

import itertools
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.harness import Timing, markdown, process_seconds, product, timed
from benchmarks.peers.planning import numpy_days, numpy_revenue

_RATES, _DAYS = [0.03, 0.03, 0.03, 0.033], 28
_BATCH = 2000
_DESIGNS: dict[str, dict[str, Any]] = {  # each for all the days, and as the peer plays it
    "fixed": {},
    "group_sequential": {"boundary": "obrien_fleming", "futility": 0},
    "sequential": {},
    "thompson": {},
}


def _model_alone(test: dict[str, Any], replications: int) -> Callable[[], float]:
    """The simulation and its metrics, without a results folder."""
    from abm.experiment.running.batch import play
    from abm.models.experiment import Experiment

    setup, everything = Experiment.build(test), range(replications)
    play(setup, range(1), [])

    def work() -> float:
        batches = (play(setup, everything[i : i + _BATCH], []) for i in everything[::_BATCH])
        return sum(float(each.records["shipped"].sum()) for each in batches) / replications

    return work


def _row(arms: dict[str, Any], design: str, traffic: int, count: int, peer: Timing) -> list[str]:
    parts = {"arms": {"rates": _RATES, **arms}, "design": {"kind": design, **_DESIGNS[design]}}
    test = {"rounds": _DAYS, "traffic": traffic, **parts}
    scenario = {"model": "experiment", "record": [], "replications": count, **test}
    alone = timed(_model_alone, test, count, repeats=3)
    stored = timed(product, scenario, "shipped", repeats=3)
    gains = [f"{peer.seconds / each.seconds:.1f}x" for each in (alone, stored)]
    shipped = f"{stored.figure:.3f} / {peer.figure:.3f}"
    return [f"{design}, {arms['kind']}", f"{traffic:,}", f"{peer.seconds:.2f}", *gains, shipped]


def _designs(count: int) -> str:
    rows = []
    for traffic, design in itertools.product((20_000, 2000), _DESIGNS):
        peer = timed(numpy_days, design, _RATES, traffic, _DAYS, count, repeats=3)
        rows.append(_row({"kind": "conversion"}, design, traffic, count, peer))
    revenue = {"kind": "revenue", "order_value": 80, "sigma": 1.5}
    peer = timed(numpy_revenue, _RATES, 1.5, 20_000, _DAYS, count // 10, repeats=1)
    rows.append(_row(revenue, "fixed", 20_000, count // 10, peer))
    header = "Design", "Traffic", "NumPy, s", "The model", "`abm.run`", "Shipped, ours / NumPy"
    title = f"Four arms for 28 days, {count:,} replications (a tenth for revenue): gain over NumPy"
    return markdown(title, header, rows)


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
    yield _designs(10_000 if quick else 100_000)
    yield _command()
