"""Finding out what each cell's Mesa model reports, which takes running it."""

from abm.experiment.running.jobs import Failure, Job
from abm.experiment.running.watchdog import Limits
from abm.experiment.scenarios.study import Study
from abm.experiment.storage.fingerprint import engine
from abm.experiment.workers.pools import Pool, run_each
from abm.models.ordinary import Ordinary


def inspect_models(study: Study, pool: Pool, limits: Limits) -> dict[int, Failure]:
    """Give each Mesa setup its `reporters`, and return the failures by their places in the study.

    A cell that fails takes another's reporters, so that the manifest can still describe it.
    """
    setups = [cell.setup for cell in study.cells if isinstance(cell.setup, Ordinary)]
    for setup in setups:
        vars(setup).pop("reporters", None)
    failures, sound = {}, None
    for place, outcome in run_each(pool, (Job(s, limits, engine(), inspect=True) for s in setups)):
        if outcome.reporters:
            setups[place].reporters = sound = outcome.reporters
        elif outcome.failure:
            failures[place] = outcome.failure
    if sound:
        for place in failures:
            setups[place].reporters = sound
        study.check_columns()
    return failures
