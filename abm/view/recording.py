"""Simulating what the view shows: the frames of one replication, and then the mean over many."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from abm.core.arrays import Floats
from abm.core.progress import following
from abm.core.setup import Metric, Setup
from abm.experiment.running.batch import play, short_lived
from abm.experiment.scenarios.code import activate
from abm.view.drawings.base import DRAWINGS

FRAMES = 100
MOST_REPLICATIONS = 1000
_MOST_SECONDS = 30  # for the mean
_BRIEF = 0.2  # seconds before the page first shows a change, and for each batch
_PAUSE = 1.0  # seconds between later updates


class Frame(NamedTuple):
    """The first replication after a round: its metrics, and what its model's drawing needs."""

    round: int
    metrics: dict[str, float]
    state: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Recording:
    """All that is known so far. `frames` stop early if the first replication's game has ended.

    A metric's spread has the mean over the replications, and the 10th and 90th percentiles.
    """

    setup: Setup
    metrics: Sequence[Metric]
    rounds: list[int]
    frames: Sequence[Frame] = ()
    filmed: bool = False
    spreads: dict[str, Floats] | None = None
    replications: int = 0
    done: bool = False


class Cancelled(BaseException):
    """The settings have changed again."""


def record(
    setup: Setup, replications: int, show: Callable[[Recording], None], cancel: threading.Event
) -> None:
    """Simulate, and `show` the recording as it grows. The records are those of `abm run`."""
    due = time.monotonic() + _BRIEF

    def check(*_: Any) -> None:
        if cancel.is_set():
            raise Cancelled

    def update(recording: Recording, now: bool = False) -> None:
        nonlocal due
        check()
        if now or time.monotonic() > due:
            show(recording)
            due = time.monotonic() + _PAUSE

    with following(check):
        check()
        activate(setup)
        rounds = sorted({-(-setup.rounds * step // FRAMES) for step in range(1, FRAMES + 1)})
        recording = Recording(setup.prepared(), setup.metrics(), rounds)
        drawing, names = DRAWINGS[setup.kind], [metric.name for metric in recording.metrics]
        with short_lived(setup, range(1)) as model:
            for round in rounds:
                if model.running:
                    model.advance(round)
                    measured = model.measure()
                    values = {name: float(np.ravel(measured[name])[0]) for name in names}
                    state = {k: np.array(x)[..., 0] for k, x in drawing.take(model).items()}
                    frame = Frame(model.round, values, state)
                    update(recording := replace(recording, frames=[*recording.frames, frame]))
        recording, began = replace(recording, filmed=True), time.monotonic()
        wanted, size, blocks = min(replications, MOST_REPLICATIONS), 4, []
        while not recording.done:
            update(recording)
            span, start = range(wanted)[recording.replications :][:size], time.monotonic()
            blocks.append(play(setup, span, rounds, check).values)
            growth = min(8, _BRIEF / (time.monotonic() - start + 1e-3))
            size = math.ceil(size * growth)
            spreads = {name: _spread(np.vstack([each[name] for each in blocks])) for name in names}
            done = span.stop == wanted or time.monotonic() > began + _MOST_SECONDS
            recording = replace(recording, spreads=spreads, replications=span.stop, done=done)
        update(recording, now=True)


def _spread(values: Floats) -> Floats:
    """NaN is left out, as in a study's summary. NumPy's own `nanquantile` takes far longer."""
    counts = np.sum(~np.isnan(values), axis=0)
    places = np.rint(np.outer([0.1, 0.9], np.maximum(counts - 1, 0))).astype(int)
    ends = np.take_along_axis(np.sort(values, axis=0), places, axis=0)
    return np.vstack([np.nansum(values, axis=0) / np.where(counts, counts, np.nan), ends])
