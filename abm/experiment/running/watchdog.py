"""Ending a call to the user's code that does not return.

Only a single call counts, such as one `step` or one `recommend`. So a long run is never taken for
one that hangs, and our own code is never stopped.
"""

import contextlib
import faulthandler
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

import psutil

_LOOK_SECONDS = 0.25
_IDLE = 0.01  # the share of a core below which a call is waiting, not computing
_GRACE_SECONDS = 10


@dataclass(frozen=True)
class Limits:
    """The seconds that one call may take if it is `waiting`, if it is `computing`, and at `most`.

    The last ends the whole process. It is for compiled code, which nothing else can interrupt.
    """

    waiting: float
    computing: float
    most: float


class Stalled(BaseException):
    """A call went past its limit. If it was `computing`, it may only be slow."""

    def __init__(self, message: str, computing: bool) -> None:
        super().__init__(message)
        self.computing = computing


def first_foreign(frames: list[FrameType], is_foreign: Callable[[str], bool]) -> FrameType | None:
    """The first of these frames that is in a foreign module."""
    return next((f for f in frames if is_foreign(f.f_globals.get("__name__", ""))), None)


def file_of(frame: FrameType) -> str:
    """The name of a frame's file. Code that was pickled by value has it only in its globals."""
    return Path(frame.f_globals.get("__file__") or frame.f_code.co_filename).name


def _frames_below(top: FrameType) -> list[FrameType]:
    frames, frame = [], sys._current_frames().get(threading.main_thread().ident or 0)
    while frame is not None and frame is not top:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


@contextlib.contextmanager
def watched(limits: Limits, is_foreign: Callable[[str], bool], top: FrameType) -> Iterator[None]:
    """Raise `Stalled` in a foreign call, made below the frame `top`, that passes its limit.

    This is for a worker's main thread.
    """
    done, verdict = threading.Event(), list[Stalled]()

    def watch() -> None:
        call = None
        while not done.wait(_LOOK_SECONDS):
            if (current := first_foreign(_frames_below(top), is_foreign)) is not call or not call:
                call, began, used = current, time.monotonic(), time.process_time()
                faulthandler.dump_traceback_later(limits.most + _GRACE_SECONDS, exit=True)
            elif (seconds := time.monotonic() - began) > min(limits.waiting, limits.computing):
                busy = time.process_time() - used > _IDLE * seconds
                busy = busy or bool(psutil.Process().children())
                if seconds > (limit := limits.computing if busy else limits.waiting):
                    place = f"{file_of(call)}, line {call.f_lineno}"
                    text = f"{call.f_code.co_qualname} did not return in {limit:g} s ({place})"
                    verdict[:] = [Stalled(text, busy)]
                    _interrupt_main()

    def interrupted(number: int, frame: FrameType | None) -> None:
        if not verdict:
            raise KeyboardInterrupt
        if not done.is_set():
            raise verdict[0]

    usual = signal.signal(signal.SIGINT, interrupted)
    (thread := threading.Thread(target=watch, daemon=True)).start()
    faulthandler.dump_traceback_later(limits.most + _GRACE_SECONDS, exit=True)
    try:
        yield
    finally:
        done.set()
        thread.join()
        faulthandler.cancel_dump_traceback_later()
        signal.signal(signal.SIGINT, usual)


def _interrupt_main() -> None:
    if hasattr(signal, "pthread_kill"):  # a real signal also wakes a sleep or a lock
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    else:
        signal.raise_signal(signal.SIGINT)
