"""Refusing a run that would not fit this machine, before it begins."""

import shutil

from abm.core.errors import InputError
from abm.core.folder import Folder
from abm.experiment.running.options import Options
from abm.experiment.running.scheduler import PendingCell
from abm.experiment.scenarios.study import Cell, Study
from abm.experiment.workers.machine import free_memory, usable_cores

_COPIES = 3  # of a batch's records: as taken, encoded and sent
_WORKER_BYTES = 250e6
_CELL_BYTES = 20e3  # facts, traces and the Parquet footer


def size_text(size: float) -> str:
    """A number of bytes, for people.

    >>> size_text(2.5e9)
    '2.5 GB'
    """
    for unit in ("kB", "MB", "GB"):
        size /= 1000
        if size < 999.5:
            return f"{size:.3g} {unit}"
    return f"{size / 1000:,.1f} TB"


def disk_bytes(study: Study) -> float:
    """The most that the results can take. Compression usually saves over half of it."""
    values = sum(study.rows(cell) * (len(cell.setup.metrics()) + 1) for cell in study.cells)
    return 8 * values * study.replications + _CELL_BYTES * len(study.cells)


def most_workers() -> int:
    """As many workers as there are cores and memory for."""
    return max(1, min(usable_cores(), int(free_memory() / 2 / _WORKER_BYTES)))


def check_capacity(study: Study, folder: Folder, options: Options) -> None:
    """Raise `InputError` if the disk is too small, or the memory for the records."""
    existing = next(path for path in [folder.root, *folder.root.parents] if path.exists())
    stored = sum(path.stat().st_size for path in folder.records.glob("*.parquet"))
    room, needed = shutil.disk_usage(existing).free + stored, disk_bytes(study)
    if needed > room:
        sizes = f"up to {size_text(needed)}, and {existing} has room for {size_text(room)}"
        raise InputError(f"the records need {sizes}; lower replications, or record fewer rounds")

    workers = options.workers if isinstance(options.workers, int) else 1
    free = free_memory()
    if workers > 1 and workers * _WORKER_BYTES > free:
        raise InputError(
            f"{workers} do not fit in {size_text(free)} of memory; use fewer", "workers"
        )
    for cell in study.cells:
        size = min(options.batch_size or 1, study.replications)
        _check_batch(cell, study.rows(cell), 0, size, free // workers)
        if (needed := _COPIES * 8 * study.replications * len(cell.setup.metrics())) > free:
            raise InputError(f"{cell} needs {_sizes(needed, free)}; lower replications")


def check_memory(work: list[PendingCell], batch_size: int | None, workers: int) -> None:
    """Raise `InputError` if a batch of the cells, as their trials measured them, would not fit."""
    free = free_memory() // workers
    for each in work:
        if each.cost and not each.failure:
            size = min(batch_size or 1, each.replications)
            _check_batch(each.cell, each.rows, each.cost.state_bytes, size, free)


def _check_batch(cell: Cell, rows: int, state: int, size: int, free: int) -> None:
    if (needed := size * (state + _COPIES * 8 * rows * (len(cell.setup.metrics()) + 2))) > free:
        fix = "lower --batch-size" if size > 1 else "record fewer rounds, or make the model smaller"
        raise InputError(f"{cell} needs {_sizes(needed, free)} for each worker; {fix}")


def _sizes(needed: float, free: float) -> str:
    return f"{size_text(needed)} of memory, and {size_text(free)} is free"
