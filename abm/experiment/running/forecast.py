"""What a study would take, without running it."""

from dataclasses import dataclass

from abm.experiment.running.capacity import disk_bytes
from abm.experiment.running.options import Options, usable_cores
from abm.experiment.running.runner import RAY_SECONDS, outstanding
from abm.experiment.running.scheduler import Scheduler
from abm.experiment.scenarios.study import Study
from abm.experiment.storage.manifest import describe
from abm.experiment.workers.pools import InProcess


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
    """Time each variant briefly in this process. Nothing is written."""
    manifest = describe(study)
    everything = {cell["id"]: [range(study.replications)] for cell in manifest["cells"]}
    work = outstanding(study, manifest, everything)
    schedule = Scheduler(work, options.batch_size, lambda *outcome: None, lambda share: None)
    schedule.run(InProcess(), schedule.trials())
    alone = schedule.alone
    workers = usable_cores() if options.workers == "auto" else options.workers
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
