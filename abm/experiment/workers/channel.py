"""Both ends of the pipes between the caller and a process that it starts. Messages are pickles."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import psutil


def _messages(stream: IO[bytes]) -> Iterator[Any]:
    with contextlib.suppress(EOFError, pickle.UnpicklingError, OSError, ValueError):
        while True:
            yield pickle.load(stream)


class Child:
    """A module of ours, run as a process that imports what the caller would."""

    def __init__(self, *arguments: str, env: Mapping[str, str], **options: Any) -> None:
        path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", *arguments],
            env={"PYTHONHASHSEED": "0", **env, "PYTHONPATH": path},  # so sets have one order
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C reaches only the caller, which then closes the pipes
            **options,
        )
        self._inbox: queue.Queue[Any] = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as stream:
            for message in _messages(stream):
                self._inbox.put(message)
        self._inbox.put(("ended",))

    def send(self, message: Any) -> None:
        """Send a message. If the process has ended, `receive` will say so."""
        assert self.process.stdin
        with contextlib.suppress(OSError):
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()

    def receive(self) -> tuple[Any, ...]:
        """The next message, ``("quiet",)`` after a second without one, or ``("ended",)``."""
        try:
            return self._inbox.get(timeout=1)  # type: ignore[no-any-return]
        except queue.Empty:
            return ("quiet",) if self.process.poll() is None else ("ended",)

    def close(self, patience: float = 0) -> None:
        """Let the process end by itself for so many seconds, then end it and all that it began."""
        assert self.process.stdin
        family = self._family()
        try:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                self.process.stdin.close()
                self.process.wait(patience)
        finally:
            end(family)
            self.process.wait()

    def _family(self) -> list[psutil.Process]:
        """The process and, where the system has sessions, any orphans that it has left."""
        family = []
        for pid in psutil.pids() if hasattr(os, "getsid") else [self.process.pid]:
            with contextlib.suppress(OSError, psutil.Error):
                if not hasattr(os, "getsid") or os.getsid(pid) == self.process.pid:
                    family.append(psutil.Process(pid))
        return family


def is_alive(process: psutil.Process) -> bool:
    """psutil's own wait would count a dead process that nobody has reaped yet."""
    with contextlib.suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def end(processes: list[psutil.Process]) -> None:
    """Kill these processes of ours and their descendants, and wait until they have gone.

    Each is frozen first, so that it starts no other and writes nothing more.
    """
    family, waiting = set(), list(processes)
    while waiting:
        if (process := waiting.pop()) not in family:
            family.add(process)
            with contextlib.suppress(psutil.Error):
                process.suspend()
                waiting += process.children()
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    deadline = time.monotonic() + 5
    while any(map(is_alive, family)) and time.monotonic() < deadline:
        time.sleep(0.005)


class Parent:
    """The child's end. What the child and its own children print goes to standard error."""

    def __init__(self) -> None:
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._lock = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def requests(self) -> Iterator[Any]:
        """The caller's messages, until it closes the pipe or ends in any way."""
        return _messages(self._requests)

    def send(self, *message: Any) -> None:
        """Send a message, from any thread. If the caller has gone, `requests` will end."""
        with self._lock, contextlib.suppress(OSError):
            pickle.dump(message, self._replies)
            self._replies.flush()
