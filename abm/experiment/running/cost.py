"""How long batches take, and how large they should be."""

import contextlib
import math
import time
from dataclasses import dataclass, replace
from typing import Any

from abm.core.memory import bytes_each
from abm.core.setup import Setup
from abm.experiment.running.batch import short_lived
from abm.models.ordinary import Ordinary

CACHE_BYTES = 2**19  # a batch's state should fit a core's own cache
FEWEST = 32  # but vector instructions need a few replications to work on
FEWEST_COMPILED = 256  # which then also share the calls of a round
MOST_COMPILED = 1024  # and a compiled round gains nothing from more than these
MOST_STATE_BYTES = 2**27
MOST_RECORD_BYTES = 2**26
LONGEST_BATCH = 10.0  # seconds of work that an interruption may cost, where steps stay ample

_BRIEF = 0.5  # seconds of work that need no closer estimate
_BATCH_SECONDS = 5e-3  # making and linking a model, and writing and summarising its shard
_CHECKPOINT_SECONDS = 20e-6
_VALUE_SECONDS = 8e-9
_KEPT_BYTES = 2**24  # a guess at the agent-level data and tables of one replication


@dataclass(frozen=True)
class Cost:
    """What a trial measured: a `step` of `size` replications in seconds, and each one's bytes."""

    preparation: float = 0.0
    step: float = 50e-6
    size: int = 1
    state_bytes: int = 2**20
    compiled: bool = False

    @property
    def ample(self) -> float:
        """In a step of this many seconds, the cost of the calls themselves is small."""
        return 2e-6 if self.compiled else 50e-6

    def seconds(self, setup: Setup, replications: int, rows: int) -> float:
        """The time that a batch of a similar setup takes."""
        values = rows * replications * (len(setup.metrics()) + 2)
        recording = _BATCH_SECONDS + rows * _CHECKPOINT_SECONDS + values * _VALUE_SECONDS
        return self.step / self.size * replications * setup.expected_rounds() + recording

    def shortest(self, setup: Setup) -> float:
        """The time that even a single replication takes, which no number of cores shortens."""
        step = max(self.step / self.size, min(self.step, self.ample / 12))
        return setup.expected_rounds() * step

    @property
    def quickest(self) -> int:
        """The batch size at which the rounds themselves go fastest."""
        cached = CACHE_BYTES // self.state_bytes
        if self.compiled:
            return min(max(FEWEST_COMPILED, cached), MOST_COMPILED)
        return 2 * max(FEWEST, cached)

    def batch_size(self, setup: Setup, rows: int, seconds: float) -> int:
        """The size that takes about this long, unless that would make the steps too thin."""
        each, rounds = self.step / self.size, setup.expected_rounds()
        wanted = max(min(seconds, LONGEST_BATCH) / (each * rounds), self.ample / each)
        worth_its_files = 10 * _BATCH_SECONDS / (each * rounds)  # for short games
        best = max(self.quickest, min(worth_its_files, 8 * CACHE_BYTES / self.state_bytes))
        records = 8 * rows * (len(setup.metrics()) + 2)
        fitting = min(MOST_STATE_BYTES // self.state_bytes, MOST_RECORD_BYTES // records)
        best = min(best, setup.largest_batch() or best)
        return max(1, min(fitting, math.ceil(min(wanted, best))))


def _state_bytes(setup: Setup, most: int, compiled: bool) -> int:
    """The memory that each replication of a prepared setup holds after its first round."""
    with contextlib.ExitStack() as stack:

        def make(count: int) -> Any:
            model = stack.enter_context(short_lived(setup, range(count)))
            if not compiled:  # a compiled round keeps nothing that it makes
                model.step()
            return model

        return bytes_each(make, max(2, most))


def measure(setup: Setup, largest: int, total: int, preparation: float = 0.0) -> Cost:
    """Time the first rounds of a prepared setup, of which `total` replications are to be run.

    Early rounds are often untypical, so the trial goes on for a hundredth of the work that it
    predicts, and at most a second. It also compiles the kernels, which workers then find cached.
    """
    if isinstance(setup, Ordinary):  # which has been timed, and has one model alive at a time
        return Cost(preparation, setup.reporters.step_seconds, 1, _KEPT_BYTES if setup.keep else 1)
    with short_lived(setup, range(1)) as model:
        model.step()
        compiled = model.is_compiled
    state = _state_bytes(setup, min(largest, 256), compiled)
    cost = Cost(preparation, state_bytes=state, compiled=compiled)
    fitting = max(1, MOST_STATE_BYTES // state)
    largest = min(largest, fitting, setup.largest_batch() or largest, cost.quickest)
    size = largest if compiled else min(largest, FEWEST)
    while True:
        with short_lived(setup, range(size)) as model:
            model.step()
            step, spent, steps = math.inf, 0.0, 1
            while model.running:
                began, first = time.perf_counter(), model.round
                model.advance(first + steps)
                took = time.perf_counter() - began
                step, steps = min(step, took / max(1, model.round - first)), 2 * steps
                spent += took * (model.round >= 8)  # before that, a kernel may be compiling
                work = step * setup.expected_rounds() * total / size
                too_thin = step < cost.ample and size < largest
                enough = work < _BRIEF or spent > min(1.0, work / 100)
                if too_thin or (enough and took > 50e-6):  # a shorter time is mostly the call's
                    break
            played = model.round / setup.expected_rounds()  # after its end a game costs nothing
            ended = not model.running
        if step >= cost.ample or size >= largest:
            step = min(step, 1.0) if math.isfinite(step) else cost.ample
            return replace(cost, step=step * (played if ended else 1), size=size)
        size = min(largest, 16 * size)
