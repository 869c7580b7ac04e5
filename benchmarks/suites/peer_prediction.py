"""Raters who learn: Hedge beside its peers, and then every rater and mechanism."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import abm
from abm.models.peer_prediction.mechanisms import Mechanism
from abm.models.peer_prediction.raters import RaterRule
from benchmarks.harness import markdown, product, timed
from benchmarks.peers.peer_prediction import AGREEMENT, RATE, jax_hedge, numpy_hedge


def _scenario(rounds: int, replications: int, **keys: Any) -> dict[str, Any]:
    same, other = AGREEMENT / 2, (1 - AGREEMENT) / 2
    return {
        "model": "peer_prediction",
        "rounds": rounds,
        "replications": replications,
        "seed": 1,
        "record": [],
        "signals": {"kind": "joint", "matrix": [[same, other], [other, same]]},
        "raters": {"kind": "hedge", "rate": RATE},
        **keys,
    }


def _beside_peers(quick: bool) -> Iterator[list[object]]:
    """The peers play as many rounds of a long job as show their rate."""
    for rounds, size in [(100, 10_000), (30_000, 10_000), (300_000, 1000), (2_000_000, 100)]:
        rounds = max(100, rounds // 10) if quick else rounds
        ours, part = timed(product, _scenario(rounds, size), "truthful"), min(rounds, 10**7 // size)
        peers = [
            timed(jax_hedge, part, size, False),
            timed(jax_hedge, part, size, True),
            timed(numpy_hedge, min(part, 10_000), size, repeats=1),
        ]
        played = rounds, part, part, min(part, 10_000)
        rates = [n * size / t.seconds for n, t in zip(played, (ours, *peers), strict=True)]
        yield [
            f"{rounds:,}",
            f"{size:,}",
            *(f"{rate / 1e6:.0f}" for rate in rates),
            " / ".join(f"{rates[0] / rate:.1f}x" for rate in rates[1:3]),
            f"{ours.megabytes:.0f}",
            f"{ours.figure:.3f} / {peers[0].figure:.3f}",
        ]


def _every_kind(quick: bool) -> Iterator[list[object]]:
    rounds, replications = 100 if quick else 1000, 1000
    sizes = [(2, 2), (4, 2), (2, 10)]
    games = {kind: {"raters": {"kind": kind}} for kind in RaterRule.kinds}
    games |= {
        f"hedge, {m}": {"raters": {"kind": "hedge"}, "mechanism": {"kind": m}}
        for m in Mechanism.kinds
        if m != Mechanism.default_kind
    }
    for name, keys in games.items():
        row: list[object] = [name]
        for labels, raters in sizes:
            signals = {
                "kind": "accuracies",
                "accuracies": [0.8] * raters,
                "prior": [1 / labels] * labels,
            }
            work = product(_scenario(rounds, replications, signals=signals, **keys), "truthful")
            began = time.process_time()
            work()
            row.append(f"{rounds * replications / (time.process_time() - began) / 1e6:.1f}")
        yield row


def _many_joints(mechanism: str, count: int) -> Callable[[], float]:
    """Random joints with the sizes of the edX questions'."""
    rng, rows = np.random.default_rng(1), []
    sizes = np.repeat([21, 6, 5, 4, 3, 2], [1, 15, 44, 234, 490, 164])
    for question, size in enumerate(sizes[:: len(sizes) // count]):
        given = rng.dirichlet(np.ones(size), size) + np.eye(size)
        joint = given.T * rng.dirichlet(np.ones(size)) @ given
        rows += [(question, *at, p / joint.sum()) for at, p in np.ndenumerate(joint)]
    table = pd.DataFrame(rows, columns=["question", "first", "second", "probability"])
    parts = {"signals": {"kind": "joints", "path": table}, "mechanism": mechanism, "record": None}
    study = {**_scenario(1000, 100, **parts), "sweep": {"signals.question": "all"}}
    abm.run({**study, "sweep": {"signals.question": [1]}}, workers=1)
    return lambda: float(abm.run(study, workers=1).pooled["mean"][0])


def _scoring(labels: int, raters: int, each: int) -> Callable[[], float]:
    """A CSV of so many labels, with `each` on an item, from reading it to the saved report."""
    rng, folder = np.random.default_rng(1), tempfile.TemporaryDirectory()
    item, place = np.divmod(np.arange(labels), each)
    rater = (rng.integers(raters, size=labels)[item] + place) % raters
    label = (item + (rng.random(labels) > 0.6 + 0.35 * rater / raters)) % 2
    table = pd.DataFrame({"rater": rater, "item": item, "label": label, "truth": item % 2})
    table.to_csv(path := Path(folder.name, "labels.csv"), index=False)
    abm.score(table[:1000])
    return lambda: abm.score(path, out=folder.name, truth="truth").rankings["spearman"][0]


def _real_sizes(quick: bool) -> Iterator[list[object]]:
    joints, labels = (94, 10**5) if quick else (948, 10**6)
    jobs: dict[str, tuple[Any, ...]] = {
        f"About {joints} joints × 100 replications × 1,000 rounds, {kind}": (
            _many_joints,
            kind,
            joints,
        )
        for kind in ("correlated_agreement", "dmi")
    }
    for raters, each in (20_000, 5), (1000, 1000):
        name = f"Score {labels:,} labels by {raters:,} raters, {each:,} an item, four mechanisms"
        jobs[name] = _scoring, labels, raters, each
    for name, job in jobs.items():
        timing = timed(*job, repeats=1)
        yield [name, f"{timing.seconds:.1f}", f"{timing.megabytes:.0f}"]


def run(quick: bool) -> Iterator[str]:
    """The tables."""
    header = ["Rounds", "Replications", "Ours", "JAX", "JAX, reduced", "NumPy, reduced"]
    yield markdown(
        "Two Hedge raters under correlated agreement, in millions of rounds a second",
        [*header, "Ours over JAX / reduced", "Our peak MB", "Truthful share, ours / JAX"],
        _beside_peers(quick),
    )
    yield markdown(
        "Every rater and mechanism at 1,000 replications, in millions of rounds a second, without "
        "the search for equilibria",
        ["Raters", "2 labels, 2 raters", "4 labels, 2 raters", "2 labels, 10 raters"],
        _every_kind(quick),
    )
    yield markdown("Sweeps and files", ["Job", "Seconds", "Peak MB"], _real_sizes(quick))
