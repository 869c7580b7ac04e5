"""Refusing a run that would not fit this machine, before it begins."""

import shutil

from abm.core.errors import InputError
from abm.core.folder import Folder
from abm.experiment.running.cost import largest_batch
from abm.experiment.running.options import Options
from abm.experiment.scenarios.study import Study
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
    """Raise `InputError` if the disk or the memory is too small."""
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
        rows, metrics = study.rows(cell), len(cell.setup.metrics())
        size = min(study.replications, options.batch_size or largest_batch(cell.setup, rows))
        state = cell.setup.state_bytes() + cell.setup.stored_bytes()
        batch = size * (state + _COPIES * 8 * rows * (metrics + 2))
        summary = _COPIES * 8 * study.replications * metrics
        if (needed := max(workers * batch, summary)) > free:
            fix = (
                "lower --batch-size"
                if size > 1
                else "record fewer rounds, or make the model smaller"
            )
            fix = "lower replications" if summary > free else fix
            sizes = f"{size_text(needed)} of memory, and {size_text(free)} is free"
            raise InputError(f"{cell} needs {sizes}; {fix}")
