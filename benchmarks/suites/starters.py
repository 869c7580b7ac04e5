"""Every model's starting scenario, through Python, the command and Ray."""

import contextlib
import tempfile
from collections.abc import Iterator

from abm.experiment.scenarios.sources import read_toml, shipped
from benchmarks.harness import markdown, on_every_core, process_seconds, product, timed


def _command(name: str, replications: int, workers: int) -> str:
    """A whole process with its report, on as many cores as workers."""
    cores = on_every_core() if workers > 1 else contextlib.nullcontext()
    with cores, tempfile.TemporaryDirectory() as out:
        options = "--out", out, "--workers", workers, "--set", f"replications={replications}"
        seconds = process_seconds("-m", "abm", "run", name, *options)
    return f"{seconds:.1f}"


def run(quick: bool) -> Iterator[str]:
    """One table."""
    sizes, rows = (1, 100, 1000 if quick else 10_000), []
    for name, path in sorted(shipped().items()):
        if name.startswith("start_") and name != "start_mesa":  # whose time is its example's own
            study = read_toml(path)
            python = [timed(product, study | {"replications": size}).seconds for size in sizes]
            whole = [_command(name, size, 1) for size in sizes] + [_command(name, sizes[-1], 2)]
            rows.append((study["model"], *(f"{seconds:.3f}" for seconds in python), *whole))
    columns = [f"{way}, R = {size:,}" for way in ("Python", "Command") for size in sizes]
    title = "Seconds for each model's starting scenario. The command and Ray also draw the report."
    yield markdown(title, ("Model", *columns, f"Ray, R = {sizes[-1]:,}"), rows)
