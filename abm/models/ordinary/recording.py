"""Taking the records of an ordinary Mesa model, and any agent-level data and tables."""

import gc
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from abm.core.arrays import Floats
from abm.core.setup import Metric
from abm.core.streams import Streams
from abm.models.ordinary.collecting import Collected, mean
from abm.models.ordinary.history import WHOLE_ROWS
from abm.models.ordinary.isolation import counters, own_garbage
from abm.models.ordinary.replication import Replication, replicate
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
        found = _columns(collected := replication.collected())
        means = {name: mean(values) for name, values in found.items()}
        metrics = [
            _metric(name, found[name], collected) for name in found if means[name] is not None
        ]
        groups = [_group_name(group) for each in collected.values() for group in each.groups]
        if step > _SLOW_STEP:  # it may have been importing or compiling
            again = time.perf_counter()
            replication.advance(2)
            step = min(step, time.perf_counter() - again) if replication.round == 2 else step
        return Reporters(
            metrics=metrics or [Metric(HEADCOUNT, HEADCOUNT)],
            other=[name for name in found if means[name] is None],
            undecided={name for name in found if all(x is None for x in found[name])},
            agents=list(dict.fromkeys(groups)),
            tables=list(_tables(replication)),
            needs=needs - {"tables"},
            step_seconds=step + (made - began) / setup.rounds,
        )

    (seed,) = seeds(Streams(setup.seed, range(1)))
    return replicate(setup.simulation, seed, needs, counters(setup.simulation.user), first_step)


def _columns(collected: dict[str, Collected]) -> dict[str, list[Any]]:
    """Every reporter's values. A name that comes again gets its collector's name before it."""
    found: dict[str, list[Any]] = {}
    for collector, each in collected.items():
        for name, values in each.columns():
            name = name.replace(":", "")
            found[f"{collector} {name}" if name in found else name] = values
    return found


def _metric(name: str, values: list[Any], collected: dict[str, Collected]) -> Metric:
    """True and False get the interval of a rate, which has a width even if no run is True."""
    if not values or not {*map(type, values)} <= {bool, np.bool_}:
        return Metric(name, name)
    is_models = any(name in each.values for each in collected.values())
    return Metric(name, name, "binary" if is_models else "share")


def row_of(model: Any, collected: dict[str, Collected], reporters: Reporters) -> list[float]:
    """The metrics' values. A reporter that began with None may turn out to give no numbers."""
    found, row = {HEADCOUNT: [len(model.agents)], **_columns(collected)}, []
    for metric in reporters.metrics:
        values, is_rate = found.get(metric.name, []), metric.scale != "real"
        if (value := mean(values)) is None and metric.name in reporters.undecided:
            value = math.nan
        if value is None or (is_rate and any(x == x and x not in (0, 1, None) for x in values)):
            gave = "True or False" if is_rate else "a number"
            raise TypeError(f"reporter {metric.name!r} gave {gave} at first, but no longer does")
        row.append(value)
    return row


@own_garbage()
def record(
    setup: Ordinary,
    replications: range,
    rounds: Sequence[int],
    tick: Callable[[float], None] | None,
) -> tuple[Floats, dict[str, Table]]:
    """The metrics, as (metric, replication, recorded round), and the tables that are kept."""
    values = np.empty((len(setup.metrics()), len(replications), len(rounds)))
    tables: dict[str, Table] = {name: defaultdict(list) for name in setup.kept_tables()}
    needs = setup.reporters.needs | {{"agents": WHOLE_ROWS}.get(kind, kind) for kind in setup.keep}

    def run(replication: Replication) -> list[tuple[str, Table]]:
        pieces: list[tuple[str, Table]] = []
        for row, round in enumerate(rounds):
            replication.advance(round)
            collected = replication.collected()
            values[:, index, row] = row_of(replication.model, collected, setup.reporters)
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
                for column, cells in _headed("replication", replications[index], piece).items():
                    tables[name][column] += cells
        gc.collect()  # a finished model is one large cycle
        if tick:
            tick(setup.rounds * (index + 1) / len(replications))
    return values, tables


def _group_name(group: str) -> str:
    return f"agents.{group}" if group else "agents"


def _headed(name: str, value: int, table: Table) -> Table:
    """A table behind a column of one value. A column of its own by that name gains a "_"."""
    size = max(map(len, table.values()), default=0)
    return {name: [value] * size} | {own + "_" * (own == name): table[own] for own in table}


def _agents(collected: dict[str, Collected], round: int) -> Iterator[tuple[str, Table]]:
    """The agents' rows. Of two collectors with the same group, the first one's are kept."""
    groups = {g: rows for each in reversed(collected.values()) for g, rows in each.groups.items()}
    for group, (names, rows) in groups.items():
        table = {name: [row[i] for row in rows] for i, name in enumerate(["AgentID", *names], 1)}
        yield _group_name(group), _headed("round", round, table)


def _tables(replication: Replication) -> dict[str, Table]:
    found = {}
    for collector in replication.collectors.values():
        for name, table in collector.tables.items():
            prefix = "table " * (str(name).partition(".")[0] == "agents")
            found[f"{prefix}{name}"] = {str(column): cells for column, cells in table.items()}
    return found
