"""Ray's driver, with all of Ray's settings. It runs as a child process of the caller.

Some of the settings are read when Ray is imported, and Ray changes its process's environment and
signal handlers. In a process of its own it leaves the caller, and any Ray of the caller's, alone.

It takes (key, payload) pairs from the caller. It answers ("done", key, result, error), and sends
("cores", all, free) every second. When its input closes, however the caller ended, it stops Ray.
"""

import functools
import os
import pickle
import secrets
import shutil
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn
from unittest.mock import patch

import psutil

from abm.experiment.workers.channel import Parent, end, is_alive
from abm.experiment.workers.machine import object_store_bytes

CAUSE = "abm stops Ray: "  # marks the line of the log that the caller shows
_FATAL = ("LocalRayletDiedError", "RaySystemError", "OwnerDiedError")  # no fault of a task's


def environment(private: bool) -> dict[str, str]:
    """The driver's environment. A private instance inherits none of the user's Ray settings."""
    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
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
            object_store_memory=object_store_bytes(int(target)),
            _temp_dir=str(Path(scratch, "r")),  # Ray opens this to all; its parent stays closed
            log_to_driver=False,
        )


def _task(payload: bytes) -> bytes:
    from abm.experiment.running.jobs import run_job

    return pickle.dumps([run_job(job) for job in pickle.loads(payload)])


def serve(target: str, scratch: str) -> None:
    """Run tasks until the input closes."""
    parent, stopping = Parent(), threading.Lock()
    import ray

    def stop(cause: str = "") -> NoReturn:
        """A private Ray holds nothing worth saving, and its own shutdown can take a minute."""
        with stopping:
            if cause:
                print(f"\n{CAUSE}{cause}", file=sys.stderr, flush=True)
            elif not target.isdecimal():
                ray.shutdown()  # only disconnects
            end(psutil.Process().children(recursive=True))
            shutil.rmtree(scratch, ignore_errors=True)
            os._exit(0)

    def check_servers() -> None:
        for name, process in servers:
            if not is_alive(process):
                stop(f"its {name} was killed")

    def guard() -> None:
        while True:
            check_servers()
            time.sleep(0.25)

    def report_cores() -> None:
        while True:
            resources = ray.cluster_resources(), ray.available_resources()
            parent.send("cores", *(int(each.get("CPU", 0)) for each in resources))
            time.sleep(1)

    def answer(key: Any, future: Any) -> None:
        if not (error := future.exception()):
            return parent.send("done", key, future.result(), None)
        check_servers()
        if (kind := type(error).__name__) in _FATAL:
            stop(kind)
        return parent.send("done", key, None, (kind, str(error)))

    try:
        start(ray, target, scratch)
        children = [(process.name(), process) for process in psutil.Process().children()]
        servers = [each for each in children if each[0].startswith(("raylet", "gcs_server"))]
        remote = ray.remote(max_retries=0)(_task)  # Ray would retry a memory kill for ever
        for loop in (guard, report_cores):
            threading.Thread(target=loop, daemon=True).start()
        for key, payload in parent.requests():
            remote.remote(payload).future().add_done_callback(functools.partial(answer, key))
    except Exception as error:
        traceback.print_exc()
        stop(f"{type(error).__name__}: {error}")
    stop()


if __name__ == "__main__":
    serve(*sys.argv[1:])
