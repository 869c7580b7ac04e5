"""How long batches take, and how large they should be."""

import math
import time
from dataclasses import dataclass

from abm.core.setup import Setup
from abm.experiment.running.batch import short_lived
from abm.models.ordinary import Ordinary

CACHE_BYTES = 2**20  # a batch's state should fit a core's own cache
FEWEST = 32  # but vector instructions need a few replications to work on
MOST_STATE_BYTES = 2**27
MOST_RECORD_BYTES = 2**26
AMPLE_STEP = 50e-6  # in a step of this many seconds, Python's own share is small
LONGEST_BATCH = 10.0  # seconds of work that an interruption may cost, where steps stay ample

_BRIEF = 0.5  # seconds of work that need no closer estimate
_BARE_STEP = 4e-6
_BATCH_SECONDS = 2e-3  # making a model, and writing and summarising its shard
_CHECKPOINT_SECONDS = 20e-6
_VALUE_SECONDS = 8e-9


def largest_batch(setup: Setup, rows: int, cache_bytes: int = CACHE_BYTES) -> int:
    """The most replications worth stepping together, if each leaves `rows` records."""
    state, records = setup.state_bytes(), 8 * rows * (len(setup.metrics()) + 2)
    fitting = min(MOST_STATE_BYTES // (state + setup.stored_bytes()), MOST_RECORD_BYTES // records)
    return max(1, min(fitting, max(FEWEST, cache_bytes // state)))


@dataclass(frozen=True)
class Cost:
    """What a trial measured: a `step` of `size` replications of `state_bytes`, in seconds."""

    preparation: float = 0.0
    step: float = AMPLE_STEP
    size: int = 1000
    state_bytes: int = 128

    def _each(self, setup: Setup) -> float:
        return self.step / self.size * setup.state_bytes() / self.state_bytes

    def seconds(self, setup: Setup, replications: int, rows: int) -> float:
        """The time that a batch of a similar setup takes."""
        values = rows * replications * (len(setup.metrics()) + 2)
        recording = _BATCH_SECONDS + rows * _CHECKPOINT_SECONDS + values * _VALUE_SECONDS
        return self._each(setup) * replications * setup.rounds + recording

    def shortest(self, setup: Setup) -> float:
        """The time that even a single replication takes, which no number of cores shortens."""
        return setup.rounds * max(self._each(setup), min(self.step, _BARE_STEP))

    def batch_size(self, setup: Setup, rows: int, seconds: float) -> int:
        """The size that takes about this long, unless that would make the steps too thin."""
        each = self._each(setup)
        wanted = max(min(seconds, LONGEST_BATCH) / (each * setup.rounds), AMPLE_STEP / each)
        largest = largest_batch(setup, rows)
        if each * setup.rounds * largest < 2 * _BATCH_SECONDS:  # files then count more than cache
            largest = largest_batch(setup, rows, 4 * CACHE_BYTES)
        return min(largest, math.ceil(wanted))


def measure(setup: Setup, largest: int, total: int, preparation: float) -> Cost:
    """Time the first rounds of a prepared setup, of which `total` replications are to be run.

    Early rounds are often untypical, so the trial goes on for a hundredth of the work that it
    predicts, and at most a second. It also compiles the kernels, which workers then find cached.
    """
    largest = 1 if isinstance(setup, Ordinary) else largest  # its replications run one by one
    size = min(largest, FEWEST)
    while True:
        with short_lived(setup, range(size)) as model:
            model.step()
            step, spent, steps = math.inf, 0.0, 1
            while model.running:
                began, first = time.perf_counter(), model.round
                model.advance(first + steps)
                took = time.perf_counter() - began
                step, steps = min(step, took / (model.round - first)), 2 * steps
                spent += took * (model.round >= 8)  # before that, a kernel may be compiling
                work = step * setup.rounds * total / size
                too_thin = step < AMPLE_STEP and size < largest
                if too_thin or work < _BRIEF or spent > min(1.0, work / 100):
                    break
            played = model.round / setup.rounds  # a game that ended early costs nothing after
            ended = not model.running
        if step >= AMPLE_STEP or size == largest:
            step = min(step, 1.0) if math.isfinite(step) else AMPLE_STEP
            return Cost(preparation, step * (played if ended else 1), size, setup.state_bytes())
        size = min(largest, 16 * size)
