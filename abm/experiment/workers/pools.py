"""Where tasks run: in this process, or on Ray. A task is a list of jobs."""

import contextlib
import dataclasses
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import IO, Any, Protocol

import psutil

from abm.core.errors import InputError, RunError
from abm.core.parts import Part
from abm.core.setup import Setup
from abm.experiment.running.jobs import Job, Outcome, run_job
from abm.experiment.workers import ray_driver, transport

_LONGEST_SCRATCH = 24  # bytes before our own folder's name; Ray's socket paths allow little more
_SHUTDOWN_SECONDS = 10


class Pool(Protocol):
    """Takes numbered tasks, and hands back their outcomes in any order."""

    cores: int
    depth: int  # tasks to keep in flight for each core
    task_seconds: float  # jobs are packed into tasks of about this length

    def submit(self, number: int, jobs: list[Job]) -> None:
        """Start a task."""

    def collect(self, tick: Callable[[int], None]) -> tuple[int, list[Outcome] | str]:
        """Wait for a task: its number, and its outcomes or the reason why it was lost."""


class InProcess:
    """Runs each task when it is collected."""

    cores, depth, task_seconds = 1, 1, 0.0

    def submit(self, number: int, jobs: list[Job]) -> None:
        self._task = number, jobs

    def collect(self, tick: Callable[[int], None]) -> tuple[int, list[Outcome] | str]:
        number, jobs = self._task
        return number, [run_job(job, tick) for job in jobs]


def sendable(setup: Setup | bytes) -> bytes:
    """A setup as bytes, or an error that names the part which cannot be sent."""
    if isinstance(setup, bytes):
        return setup
    try:
        return transport.pack(setup)
    except Exception:
        for part in reversed([item for item in setup.walk() if isinstance(item, Part)]):
            try:
                transport.pack(part)
            except Exception as error:
                fix = "create that object in its start method, or run with 1 worker"
                raise InputError(f"{part.kind} cannot be sent to workers: {error}; {fix}") from None
        raise


class RayPool:
    """The caller's end of the pipes to `ray_driver`."""

    task_seconds = 0.5

    def __init__(
        self, requests: IO[bytes], replies: IO[bytes], log: IO[bytes], most: int | None
    ) -> None:
        self._requests, self._replies, self._log = requests, replies, log
        self._most = most
        self.depth = 1 if most else 2  # a second task for each core would use more of a cluster
        self._receive()

    def submit(self, number: int, jobs: list[Job]) -> None:
        packed = [dataclasses.replace(job, setup=sendable(job.setup)) for job in jobs]
        with contextlib.suppress(BrokenPipeError):  # collecting will say why
            pickle.dump((number, pickle.dumps(packed)), self._requests)
            self._requests.flush()

    def collect(self, tick: Callable[[int], None]) -> tuple[int, list[Outcome] | str]:
        number, result, error = self._receive()
        return number, error or transport.unpack(result)

    def _receive(self) -> Any:
        try:
            *reply, cores = pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            self._log.seek(0)
            last = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise RunError(f"Ray stopped ({last[-300:] or 'it was killed'})") from None
        self.cores: int = min(cores, self._most or cores)
        return reply


@contextlib.contextmanager
def ray_pool(target: int | str, most: int | None = None) -> Iterator[RayPool]:
    """So many private workers, or the cluster at an address, using at `most` so many cores.

    Nothing of ours outlives this.
    """
    short = len(tempfile.gettempdir().encode()) <= _LONGEST_SCRATCH or sys.platform == "win32"
    scratch = tempfile.mkdtemp(prefix="abm", dir=None if short else "/tmp")
    with tempfile.TemporaryFile() as log:
        driver = psutil.Popen(
            [sys.executable, "-m", ray_driver.__name__, str(target), scratch],
            env=ray_driver.environment(private=isinstance(target, int)),
            cwd=scratch,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,  # Ctrl-C reaches only the caller, which then closes the pipes
        )
        try:
            yield RayPool(driver.stdin, driver.stdout, log, most)
        finally:
            _stop(driver, scratch)


def _stop(driver: Any, scratch: str) -> None:
    """Let the driver end by itself, and then make sure that it and all that it started have."""
    family = [driver]
    try:
        with contextlib.suppress(psutil.Error, BrokenPipeError):
            family += driver.children(recursive=True)
            driver.stdout.close()
            driver.stdin.close()
            driver.wait(_SHUTDOWN_SECONDS)
    finally:
        ray_driver.end(family, scratch)
        driver.wait()
        deadline = time.monotonic() + 5
        while any(map(_alive, family)) and time.monotonic() < deadline:
            time.sleep(0.01)


def _alive(process: psutil.Process) -> bool:
    """psutil's own wait would count a dead process that nobody has reaped yet."""
    with contextlib.suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False
