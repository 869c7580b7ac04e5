"""Where tasks run. A task is a list of jobs. This is the pool of one worker; Ray's is beside it."""

import contextlib
import os
import signal
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Protocol

from abm.core.errors import InputError
from abm.core.progress import relay
from abm.experiment.running.batch import Tick
from abm.experiment.running.jobs import Failure, Job, Outcome, run_job
from abm.experiment.scenarios.code import runs_users_code
from abm.experiment.workers.channel import Child
from abm.experiment.workers.transport import Parcel, pack


class Pool(Protocol):
    """Takes numbered tasks, and hands back their outcomes in any order."""

    cores: int
    depth: int  # tasks to keep in flight for each core
    task_seconds: float  # jobs are packed into tasks of about this length

    def submit(self, number: int, jobs: list[Job]) -> None:
        """Start a task."""

    def collect(self, tick: Tick) -> tuple[int, list[Outcome]]:
        """Wait for a task: its number, and its outcomes."""


class OneWorker:
    """Runs each task when it is collected, in this process.

    With `isolate`, a job with the user's code goes to a child process, if it can be sent there.
    """

    cores, depth, task_seconds = 1, 1, 0.0

    def __init__(self, isolate: bool) -> None:
        self._isolate = isolate
        self._child: Child | None = None

    def submit(self, number: int, jobs: list[Job]) -> None:
        self._task = number, jobs

    def collect(self, tick: Tick) -> tuple[int, list[Outcome]]:
        number, jobs = self._task
        return number, [self._run(job, tick) for job in jobs]

    def _run(self, job: Job, tick: Tick) -> Outcome:
        if self._isolate and not isinstance(job.setup, Parcel) and runs_users_code(job.setup):
            with contextlib.suppress(InputError):
                job = replace(job, setup=pack(job.setup))
        if not isinstance(job.setup, Parcel):
            return run_job(job, tick)
        self._child = self._child or Child("abm.experiment.workers.worker", env=os.environ)
        self._child.send(job)
        while True:
            match self._child.receive():
                case "tick", rounds:
                    tick(rounds)
                case "preparing", task, share:
                    relay(task, share)
                case "done", outcome:
                    return outcome  # type: ignore[no-any-return]
                case ("ended",):
                    process = self._child.process
                    self.close(patience=5)
                    return Outcome(failure=Failure(_cause_of_death(process.returncode)))

    def close(self, patience: float = 0) -> None:
        """End the child process, if there is one."""
        child, self._child = self._child, None
        if child:
            child.close(patience)


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"its process ended with status {status}"
    if -status == signal.SIGKILL:
        return "its process was killed, as the system does when memory runs out"
    return f"its process crashed ({signal.strsignal(-status)})"


def run_each(pool: Pool, jobs: Iterable[Job]) -> Iterator[tuple[int, Outcome]]:
    """Do each job as a task, and yield its place among them and its outcome, in any order."""
    numbered, flying = enumerate(jobs), 0
    while True:
        while flying < pool.cores * pool.depth and (following := next(numbered, None)):
            pool.submit(following[0], [following[1]])
            flying += 1
        if not flying:
            return
        number, (outcome,) = pool.collect(lambda rounds: None)
        flying -= 1
        yield number, outcome
