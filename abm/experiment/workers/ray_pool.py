"""The caller's end of Ray: a private instance, or an existing cluster."""

import contextlib
import functools
import pickle
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import IO, Any

from abm.core.errors import RunError
from abm.experiment.running.batch import Tick
from abm.experiment.running.jobs import Failure, Job, Outcome
from abm.experiment.workers import ray_driver
from abm.experiment.workers.channel import Child
from abm.experiment.workers.transport import pack

_LONGEST_SCRATCH = 24  # bytes before our own folder's name; Ray's socket paths allow little more
_SHUTDOWN_SECONDS = 10
_ATTEMPTS = 4  # of a job whose worker or node is lost
QUIET_SECONDS = 10  # after which waiting for a cluster is said
LOST_SECONDS = 120  # after which it is given up
_NO_CORES = "Waiting for the cluster, which has no free CPU. Ctrl-C stops this run."


class RayPool:
    """Sends tasks to `ray_driver`. The jobs of a task that is lost are tried again one by one."""

    task_seconds = 0.5

    def __init__(
        self, driver: Child, log: IO[bytes], most: int | None, say: Callable[[str], None]
    ) -> None:
        self._driver, self._log, self._most = driver, log, most
        self._say, self.cores = functools.cache(say), 1  # each thing is said once
        self._tasks: dict[int, tuple[list[Job], dict[int, Outcome]]] = {}
        self.depth = 1 if most else 2  # a second task for each core would use more of a cluster
        _, _, free = self._receive()
        if not free:
            self._say(_NO_CORES)

    def submit(self, number: int, jobs: list[Job]) -> None:
        self._tasks[number] = [replace(job, setup=pack(job.setup)) for job in jobs], {}
        self._send(number, list(range(len(jobs))), attempt=1)

    def _send(self, number: int, places: list[int], attempt: int) -> None:
        jobs = [self._tasks[number][0][place] for place in places]
        self._driver.send(((number, places, attempt), pickle.dumps(jobs)))

    def collect(self, tick: Tick) -> tuple[int, list[Outcome]]:
        while True:
            if (message := self._receive())[0] != "done":
                continue
            _, (number, places, attempt), result, error = message
            jobs, outcomes = self._tasks[number]
            if not error:
                outcomes.update(zip(places, pickle.loads(result), strict=True))
            elif len(places) > 1 or attempt < _ATTEMPTS:
                for place in places:
                    self._send(number, [place], attempt + 1)
            else:
                outcomes[places[0]] = Outcome(failure=_lost(*error))
            if len(outcomes) == len(jobs):
                del self._tasks[number]
                return number, [outcomes[place] for place in range(len(jobs))]

    def _receive(self) -> tuple[Any, ...]:
        """The driver's next message. While all is well, it sends the cores every second."""
        began = time.monotonic()
        while (message := self._driver.receive()) == ("quiet",):
            if (waited := time.monotonic() - began) > LOST_SECONDS:
                raise self._stopped(f"no answer in {LOST_SECONDS} s")
            if waited > QUIET_SECONDS:
                self._say(f"Waiting for Ray, which has not answered for {QUIET_SECONDS} s.")
        if message == ("ended",):
            self._log.seek(0)
            text = self._log.read().decode(errors="replace")
            _, marked, cause = text.rpartition(ray_driver.CAUSE)
            raise self._stopped(cause.partition("\n")[0][:300] if marked else "it was killed")
        if message[0] == "cores":
            self.cores = max(1, min(message[1], self._most or message[1]))
            if not message[1]:
                self._say(_NO_CORES)
        return message

    def _stopped(self, cause: str) -> RunError:
        kept = "finished work is kept, and the same command resumes it"
        return RunError(f"Ray stopped ({cause}); {kept}")


def _lost(kind: str, text: str) -> Failure:
    causes = {
        "OutOfMemoryError": "Ray killed its worker for lack of memory; use fewer --workers",
        "WorkerCrashedError": "its worker crashed, or was killed for lack of memory",
    }
    last_line = text.strip().rpartition("\n")[2]
    return Failure(causes.get(kind, f"its worker failed: {last_line}"), text)


@contextlib.contextmanager
def ray_pool(
    target: int | str, most: int | None = None, say: Callable[[str], None] = print
) -> Iterator[RayPool]:
    """So many private workers, or the cluster at an address, using at `most` so many cores.

    Nothing of ours outlives this.
    """
    short = len(tempfile.gettempdir().encode()) <= _LONGEST_SCRATCH or sys.platform == "win32"
    scratch = tempfile.mkdtemp(prefix="abm", dir=None if short else "/tmp")
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        log = stack.enter_context(tempfile.TemporaryFile())
        env = ray_driver.environment(private=isinstance(target, int))
        driver = Child(ray_driver.__name__, str(target), scratch, env=env, cwd=scratch, stderr=log)
        stack.callback(driver.close, 0 if isinstance(target, int) else _SHUTDOWN_SECONDS)
        yield RayPool(driver, log, most, say)
