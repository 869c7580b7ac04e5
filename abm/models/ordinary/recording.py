"""Taking the records of an ordinary Mesa model, and any agent-level data and tables."""

import gc
import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from abm.core.arrays import Floats
from abm.core.streams import Streams
from abm.models.ordinary.collecting import Collected
from abm.models.ordinary.history import WHOLE_ROWS
from abm.models.ordinary.isolation import counters, own_garbage
from abm.models.ordinary.replication import Replication, numbers, replicate
from abm.models.ordinary.setup import Ordinary, Reporters, seeds

Table = dict[str, list[Any]]

_SLOW_STEP = 0.01  # seconds
HEADCOUNT = "number of agents"  # the metric of a model whose reporters give no number


def find_reporters(setup: Ordinary) -> Reporters:
    """Run the first step of the first replication: only a living model can say what it reports."""
    needs, began = {"tables"}, time.perf_counter()

    def first_step(replication: Replication) -> Reporters:
        made = time.perf_counter()
        replication.advance(1)
        step = time.perf_counter() - made
        found = numbers(collected := replication.collected())
        numeric = [name for name, value in found.items() if value is not None]
        groups = [_group_name(group) for each in collected.values() for group in each.groups]
        if step > _SLOW_STEP:  # it may have been importing or compiling
            again = time.perf_counter()
            replication.advance(2)
            step = min(step, time.perf_counter() - again) if replication.round == 2 else step
        return Reporters(
            numeric=numeric or [HEADCOUNT],
            other=[name for name in found if name not in numeric],
            agents=list(dict.fromkeys(groups)),
            tables=list(_tables(replication)),
            needs=needs - {"tables"},
            step_seconds=step + (made - began) / setup.rounds,
        )

    (seed,) = seeds(Streams(setup.seed, range(1)))
    return replicate(setup.simulation, seed, needs, counters(setup.simulation.user), first_step)


def row_of(model: Any, collected: dict[str, Collected], names: Sequence[str]) -> list[float]:
    """The values of these metrics."""
    found = {HEADCOUNT: len(model.agents), **numbers(collected)}
    row = [found.get(name, math.nan) for name in names]
    if None in row:
        name = names[row.index(None)]
        raise TypeError(f"the reporter {name!r} gave a number at first, but no longer does")
    return row  # type: ignore[return-value]


@own_garbage()
def record(
    setup: Ordinary,
    replications: range,
    rounds: Sequence[int],
    tick: Callable[[float], None] | None,
) -> tuple[Floats, dict[str, Table]]:
    """The metrics, as (metric, replication, recorded round), and the tables that are kept."""
    names, kept = setup.reporters.numeric, setup.kept_tables()
    values = np.empty((len(names), len(replications), len(rounds)))
    tables: dict[str, Table] = {name: defaultdict(list) for name in kept}
    needs = setup.reporters.needs | {{"agents": WHOLE_ROWS}.get(kind, kind) for kind in setup.keep}

    def run(replication: Replication) -> list[tuple[str, Table]]:
        pieces = []
        for row, round in enumerate(rounds):
            replication.advance(round)
            collected = replication.collected()
            values[:, index, row] = row_of(replication.model, collected, names)
            if "agents" in setup.keep:
                pieces += _agents(collected, replication.round)
            if not replication.model.running:  # its last values stand for the later rounds
                values[:, index, row:] = values[:, index, row, None]
                break
        return pieces + list(_tables(replication).items() if "tables" in setup.keep else ())

    shared = counters(setup.simulation.user)
    for index, seed in enumerate(seeds(Streams(setup.seed, replications))):
        for name, piece in replicate(setup.simulation, seed, needs, shared, run):
            if name in tables:
                size = max(map(len, piece.values()), default=0)
                for column, cells in {"replication": [replications[index]] * size, **piece}.items():
                    tables[name][column] += cells
        gc.collect()  # a finished model is one large cycle
        if tick:
            tick(setup.rounds * (index + 1) / len(replications))
    return values, tables


def _group_name(group: str) -> str:
    return f"agents.{group}" if group else "agents"


def _agents(collected: dict[str, Collected], round: int) -> list[tuple[str, Table]]:
    """The agents' rows. Of two collectors with the same group, the first one's are kept."""
    groups = {g: rows for each in reversed(collected.values()) for g, rows in each.groups.items()}
    return [
        (
            _group_name(group),
            {"round": [round] * len(rows)}
            | {name: [row[i] for row in rows] for i, name in enumerate(["AgentID", *names], 1)},
        )
        for group, (names, rows) in groups.items()
    ]


def _tables(replication: Replication) -> dict[str, Table]:
    found = {}
    for collector in replication.collectors.values():
        for name, table in collector.tables.items():
            prefix = "table " * (str(name).partition(".")[0] == "agents")
            found[f"{prefix}{name}"] = {str(column): cells for column, cells in table.items()}
    return found
