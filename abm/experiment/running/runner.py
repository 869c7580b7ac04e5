"""Running a study into a folder."""

import contextlib
import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from abm.core.errors import InputError, RunError
from abm.core.folder import Folder
from abm.core.words import counted
from abm.experiment.running.capacity import check_capacity
from abm.experiment.running.jobs import Job
from abm.experiment.running.options import Options, usable_cores
from abm.experiment.running.scheduler import PendingCell, Scheduler
from abm.experiment.scenarios.study import Study
from abm.experiment.storage.manifest import describe
from abm.experiment.storage.shards import Columns
from abm.experiment.storage.store import Store, adopt
from abm.experiment.workers.pools import InProcess, Pool, ray_pool, sendable

RAY_SECONDS = 6.0  # to start Ray, load the model on its workers, and stop it
_NAMED_FAILURES = 5


def run_study(
    study: Study,
    out: str | os.PathLike[str],
    options: Options,
    progress: Callable[[float], None],
    temporary: bool = False,
) -> None:
    """Do whatever the folder still lacks, and mark it complete."""
    folder, manifest = Folder(out), describe(study)
    adopt(folder, manifest)
    check_capacity(study, folder, options)
    if options.address or options.workers != 1:
        try:
            _check_sendable(study, manifest)
        except InputError:
            if options.address or options.workers != "auto":
                raise
            options = replace(options, workers=1)  # a class that cannot be sent still runs here
    store = Store(folder, manifest)
    with store.locked():
        store.begin()
        work = outstanding(study, manifest, store.missing)
        schedule = Scheduler(work, options.batch_size, store.save, progress)
        with _pool(schedule, options) as pool:
            schedule.run(pool, schedule.trials())
            schedule.run(pool, schedule.batches(pool.cores))
        if failed := [each for each in work if each.failure]:
            raise _error(failed, len(study.cells), None if temporary else folder)
        store.complete()


def outstanding(
    study: Study, manifest: Mapping[str, Any], missing: Mapping[int, list[range]]
) -> list[PendingCell]:
    """The cells that have replications missing."""
    columns, work = Columns.of(manifest), []
    for cell, entry in zip(study.cells, manifest["cells"], strict=True):
        if gaps := missing[entry["id"]]:
            job = Job(cell.setup, entry["labels"], columns, study.record, manifest["engine"])
            work.append(PendingCell(entry["id"], cell, study.rows(cell), gaps, job))
    return work


def _check_sendable(study: Study, manifest: Mapping[str, Any]) -> None:
    for cell, entry in zip(study.cells, manifest["cells"], strict=True):
        if entry["code"]:
            sendable(cell.setup)


def _pool(schedule: Scheduler, options: Options) -> contextlib.AbstractContextManager[Pool]:
    workers = None if options.workers == "auto" else options.workers
    if schedule.work and options.address:
        return ray_pool(options.address, most=workers)
    if schedule.work and (count := workers or _workers_that_pay(schedule)) > 1:
        return ray_pool(count)
    return contextlib.nullcontext(InProcess())


def _workers_that_pay(schedule: Scheduler) -> int:
    """Time the cells here, until it is clear whether Ray would save more than it costs."""
    cores = usable_cores()
    for trial in schedule.trials() if cores > 1 else ():
        schedule.run(InProcess(), [trial])
        if schedule.saving(cores) > RAY_SECONDS:
            return cores
    return 1


def _error(failed: list[PendingCell], cells: int, kept_in: Folder | None) -> Exception:
    failures = [(work, work.failure) for work in failed if work.failure]
    if all(failure.bad_input for _, failure in failures):
        return InputError(f"{failures[0][0].cell}: {failures[0][1].error}")
    rest = "; the rest are kept" * (kept_in is not None and len(failed) < cells)
    lines = [f"{len(failed):,} of {counted(cells, 'cell')} failed{rest}"]
    for work, failure in failures[:_NAMED_FAILURES]:
        where = "" if failure.replication is None else f", replication {failure.replication}"
        lines.append(f"{work.cell}{where}: {failure.error}")
        if kept_in:
            command = ["abm", "rerun", str(kept_in.root), "--cell", str(work.id)]
            command += ["--replication", str(failure.replication or 0)]
            lines.append(f"  to debug it: {shlex.join(command)}")
    error = RunError("\n".join(lines))
    error.add_note(failures[0][1].details)
    return error
