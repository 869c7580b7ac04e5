"""What a study would take, without running it."""

import contextlib
from dataclasses import dataclass, replace

from abm.core.errors import RunError
from abm.experiment.running.capacity import disk_bytes, most_workers
from abm.experiment.running.inspection import inspect_models
from abm.experiment.running.options import Options
from abm.experiment.running.runner import RAY_SECONDS, jobs_of, limits_of, outstanding
from abm.experiment.running.scheduler import Scheduler
from abm.experiment.scenarios.study import Study
from abm.experiment.storage.manifest import describe
from abm.experiment.workers.pools import OneWorker


@dataclass(frozen=True)
class Forecast:
    """A study's size. Times are rough: they come from timing the first rounds of each variant."""

    cells: int
    replications: int
    rows: int
    disk_bytes: float
    core_seconds: float
    workers: int
    seconds: float
    failures: list[str]


def forecast(study: Study, options: Options) -> Forecast:
    """Time each variant briefly on one worker. Nothing is written."""
    limits = limits_of(options)[-1]
    with contextlib.closing(OneWorker(bool(options.isolate))) as pool:
        for place, failure in inspect_models(study, pool, limits).items():
            raise RunError(f"{study.cells[place]}: {failure.error}")
        cells = jobs_of(study, describe(study), limits)
        everything = {each.entry["id"]: [range(study.replications)] for each in cells}
        work = outstanding(study, cells, everything)
        for each in work:
            each.job = replace(each.job, timing_only=True)
        schedule = Scheduler(work, options.batch_size, lambda *outcome: None, lambda share: None)
        schedule.time_all(pool)
    alone = schedule.alone
    workers = most_workers() if options.workers == "auto" else options.workers
    spread = alone - schedule.saving(workers) + RAY_SECONDS
    if workers == 1 or (options.workers == "auto" and spread >= alone):
        workers, spread = 1, alone
    return Forecast(
        cells=len(study.cells),
        replications=study.replications,
        rows=study.replications * sum(map(study.rows, study.cells)),
        disk_bytes=disk_bytes(study),
        core_seconds=alone,
        workers=workers,
        seconds=spread,
        failures=[f"{each.cell}: {each.failure.error}" for each in work if each.failure],
    )
