"""Ray's driver, with all of Ray's settings. It runs as a child process of the caller.

Some of the settings are read when Ray is imported, and Ray changes its process's environment and
signal handlers. In a process of its own it leaves the caller, and any Ray of the caller's, alone.

It reads pickled (number, payload) pairs from standard input and writes (number, result, error,
cores) to standard output. When its input closes, however the caller ended, it stops Ray.
"""

import contextlib
import math
import os
import pickle
import queue
import secrets
import shutil
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import IO, Any
from unittest.mock import patch

import psutil


def environment(private: bool) -> dict[str, str]:
    """The driver's environment. A private instance inherits none of the user's Ray settings."""
    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
    quiet["PYTHONPATH"] = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    if not private:
        return {**os.environ, **quiet}
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith("RAY_")},
        **quiet,
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name: loopback only, on any system
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "OMP_NUM_THREADS": "1",
        "NUMBA_NUM_THREADS": "1",
    }


def start(ray: Any, target: str, scratch: str) -> None:
    """Connect to the cluster at `target` or, if that is a number, start so many workers."""
    if not target.isdecimal():
        ray.init(address=target, log_to_driver=False)
        return
    # The API server asks cloud metadata addresses even with usage reports and the dashboard off,
    # and no option stops it. The patch raises if a later Ray renames the method.
    with patch("ray._private.node.Node.start_api_server"):
        ray.init(
            address="local",  # never join a cluster that RAY_ADDRESS or a marker file names
            num_cpus=int(target),
            num_gpus=0,
            resources={"TPU": 0},  # detecting TPUs can ask a metadata address too
            include_dashboard=False,
            object_store_memory=int(target) * 2**27 + 2**27,
            _temp_dir=str(Path(scratch, "r")),  # Ray opens this to all; its parent stays closed
            log_to_driver=False,
        )


def _task(payload: bytes) -> bytes:
    from abm.experiment.running.jobs import run_task

    return run_task(payload)


def _answer(ray: Any, finished: "queue.Queue[Any]", replies: IO[bytes]) -> None:
    cores, asked = 1, -math.inf
    with contextlib.suppress(OSError):  # the caller has gone, and the main thread will see it too
        while True:
            number, future = finished.get()
            error = future and future.exception()
            result = future.result() if future and not error else None
            if (now := time.monotonic()) > asked + 0.25:  # asking is a call to the cluster's head
                cores, asked = max(1, int(ray.cluster_resources().get("CPU", 0))), now
            pickle.dump((number, result, error and str(error), cores), replies)
            replies.flush()


def end(processes: list[psutil.Process], scratch: str) -> None:
    """Kill these processes of ours and their descendants, and remove their folder.

    A private Ray holds nothing worth saving, and its own shutdown can leave processes running for
    a minute. Each is frozen first, so that it starts no other and writes nothing more.
    """
    family, waiting = set(), list(processes)
    while waiting:
        if (process := waiting.pop()) not in family:
            family.add(process)
            with contextlib.suppress(psutil.Error):
                process.suspend()
                waiting += process.children()
    shutil.rmtree(scratch, ignore_errors=True)
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()


def serve(target: str, scratch: str) -> None:
    """Run tasks until the input closes."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Ray's processes must not inherit the pipes
    os.dup2(2, 1)
    import ray

    finished: queue.Queue[Any] = queue.Queue()
    try:
        start(ray, target, scratch)
        remote = ray.remote(_task)  # retried if its worker or node dies, not if it raises
        finished.put((None, None))
        threading.Thread(target=_answer, args=(ray, finished, replies), daemon=True).start()
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                number, payload = pickle.load(requests)
                future = remote.remote(payload).future()
                future.add_done_callback(lambda done, n=number: finished.put((n, done)))
    except Exception:
        traceback.print_exc()
    finally:
        if not target.isdecimal():
            ray.shutdown()  # only disconnects
        end(psutil.Process().children(recursive=True), scratch)
        os._exit(0)


if __name__ == "__main__":
    serve(*sys.argv[1:])
