"""Playing stored replications again, to see whether they give the same records."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from abm.core.folder import DamagedError, Folder, Shard
from abm.experiment.running.batch import Played
from abm.experiment.running.jobs import Job, Outcome
from abm.experiment.scenarios.code import runs_users_code
from abm.experiment.scenarios.study import Cell
from abm.experiment.storage.shards import decode
from abm.experiment.workers.pools import Pool, run_each

_OURS, _USERS = 16, 3  # replications of a cell that are replayed after a change of versions
_SHARE = 0.02  # of a variant's rounds that a spot check replays
_FEWEST_ROUNDS = 100


@dataclass(frozen=True)
class Stored:
    """A cell, its entry in the manifest, and the pattern for its jobs."""

    cell: Cell
    entry: dict[str, Any]
    job: Job


@dataclass(frozen=True)
class Mismatch:
    """How a replay differs from the stored records. `erratic` says that two replays differ too."""

    stored: Stored
    text: str
    erratic: bool


def difference(stored: Played, again: Played) -> str | None:
    """The first value of a replay that is not the stored one, in words."""
    start = again.replications.start - stored.replications.start
    here = slice(start, start + len(again.replications)), slice(len(again.rounds))
    if not np.array_equal(stored.rounds[here[1]], again.rounds):
        return "other rounds are recorded"
    for name, now in again.values.items():
        was = stored.values[name][here] if name in stored.values else now
        for row, column in np.argwhere((was != now) & ~(np.isnan(was) & np.isnan(now)))[:1]:
            place = f"in round {again.rounds[column]} of replication {again.replications[row]}"
            return f"{place}, {name} was {was[row, column]} and is now {now[row, column]}"
    return None


def replay_every_cell(cells: list[Stored], folder: Folder, pool: Pool) -> Iterator[Mismatch]:
    """Replay the first few replications of each cell that has any, in full."""
    plan = [
        (each, shard, shard.replications[: _USERS if runs_users_code(each.cell.setup) else _OURS])
        for each, shard in _with_shards(cells, folder)
    ]
    return _replay([(e, s, replace(e.job, replications=span)) for e, s, span in plan], pool)


def spot_check(cells: list[Stored], folder: Folder, pool: Pool) -> Iterator[Mismatch]:
    """Replay about a fiftieth of what the user's code has stored, and some of every variant."""
    variants, plan = defaultdict(list), []
    for each, shard in _with_shards([c for c in cells if runs_users_code(c.cell.setup)], folder):
        variants[each.cell.variant].append((each, shard))
    stored = {
        cell: sum(len(s.replications) for s in each) for cell, each in folder.shards().items()
    }
    for group in variants.values():
        replications = _SHARE * sum(stored[each.entry["id"]] for each, _ in group)
        count = min(len(group), math.ceil(replications))
        for place in np.linspace(0, len(group) - 1, count).round().astype(int):
            each, shard = group[place]
            until = max(_FEWEST_ROUNDS, int(each.cell.setup.rounds * replications))
            span = shard.replications[-1:]  # the one that others ran before, or beside
            plan.append((each, shard, replace(each.job, replications=span, until=until)))
    return _replay(plan, pool)


def _with_shards(cells: list[Stored], folder: Folder) -> Iterator[tuple[Stored, Shard]]:
    shards = folder.shards() if cells else {}
    for each in cells:
        for shard in shards.get(each.entry["id"], []):
            with contextlib.suppress(DamagedError):
                shard.read()
                yield each, shard
                break


def _replay(plan: list[tuple[Stored, Shard, Job]], pool: Pool) -> Iterator[Mismatch]:
    def played(index: int, outcome: Outcome) -> Played:
        each, _, job = plan[index]
        return decode(outcome.records or b"", job.replications or range(0), each.entry["metrics"])

    differing: list[tuple[int, Played | None, str]] = []
    for index, outcome in run_each(pool, (job for _, _, job in plan)):
        each, shard, _ = plan[index]
        if outcome.failure:
            differing.append((index, None, f"it now fails: {outcome.failure.error}"))
            continue
        stored = decode(shard.read(), shard.replications, each.entry["metrics"])
        if text := difference(stored, again := played(index, outcome)):
            differing.append((index, again, text))
    for index, first, text in differing:
        ((_, outcome),) = run_each(pool, [plan[index][2]])
        erratic = first and not outcome.failure and difference(first, played(index, outcome))
        yield Mismatch(plan[index][0], text, bool(erratic))
