"""Stepping one batch through its rounds, and taking its records."""

import bisect
import contextlib
import functools
import gc
import pickle
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import mtrand

from abm.core.arrays import Array
from abm.core.errors import RunError
from abm.core.folder import CONCLUDED
from abm.core.setup import Setup
from abm.experiment.scenarios.checkpoints import Record, checkpoints
from abm.experiment.scenarios.code import runs_users_code
from abm.models.ordinary import Ordinary

if TYPE_CHECKING:
    from abm.core.model import BatchModel

Tick = Callable[[float], None]  # hears how many rounds a batch has played


@dataclass(frozen=True)
class Played:
    """A batch's `values` of each metric, as (replication, recorded round), and its traces.

    Traces are taken at the default checkpoints, which ``traces["round"]`` lists. `tables` are
    what a Mesa model was asked to keep, by name and then by column.
    """

    replications: range
    rounds: Array
    values: dict[str, Array]
    traces: dict[str, Array] = field(default_factory=dict)
    tables: dict[str, dict[str, list[Any]]] = field(default_factory=dict)

    @functools.cached_property
    def records(self) -> dict[str, Array]:
        """The columns of the records, by replication and then round."""
        numbers = np.arange(self.replications.start, self.replications.stop)
        numbers, rounds = np.broadcast_arrays(numbers[:, None], self.rounds)
        columns = {"replication": numbers, "round": rounds, **self.values}
        return {name: each.ravel() for name, each in columns.items()}

    def pieces(self, rows: int) -> Iterator["Played"]:
        """The records in order, as runs of whole replications with about so many rows."""
        size = max(1, rows // len(self.rounds))
        for start in range(0, len(self.replications), size):
            here = slice(start, start + size)
            values = {name: each[here] for name, each in self.values.items()}
            yield Played(self.replications[here], self.rounds, values)


@contextlib.contextmanager
def _guarded_generators() -> Iterator[None]:
    """Refuse draws from the global generators, which no seed of ours would reproduce."""
    ours, numpys = random.getstate(), mtrand.get_state()
    try:
        yield
    finally:
        drawn = random.getstate() != ours or pickle.dumps(mtrand.get_state()) != pickle.dumps(
            numpys
        )
        if drawn:
            random.setstate(ours)
            mtrand.set_state(numpys)
    if drawn:
        fix = "add the argument rng (NumPy's) or random (Python's) to its __init__, and use that"
        raise RunError(f"a class of yours draws from a global random generator; {fix}")


@contextlib.contextmanager
def _collected_often() -> Iterator[None]:
    """The command seldom runs the cycle collector, but a user's garbage may hold large arrays."""
    thresholds = gc.get_threshold()
    gc.set_threshold(min(thresholds[0], 700))  # Python's own default
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextlib.contextmanager
def short_lived(setup: Setup, replications: range) -> Iterator["BatchModel[Any]"]:
    """A model whose memory is freed at the end, without waiting for the cycle collector."""
    with contextlib.ExitStack() as guards:
        if runs_users_code(setup):
            guards.enter_context(_guarded_generators())
            guards.enter_context(_collected_often())
        model = setup.model(replications)
        try:
            yield model
        except (Exception, SystemExit) as error:
            error.add_note(f"in round {model.round}")
            raise
        finally:
            model.finish()
    vars(model).clear()


def play(
    setup: Setup,
    replications: range,
    record: Record,
    tick: Tick | None = None,
    until: int | None = None,
) -> Played:
    """Run a batch to its end, or to the first recorded round that is not before `until`."""
    recorded = [*checkpoints(record, setup.rounds), setup.rounds]
    recorded = recorded[: bisect.bisect_left(recorded, until or setup.rounds) + 1]
    names = [metric.name for metric in setup.metrics()]
    if isinstance(setup, Ordinary):
        from abm.models.ordinary.recording import record as one_by_one

        columns, tables = one_by_one(setup, replications, recorded, tick)
        by_name = dict(zip(names, columns, strict=True))
        return Played(replications, np.array(recorded), by_name, tables=tables)
    traced = {r for r in [*checkpoints(None, setup.rounds), setup.rounds] if r <= recorded[-1]}
    values = dict(zip(names, np.empty((len(names), len(recorded), len(replications))), strict=True))
    traces, row = defaultdict(list), 0
    with short_lived(setup, replications) as model:
        for stop in sorted([*recorded, *traced.difference(recorded)]):
            model.advance(stop)
            if stop == recorded[row]:
                measured = model.measure()
                for name, column in values.items():
                    column[row] = measured[name]
                row += 1
            if stop in traced and model.traced:
                for name, value in model.trace().items():
                    traces[name].append(value[..., : model.traced].copy())
            if stop in traced and tick and model.running:
                tick(stop)
        concluded = {CONCLUDED + name: each for name, each in model.conclusion().items()}
    stacked = {name: np.array(each) for name, each in traces.items()}
    return Played(
        replications,
        np.array(recorded),
        {name: column.T for name, column in values.items()},
        ({"round": np.array(sorted(traced)), **stacked} if stacked else {}) | concluded,
    )
