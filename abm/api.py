"""The Python interface. It joins running to reading, and imports each only when it is used."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from abm.core.errors import RunError

if TYPE_CHECKING:
    import pandas as pd

    from abm.results import Results

PathLike = str | os.PathLike[str]


def run(
    scenario: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    workers: int | Literal["auto"] = "auto",
    *,
    address: str | None = None,
    batch_size: int | None = None,
    timeout: float | None = None,
    isolate: bool | None = None,
    overrides: Mapping[str, Any] | None = None,
    report: bool | None = None,
    progress: Callable[[float], None] | None = None,
    notify: Callable[[list[str]], None] | None = None,
) -> "Results":
    """Run a study, or finish the one that `out` holds, and return its results.

    Args:
        scenario: A shipped scenario's name, a TOML file, or a dict of the same shape.
        out: The results folder. By default a temporary one, which lasts as long as the results.
        workers: 1 runs in this process, and more on a private local Ray. "auto" starts Ray only
            where that saves time.
        address: An existing Ray cluster to run on instead.
        batch_size: Replications stepped together. It changes the speed, never the records.
        timeout: The seconds that one call to your own code, such as a step, may take before its
            cell fails. By default 30 if it only waits, and 600 if it computes.
        isolate: Whether one worker runs your own classes in a child process, so that a crash or a
            hang costs one cell. By default it does, unless `workers` is 1 with no `timeout`.
        overrides: Values for dotted keys, such as ``{"planner.epsilon": 0.2}``.
        report: Whether to write ``report.html`` now. By default, only if `out` is given.
        progress: Called now and then with the share of the work that is done.
        notify: Called before the run with the notes on its input, and later with any new ones.

    Raises:
        InputError: Before any simulation, if the input is bad.
        RunError: If some of the work failed. The rest is kept.
    """
    from abm.experiment.running.options import Options
    from abm.experiment.scenarios.reading import read_study

    chosen = {"workers": workers, "address": address, "batch_size": batch_size}
    options = Options.build({**chosen, "timeout": timeout, "isolate": isolate})
    study = read_study(scenario, overrides or {})

    from abm.experiment.running.runner import run_study

    folder = tempfile.mkdtemp(prefix="abm-") if out is None else out
    try:
        run_study(
            study, folder, options, progress or (lambda share: None), notify, temporary=out is None
        )
        results = load(folder)
        results.write_summary()
    except BaseException:
        if out is None:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    if out is None:  # tied to what the results and their cells all hold
        weakref.finalize(results.files, shutil.rmtree, folder, ignore_errors=True)
    if out is not None if report is None else report:
        results.report()
    return results


def load(folder: PathLike) -> "Results":
    """Open stored results. This reads data only, and never runs code."""
    from abm.results import Results

    return Results(folder)


def check(rule: type | PathLike | Mapping[str, Any]) -> None:
    """Check that your class is sound: legal moves, and the same records however it is run.

    Give the class, to try it in its model's starter scenario, or a scenario that uses it. Each
    variant is played in full for 16 replications, with each class that is swept in it. `RunError`
    says what is wrong.
    """
    from abm.experiment.running.conformance import check_setup, scenario_for
    from abm.experiment.scenarios.code import outside_code
    from abm.experiment.scenarios.reading import read_study

    study = read_study(scenario_for(rule) if isinstance(rule, type) else rule, {})
    for cell in {(cell.variant, outside_code(cell.setup)): cell for cell in study.cells}.values():
        try:
            check_setup(cell.setup)
        except RunError as error:
            raise RunError(f"{cell}: {error}") from None


def rerun(folder: PathLike, replication: int, cell: int = 0) -> "pd.DataFrame":
    """Play one replication of a stored study again, in this process, and return its records.

    `cell` is a cell's `id` in the manifest. Nothing is written, and an error in a policy is
    raised as it is, so this is the way to debug one. `RunError` says so if the records are not the
    stored ones.
    """
    from abm.experiment.running.rerun import rerun_replication

    return rerun_replication(folder, cell, replication)
