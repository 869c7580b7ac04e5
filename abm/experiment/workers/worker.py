"""The one worker of a run that needs no Ray, but whose user's code may crash, exit or hang."""

import gc
import os
import queue
import sys
import threading
import time
from typing import Any

from abm.core.progress import following
from abm.experiment.running.jobs import run_job
from abm.experiment.workers.channel import Parent


def serve() -> None:
    """Do jobs one at a time, until the caller goes."""
    parent, jobs, told = Parent(), queue.Queue[Any](), 0.0

    def listen() -> None:
        for job in parent.requests():
            jobs.put(job)
        os._exit(0)

    def tick(rounds: float) -> None:
        nonlocal told
        if (now := time.monotonic()) > told + 0.1:
            told = now
            parent.send("tick", rounds)

    threading.Thread(target=listen, daemon=True).start()
    gc.freeze()
    with following(lambda task, share: parent.send("preparing", task, share)):
        while True:
            outcome = run_job(jobs.get(), tick)
            sys.stdout.flush()
            parent.send("done", outcome)


if __name__ == "__main__":
    serve()
