"""The work that a task does. The same code runs in this process and on every kind of worker."""

import contextlib
import copy
import io
import json
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from abm.core.errors import InputError, RunError
from abm.core.folder import LAST
from abm.core.parts import plain
from abm.core.progress import cut_short
from abm.core.projects import is_users
from abm.core.setup import Setup
from abm.experiment.running.batch import Played, Tick, play
from abm.experiment.running.cost import Cost, measure
from abm.experiment.running.watchdog import Limits, Stalled, file_of, first_foreign, watched
from abm.experiment.scenarios.checkpoints import Record
from abm.experiment.scenarios.code import activate, module_of, outside_code
from abm.experiment.storage.fingerprint import engine
from abm.experiment.storage.shards import Columns, encode_table
from abm.experiment.workers.transport import Parcel
from abm.models.ordinary.setup import Ordinary, Reporters


@dataclass(frozen=True)
class Job:
    """Play `replications` of a cell, up to the round `until`. With None, only prepare it.

    A setup that has crossed to another process travels as a parcel, and is returned as one.
    `trial` asks for the cost too, and gives the largest batch and the replications to be run. With
    `timing_only`, the preparation is cut short. `inspect` only asks what a Mesa model reports.
    """

    setup: Setup | Parcel
    limits: Limits
    engine: dict[str, str]
    labels: dict[str, object] = field(default_factory=dict)
    columns: Columns = field(default_factory=lambda: Columns({}, []))
    record: Record = None
    replications: range | None = None
    until: int | None = None
    trial: tuple[int, int] | None = None
    timing_only: bool = False
    inspect: bool = False


@dataclass(frozen=True)
class Failure:
    """Why a job failed, and the first replication that fails by itself, if there is one.

    A job that is `slow` was stopped while it was still computing.
    """

    error: str
    details: str = ""
    replication: int | None = None
    bad_input: bool = False
    slow: bool = False


@dataclass
class Outcome:
    """What a job yields. Files are ready-made, so that the driver only has to write them."""

    reporters: Reporters | None = None
    prepared: Setup | Parcel | None = None
    cost: Cost | None = None
    facts: bytes | None = None
    details: bytes | None = None
    tables: list[bytes] = field(default_factory=list)
    records: bytes | None = None
    failure: Failure | None = None


def run_job(job: Job, tick: Tick | None = None) -> Outcome:
    """Do a job. An error in it is reported in the outcome, so that other jobs go on."""
    outcome, given, foreign = Outcome(), job.setup, set[str]()

    def is_foreign(module: str) -> bool:
        return is_users(module) or any(f"{module}.".startswith(f"{each}.") for each in foreign)

    try:
        with contextlib.ExitStack() as stack:
            if isinstance(given, Parcel):
                stack.enter_context(watched(job.limits, is_foreign, sys._getframe()))
                _check_engine(job.engine)
            setup = given.open() if isinstance(given, Parcel) else copy.deepcopy(given)
            activate(setup)
            foreign.update(map(module_of, outside_code(setup)))
            try:
                _do(job, setup, outcome, tick)
            except (Exception, SystemExit) as error:
                repeatable = job.replications and not isinstance(error, MemoryError)
                culprit = _culprit(setup, job) if repeatable and setup.is_prepared else None
                outcome.failure = _failure(error, is_foreign, culprit)
    except (Exception, SystemExit, Stalled) as error:
        outcome.failure = _failure(error, is_foreign, None)
    return outcome


def _do(job: Job, setup: Setup, outcome: Outcome, tick: Tick | None) -> None:
    if job.inspect and isinstance(setup, Ordinary):
        outcome.reporters = setup.reporters
        return
    began, skipped = time.perf_counter(), 0.0
    if job.timing_only:
        with cut_short() as shortened:
            setup.prepared()
        skipped = shortened.skipped
    elif not setup.is_prepared:
        outcome.facts = json.dumps(plain(setup.prepared().facts())).encode()
    if job.replications is None:
        outcome.prepared = job.setup.holding(setup) if isinstance(job.setup, Parcel) else setup
        try:
            seconds = time.perf_counter() - began + skipped
            outcome.cost = job.trial and measure(setup, *job.trial, seconds)
        except (Exception, SystemExit) as error:
            if isinstance(error, MemoryError):  # the batch that any other breaks will report it
                raise
        return
    played = play(setup, job.replications, job.record, tick, job.until)
    outcome.tables = [encode_table(table) for table in played.tables.values()]
    outcome.details = _details(played)
    outcome.records = job.columns.encode(job.labels, played)


def _failure(
    error: BaseException, is_foreign: Callable[[str], bool], culprit: int | None
) -> Failure:
    details = "".join(traceback.format_exception(error))
    if isinstance(error, InputError | RunError):
        return Failure(str(error), details, culprit, bad_input=isinstance(error, InputError))
    if isinstance(error, Stalled):
        fix = "if it is only slow, give more seconds as --timeout"
        return Failure(f"{error}; {fix}", details, slow=error.computing)
    message = f"{type(error).__name__}: {error}"
    if isinstance(error, SystemExit):
        message = f"its code called sys.exit({error.code!r})"
    elif isinstance(error, MemoryError):
        message = "it ran out of memory"
    message += "".join(f" ({note})" for note in getattr(error, "__notes__", []))
    steps = list(traceback.walk_tb(error.__traceback__))[::-1]
    if frame := first_foreign([frame for frame, _ in steps], is_foreign):
        module, line = frame.f_globals["__name__"], dict(steps)[frame]
        library = f"; the cause is in the library {module.partition('.')[0]}"
        message += "," if is_users(module) else f"{library},"
        message += f" at {file_of(frame)}, line {line}"
    return Failure(message, details, culprit)


def _details(played: Played) -> bytes:
    """The traces and the last round, which is kept as small whole numbers if that loses nothing."""
    values, buffer = [each[:, -1] for each in played.values.values()], io.BytesIO()
    with np.errstate(invalid="ignore"):
        small = np.array(values, np.int16)
    last = small if all(map(np.array_equal, small, values)) else np.array(values)
    np.savez(buffer, allow_pickle=False, **{LAST: last}, **played.traces)
    return buffer.getvalue()


def _check_engine(expected: dict[str, str]) -> None:
    for name, found in engine().items():
        if found != expected[name]:
            fix = "install the same versions on every node"
            raise RunError(f"a worker has {name} {found}, and the driver {expected[name]}; {fix}")


def _culprit(setup: Setup, job: Job) -> int | None:
    """Bisect a failed batch: replications are independent, so one fails in any batch."""
    replications = job.replications or range(0)

    def fails(span: range) -> bool:
        try:
            play(setup, span, job.record if isinstance(setup, Ordinary) else [])
        except (Exception, SystemExit):
            return True
        return False

    if len(replications) == 1 or fails(replications[:1]):
        return replications.start
    while len(replications) > 1:
        half = len(replications) // 2
        replications = replications[:half] if fails(replications[:half]) else replications[half:]
    return replications.start if fails(replications) else None
