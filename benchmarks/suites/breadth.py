"""Every planner, seller, rater and learner, on a small and a large problem.

This looks for slow paths. A figure is the rate of one batch over the first 2,000 rounds, or over
as many as fit in a quarter of a second, with preparation and records left out.
"""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import abm.models  # noqa: F401  (registers every kind)
from abm.core.compiled import on_compile
from abm.core.errors import InputError
from abm.core.setup import Setup
from abm.experiment.running.batch import short_lived
from abm.experiment.running.cost import measure
from abm.experiment.scenarios.keys import family_in
from benchmarks.harness import markdown

SIZES = (1, 100, 10_000)
_REQUIRED = {"inner": "thompson", "period": 20, "window": 200, "budget": 10}
_TWO_VALUES = [{"kind": "discrete", "values": [-1, 1], "probs": [p, 1 - p]} for p in (0.4, 0.6)]


def _arms(count: int) -> list[dict[str, Any]]:
    """Problems of one size; a kind is timed on the first that it accepts."""
    priors = [{"kind": "beta", "a": 2 + 1 / (arm + 1), "b": 2} for arm in range(count)]
    every = [
        {"kind": "bernoulli", "means": np.linspace(0.2, 0.8, count).tolist()},
        {"kind": "bernoulli", "priors": priors},
        {"kind": "deterministic", "priors": priors},
        {"kind": "deterministic", "priors": (_TWO_VALUES * count)[:count]},
        {"kind": "linear", "count": count, "dimension": 5},
    ]
    return [{"arms": arms} for arms in every[: 1 if count > 100 else None]]


def _labels(count: int) -> list[dict[str, Any]]:
    prior = [1 / count] * count
    return [{"signals": {"kind": "accuracies", "accuracies": [0.8, 0.7], "prior": prior}}]


def _market(dimension: int) -> list[dict[str, Any]]:
    return [{"market": {"kind": "orthant", "dimension": dimension}}]


_FAMILIES: dict[tuple[str, str], dict[str, list[dict[str, Any]]]] = {
    ("bandit", "planner"): {"2 arms": _arms(2), "1,000 arms": _arms(1000)},
    ("pricing", "seller"): {"d = 2": _market(2) + _market(1), "d = 50": _market(50)},
    ("peer_prediction", "raters"): {"2 labels": _labels(2), "5 labels": _labels(5)},
    ("mdp", "learner"): {
        f"{n} states": [{"environment": {"kind": "river_swim", "states": n}}] for n in (6, 100)
    },
}


def _accepted(model: str, part: dict[str, Any], problems: list[dict[str, Any]]) -> Setup | None:
    for rounds in (2000, 100):
        for problem in problems:
            try:
                return Setup.build({"kind": model, "rounds": rounds, **problem, **part})
            except InputError:
                continue
    return None


def _rate(setup: Setup, replications: int) -> str:
    cost, compiled = measure(setup.prepared(), replications, replications), list[None]()
    size = min(replications, cost.quickest)
    with short_lived(setup, range(size)) as model, on_compile(lambda: compiled.append(None)):
        began = time.process_time()
        while model.running and time.process_time() - began < 0.25:
            model.advance(model.round + 1 + model.round // 8)
        rate = model.round * size / (time.process_time() - began) / 1e6
    if compiled:
        return _rate(setup, replications)
    return np.format_float_positional(rate, 2, fractional=False, trim="-")


def run(quick: bool) -> Iterator[str]:
    """A table for each family."""
    for (model, part), every in _FAMILIES.items():
        sizes = dict(list(every.items())[: 1 if quick else None])
        family, rows = family_in(Setup.kinds[model].parameters()[part].annotation), []
        for name, kind in sorted(family.kinds.items() if family else ()):
            needed = [key for key, field in kind.parameters().items() if field.is_required()]
            table, row = {"kind": name, **{key: _REQUIRED.get(key) for key in needed}}, [name]
            for problems in sizes.values():
                if setup := _accepted(model, {part: table}, problems):
                    _rate(setup, 1)  # loads the kernels
                row += [_rate(setup, size) if setup else "" for size in SIZES]
            rows.append(row)
        header = [part, *(f"{problem}, R = {size:,}" for problem in sizes for size in SIZES)]
        yield markdown(
            f"Millions of rounds a second in `{model}`. A blank was refused.", header, rows
        )
