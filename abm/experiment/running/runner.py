"""Running a study into a folder."""

import contextlib
import functools
import os
import shlex
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from abm.core.errors import InputError, RunError
from abm.core.folder import Folder
from abm.core.notes import attributed
from abm.core.words import counted
from abm.experiment.running.capacity import check_capacity, check_memory, most_workers
from abm.experiment.running.doubts import doubts
from abm.experiment.running.inspection import inspect_models
from abm.experiment.running.jobs import Failure, Job
from abm.experiment.running.options import Options
from abm.experiment.running.replays import Stored, replay_every_cell, spot_check
from abm.experiment.running.scheduler import PendingCell, Scheduler
from abm.experiment.running.watchdog import Limits
from abm.experiment.scenarios.code import runs_users_code
from abm.experiment.scenarios.study import Cell, Study
from abm.experiment.storage.fingerprint import engine
from abm.experiment.storage.manifest import describe, version_changes
from abm.experiment.storage.shards import Columns
from abm.experiment.storage.store import Store, adopt, refusal
from abm.experiment.workers.pools import OneWorker, Pool
from abm.experiment.workers.ray_pool import ray_pool
from abm.experiment.workers.transport import pack

RAY_SECONDS = 6.0  # to start Ray, load the model on its workers, and stop it
FIRST_LIMITS = Limits(waiting=30, computing=30, most=600)
LAST_LIMITS = Limits(waiting=30, computing=600, most=600)  # once the other cells are saved
_NAMED_FAILURES = 5

Failed = list[tuple[Cell, int | None, Failure]]  # with the cell's id, if there is a folder


def limits_of(options: Options) -> list[Limits]:
    """The limits of a first attempt, and of any second one at cells that may only be slow."""
    return [Limits(*[options.timeout] * 3)] if options.timeout else [FIRST_LIMITS, LAST_LIMITS]


def run_study(
    study: Study,
    out: str | os.PathLike[str],
    options: Options,
    progress: Callable[[float], None],
    notify: Callable[[list[str]], None] | None = None,
    temporary: bool = False,
) -> None:
    """Do whatever the folder still lacks, and mark it complete."""
    run = _Run(study, Folder(out), options, progress, notify)
    first, *later = limits_of(options)
    failed = run.attempt(first)
    for limits in later:
        if slow := [(cell, failure) for cell, _, failure in failed if failure.slow]:
            cause = f"In {slow[0][0]}, {slow[0][1].error.partition(';')[0]}"
            retry = f"it is run again, with {limits.computing:g} s for each call"
            run.say(f"{cause}. The other cells are saved; {retry}.")
            failed = run.attempt(limits)
    if failed:
        raise _error(failed, len(study.cells), None if temporary else run.folder)


def jobs_of(study: Study, manifest: Mapping[str, Any], limits: Limits) -> list[Stored]:
    """Each cell with its entry in the manifest, and the pattern for its jobs."""
    columns = Columns.of(manifest)
    return [
        Stored(
            cell, entry, Job(cell.setup, limits, engine(), entry["labels"], columns, study.record)
        )
        for cell, entry in zip(study.cells, manifest["cells"], strict=True)
    ]


def outstanding(
    study: Study, cells: list[Stored], missing: Mapping[int, list[range]]
) -> list[PendingCell]:
    """The cells that have replications missing."""
    return [
        PendingCell(each.entry["id"], each.cell, study.rows(each.cell), gaps, each.job)
        for each in cells
        if (gaps := missing[each.entry["id"]])
    ]


class _Run:
    def __init__(
        self,
        study: Study,
        folder: Folder,
        options: Options,
        progress: Callable[[float], None],
        notify: Callable[[list[str]], None] | None,
    ) -> None:
        self.study, self.folder, self.options = study, folder, options
        self.progress, self.notify, self.said = progress, notify, set[str]()

    def say(self, *notes: str, urgent: bool = True) -> None:
        """Pass on the notes that are new. With nobody to notify, the urgent ones are printed."""
        new = [note for note in dict.fromkeys(notes) if note not in self.said]
        self.said.update(new)
        if self.notify and (new or not urgent):
            self.notify(new)
        elif new and urgent:
            print(*new, sep="\n", file=sys.stderr)

    def attempt(self, limits: Limits) -> Failed:
        study, folder = self.study, self.folder
        with contextlib.ExitStack() as stack:
            local = stack.enter_context(contextlib.closing(OneWorker(bool(self.options.isolate))))
            broken = inspect_models(study, local, limits)
            if len(broken) == len(study.cells):
                return [(study.cells[place], None, failure) for place, failure in broken.items()]
            manifest = describe(study)
            notes = attributed((cell["labels"], cell["notes"]) for cell in manifest["cells"])
            self.say(*notes, urgent=False)
            adopt(folder, manifest)
            check_capacity(study, folder, self.options)
            workers = self._workers()
            store = Store(folder, manifest)
            old = stack.enter_context(store.locked())
            every = jobs_of(study, manifest, limits)
            cells = [each for place, each in enumerate(every) if place not in broken]

            @functools.cache
            def pool_of(count: int | None) -> Pool:
                if not self.options.address and (count or 1) == 1:
                    return local
                local.close()
                target, most = (
                    (self.options.address, count) if self.options.address else (count, None)
                )
                return stack.enter_context(ray_pool(target or 1, most, self.say))

            if old:
                self._check_replays(old, manifest, cells, functools.partial(pool_of, workers))
            store.begin(old)
            work = outstanding(study, cells, store.missing)
            scheduler = Scheduler(work, self.options.batch_size, store.save, self.progress)
            if workers is None and not self.options.address:
                workers = _workers_that_pay(scheduler, local)
            pool = pool_of(workers) if work else local
            scheduler.time_all(pool)
            if not self.options.address:
                check_memory(work, self.options.batch_size, pool.cores)
            scheduler.run(pool, scheduler.batches(pool.cores))
            failed: Failed = [(each.cell, each.id, each.failure) for each in work if each.failure]
            unsound = {number for _, number, _ in failed}
            found = doubts([c for c in cells if c.entry["id"] not in unsound], folder, pool)
            for each, note in found:
                each.entry["notes"].append(note)
            self.say(*(note for _, note in found))
            failed += [
                (every[place].cell, every[place].entry["id"], f) for place, f in broken.items()
            ]
            store.finish(complete=not failed)
            return failed

    def _workers(self) -> int | None:
        """How many were asked for, or None for as many as pay. What cannot be sent runs here."""
        options = self.options
        if options.address or options.workers != 1:
            try:
                for cell in self.study.cells:
                    if runs_users_code(cell.setup):
                        pack(cell.setup)
            except InputError:
                if options.address or options.workers != "auto":
                    raise
                return 1
        return None if options.workers == "auto" else options.workers

    def _check_replays(
        self,
        old: dict[str, Any],
        manifest: dict[str, Any],
        cells: list[Stored],
        pool: Callable[[], Pool],
    ) -> None:
        """Refuse to go on unless what runs now gives the records that are stored."""
        changes = version_changes(old, manifest)
        if not changes and not any(runs_users_code(each.cell.setup) for each in cells):
            return
        cells = [replace(c, job=replace(c.job, limits=limits_of(self.options)[-1])) for c in cells]
        for mismatch in (replay_every_cell if changes else spot_check)(cells, self.folder, pool()):
            if changes or not mismatch.erratic:  # what no seed reproduces cannot be checked
                cause = ", ".join(changes[:3]) or "something that your code reads has changed"
                effect = f"{mismatch.stored.cell} gives other records ({mismatch.text})"
                raise refusal(self.folder, f"{cause}, and {effect}")


def _workers_that_pay(scheduler: Scheduler, local: Pool) -> int:
    """Time the cells on one worker, until it is clear whether Ray would save more than it costs."""
    if (workers := most_workers()) > 1:
        scheduler.time_all(local, enough=lambda: scheduler.saving(workers) > RAY_SECONDS)
    return workers if scheduler.saving(workers) > RAY_SECONDS else 1


def _error(failed: Failed, cells: int, kept_in: Folder | None) -> Exception:
    cell, number, failure = failed[0]
    if all(failure.bad_input for _, _, failure in failed):
        return InputError(f"{cell}: {failure.error}")
    rest = "; the rest are kept" * (kept_in is not None and len(failed) < cells)
    lines = [f"{len(failed):,} of {counted(cells, 'cell')} failed{rest}"]
    for cell, number, failure in failed[:_NAMED_FAILURES]:
        where = "" if failure.replication is None else f", replication {failure.replication}"
        lines.append(f"{cell}{where}: {failure.error}")
        if kept_in and number is not None:
            command = ["abm", "rerun", str(kept_in.root), "--cell", str(number)]
            command += ["--replication", str(failure.replication or 0)]
            lines.append(f"  to debug it: {shlex.join(command)}")
    error = RunError("\n".join(lines))
    error.add_note(failed[0][2].details)
    return error
