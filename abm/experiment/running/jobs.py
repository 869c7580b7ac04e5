"""The work that a task does. The same code runs in this process and on Ray's workers."""

import contextlib
import copy
import io
import json
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from abm.core.errors import InputError, RunError
from abm.core.folder import LAST
from abm.core.parts import plain
from abm.core.setup import Setup
from abm.experiment.running.batch import Played, play
from abm.experiment.running.cost import Cost, measure
from abm.experiment.scenarios.checkpoints import Record
from abm.experiment.storage.fingerprint import engine
from abm.experiment.storage.shards import Columns
from abm.experiment.workers import transport


@dataclass(frozen=True)
class Job:
    """Play `replications` of a cell or, with None, only prepare it.

    A setup that has crossed to another process travels as bytes, and is returned as bytes.
    `trial` asks for the cost too, and gives the largest batch and the replications to be run.
    """

    setup: Setup | bytes
    labels: dict[str, Any]
    columns: Columns
    record: Record
    engine: dict[str, str]
    replications: range | None = None
    trial: tuple[int, int] | None = None


@dataclass(frozen=True)
class Failure:
    """Why a job failed, and the first replication that fails by itself, if there is one."""

    error: str
    details: str = ""
    replication: int | None = None
    bad_input: bool = False


@dataclass
class Outcome:
    """What a job yields. Files are ready-made, so that the driver only has to write them."""

    prepared: Setup | bytes | None = None
    cost: Cost | None = None
    facts: bytes | None = None
    details: bytes | None = None
    records: bytes | None = None
    failure: Failure | None = None


def run_job(job: Job, tick: Callable[[int], None] | None = None) -> Outcome:
    """Do a job. An error in it is reported in the outcome, so that other jobs go on."""
    outcome, setup = Outcome(), None
    try:
        began = time.perf_counter()
        given = job.setup
        fresh = transport.unpack(given) if isinstance(given, bytes) else copy.deepcopy(given)
        _check_engine(fresh, job.engine)
        if not fresh.is_prepared:
            outcome.facts = json.dumps(plain(fresh.prepared().facts())).encode()
        setup = fresh
        if job.replications is None:
            outcome.prepared = transport.pack(setup) if isinstance(given, bytes) else setup
            with contextlib.suppress(Exception):  # the batch that it breaks will report it
                outcome.cost = job.trial and measure(setup, *job.trial, time.perf_counter() - began)
            return outcome
        played = play(setup, job.replications, job.record, tick)
        outcome.records = job.columns.encode(job.labels, played)
        outcome.details = _details(played)
    except Exception as error:
        ours = isinstance(error, InputError | RunError)
        message = str(error) if ours else f"{type(error).__name__}: {error}"
        message += "".join(f" ({note})" for note in getattr(error, "__notes__", []) if not ours)
        culprit = _culprit(setup, job.replications) if setup and job.replications else None
        bad_input = isinstance(error, InputError)
        outcome.failure = Failure(message, traceback.format_exc(), culprit, bad_input)
    return outcome


def _details(played: Played) -> bytes:
    """The traces and the last round, which is kept as small whole numbers if that loses nothing."""
    values, buffer = [each[:, -1] for each in played.values.values()], io.BytesIO()
    with np.errstate(invalid="ignore"):
        small = np.array(values, np.int16)
    last = small if all(map(np.array_equal, small, values)) else np.array(values)
    np.savez(buffer, allow_pickle=False, **{LAST: last}, **played.traces)
    return buffer.getvalue()


def _check_engine(setup: Setup, expected: dict[str, str]) -> None:
    for name, found in engine(type(setup).__module__).items():
        if found != expected[name]:
            fix = "install the same versions on every node"
            raise RunError(f"a worker has {name} {found}, and the driver {expected[name]}; {fix}")


def _culprit(setup: Setup, replications: range) -> int | None:
    """Bisect a failed batch: replications are independent, so one fails in any batch."""

    def fails(span: range) -> bool:
        try:
            play(setup, span, [])
        except Exception:
            return True
        return False

    if fails(replications[:1]):
        return replications.start
    while len(replications) > 1:
        half = len(replications) // 2
        replications = replications[:half] if fails(replications[:half]) else replications[half:]
    return replications.start if fails(replications) else None


def run_task(payload: bytes) -> bytes:
    """What a Ray task runs: some jobs, one after another."""
    return transport.pack([run_job(job) for job in transport.unpack(payload)])
