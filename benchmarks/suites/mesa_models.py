"""Sweeping Mesa's own examples, beside `mesa.batch_run`."""

import inspect
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

from benchmarks.harness import markdown, timed

_SWEEPS: dict[str, dict[str, list[Any]]] = {
    "BoltzmannWealth": {"n": [50, 100, 200]},
    "Schelling": {"homophily": [0.6, 0.75, 0.9]},
}


def _ours(name: str, steps: int, replications: int) -> Callable[[], float]:
    import abm

    scenario = {
        "model": "mesa",
        "rounds": steps,
        "replications": replications,
        "simulation": f"mesa.examples:{name}",
        "sweep": {f"simulation.{key}": values for key, values in _SWEEPS[name].items()},
    }
    abm.run(scenario, workers=1, overrides={"rounds": 1, "replications": 1})
    return lambda: len(abm.run(scenario, workers=1).summary)


def _theirs(name: str, steps: int, replications: int) -> Callable[[], float]:
    import mesa
    import mesa.examples
    import pandas as pd

    seeds = "rng" in inspect.signature(mesa.batch_run).parameters
    repeats = {"rng": list(range(replications))} if seeds else {"iterations": replications}
    kind = getattr(mesa.examples, name)

    def work() -> float:
        rows = mesa.batch_run(
            kind, _SWEEPS[name], max_steps=steps, display_progress=False, **repeats
        )
        return len(pd.DataFrame(rows))

    return work


def run(quick: bool) -> Iterator[str]:
    """The table. `batch_run` returns the last step alone; ours stores a hundred."""
    rows, scale = [], 3 if quick else 10
    for name, steps, replications in [
        ("BoltzmannWealth", 100, 2 * scale),
        ("Schelling", 30, scale),
        ("BoltzmannWealth", 50 * scale, 2),
        ("BoltzmannWealth", 500 * scale, 2),
    ]:
        ours, theirs = (
            timed(each, name, steps, replications, repeats=3) for each in (_ours, _theirs)
        )
        seconds = f"{ours.seconds:.2f}", f"{theirs.seconds:.2f}"
        memory = f"{ours.megabytes:.0f}", f"{theirs.megabytes:.0f}"
        rows.append((name, f"{steps:,}", replications, *seconds, *memory))
    header = (
        "Example",
        "Steps",
        "Replications",
        "Ours, s",
        "batch_run, s",
        "Ours, MB",
        "batch_run, MB",
    )
    yield markdown(f"Three swept values on one core, on Mesa {version('mesa')}.", header, rows)
