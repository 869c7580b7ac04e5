"""Whole processes, as a user waits for them: start-up, compiling, the report, and loading."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.features import Case, called, cases
from benchmarks.harness import (
    markdown,
    on_every_core,
    process_seconds,
    timed_together,
    tree_seconds,
)
from benchmarks.peers import bandit as peers
from benchmarks.suites.bandit import ARMS

_SCENARIO = f"""
model = "bandit"
rounds = 1000
replications = 1000
planner.kind = "ucb1"
arms = {{ kind = "bernoulli", means = {ARMS[10]} }}
"""


def run(quick: bool) -> Iterator[str]:
    """Two tables."""
    yield _processes(quick)
    yield _features(quick)


def _features(quick: bool) -> str:
    """Ray is left out of the small inputs when `quick`: they would all time its start."""
    with tempfile.TemporaryDirectory() as folder:
        pairs = zip(*(cases(Path(folder), n) for n in (1, 32 if quick else 256)), strict=True)
        ordered = [case for pair in pairs for case in pair]
        python, rows = (
            timed_together([(called, case.call) for case in [*ordered[::2], *ordered]]),
            [],
        )
        for index, (case, seconds) in enumerate(zip(ordered, python[-len(ordered) :], strict=True)):
            command = ray = ""
            if case.command:
                command = f"{_whole(case, Path(folder, str(index)), 1)[0]:.1f}"
            if case.study and (index % 2 or not quick):
                with on_every_core():
                    ray = "{:.1f} ({:.1f})".format(*_whole(case, Path(folder, f"ray{index}"), 2))
            rows.append((case.name, case.size, f"{seconds:.2f}", command, ray))
    title = (
        "Processor seconds. Python is the call alone, once imported. The others are whole "
        "processes, with any report. Ray has two workers; its wall-clock time is in brackets."
    )
    return markdown(title, ("Feature", "Size", "Python", "Command", "Ray"), rows)


def _whole(case: Case, out: Path, workers: int) -> tuple[float, float]:
    if not case.command:
        call = case.call.replace("workers=1", f"workers={workers}")
        return tree_seconds("-c", f"import abm, pandas as pd; {call}")
    line = [out if part == "{out}" else part for part in case.command]
    return tree_seconds("-m", "abm", *line, *[f"--workers={workers}"] * case.study)


def _processes(quick: bool) -> str:
    rounds = 10_000 if quick else 100_000
    with tempfile.TemporaryDirectory() as folder:
        scenario, large = Path(folder, "s.toml"), Path(folder, "large")
        scenario.write_text(_SCENARIO)
        command, cache = ["-m", "abm", "run", scenario, "--out"], str(Path(folder, "cache"))
        sizes = ["--set", f"rounds={rounds}", "--set", "replications=10000"]
        peer = f"import {peers.__name__} as p; p.with_jax('ucb1', {ARMS[10]}, {rounds}, 10000)()"
        load = f"import abm; results = abm.load({str(large)!r}); results"
        process_seconds(*command, f"{folder}/bytecode")
        times = {
            "`abm --help`": process_seconds("-m", "abm", "--help"),
            "A scenario's error": process_seconds(*command, large, "--set", "rounds=0", status=2),
            "A small `abm run` with its report, compiling": process_seconds(
                *command, f"{folder}/a", NUMBA_CACHE_DIR=cache
            ),
            "The same, compiled": process_seconds(*command, f"{folder}/b", NUMBA_CACHE_DIR=cache),
            f"`abm run` of ucb1, 10 arms, 10,000 × {rounds:,}, with its report": process_seconds(
                *command, large, *sizes, NUMBA_CACHE_DIR=cache
            ),
            "The JAX peer's whole process for that job": process_seconds("-c", peer),
            "`abm report` of that run": process_seconds("-m", "abm", "report", large),
            "Loading its summary": process_seconds("-c", f"{load}.summary"),
            "Loading its million records": process_seconds("-c", f"{load}.records()"),
        }
    rows = [(name, f"{seconds:.2f}") for name, seconds in times.items()]
    return markdown("Whole processes on one core.", ("Process", "Seconds"), rows)
