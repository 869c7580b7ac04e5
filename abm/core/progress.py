"""Following a long preparation from outside, or cutting it short to learn what it would cost.

A preparation takes its steps through `tracked`, and must leave a setup that can be played, though
not rightly, if they stop early.

>>> with following(lambda task, share: print(task, share), every=0):
...     steps = list(tracked("Fitting", range(2)))
Fitting 0.0
Fitting 0.5
"""

import contextlib
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass

Listener = Callable[[str, float], None]


@dataclass
class Trial:
    """Each task stops after `seconds`. `skipped` estimates the seconds that this saved."""

    seconds: float
    skipped: float = 0.0


_listener: ContextVar[tuple[Listener, float] | None] = ContextVar("listener", default=None)
_trial: ContextVar[Trial | None] = ContextVar("trial", default=None)


@contextlib.contextmanager
def following(listener: Listener, every: float = 0.1) -> Iterator[None]:
    """Tell `listener` the running task's name and the share of it that is done, now and then."""
    token = _listener.set((listener, every))
    try:
        yield
    finally:
        _listener.reset(token)


def relay(task: str, share: float) -> None:
    """Tell the listener of a task that runs in another process."""
    if listening := _listener.get():
        listening[0](task, share)


@contextlib.contextmanager
def cut_short(seconds: float = 0.3) -> Iterator[Trial]:
    """Stop each task early. What is prepared in this block is fit only for timing."""
    token = _trial.set(trial := Trial(seconds))
    try:
        yield trial
    finally:
        _trial.reset(token)


def is_cut_short() -> bool:
    """Whether a task has been stopped early in this block."""
    trial = _trial.get()
    return trial is not None and trial.skipped > 0


def tracked(task: str, steps: range) -> Iterator[int]:
    """The steps of a task, which are taken to cost about the same."""
    listening, trial = _listener.get(), _trial.get()
    began = told = time.perf_counter()
    for done, step in enumerate(steps):
        now = time.perf_counter()
        if listening and now - told >= listening[1]:
            listening[0](task, done / len(steps))
            told = now
        if done == 1:  # the first step may have compiled a kernel
            began = now
        if trial and done > 1 and now - began > trial.seconds:
            trial.skipped += (now - began) / (done - 1) * (len(steps) - done)
            return
        yield step
