"""Notes on records that the user's code has left, where they do not mean what they seem to."""

import numpy as np

from abm.core.folder import Folder, Shard
from abm.core.words import counted
from abm.experiment.running.replays import Stored, spot_check
from abm.experiment.storage.shards import decode
from abm.experiment.workers.pools import Pool
from abm.models.ordinary import Ordinary


def doubts(cells: list[Stored], folder: Folder, pool: Pool) -> list[tuple[Stored, str]]:
    """Find replications that no seed reproduces or that are all the same, and empty metrics."""
    found, variants = [], set()
    for mismatch in spot_check(cells, folder, pool):
        if (cell := mismatch.stored.cell).variant not in variants:
            variants.add(cell.variant)
            note = (
                f"No seed reproduces {cell}: on a second run, {mismatch.text}. Draw only"
                " from the generators that your class is given, and keep no list or dict on a"
                " class or a module from one replication to the next."
            )
            found.append((mismatch.stored, note))
    models = [each for each in cells if isinstance(each.cell.setup, Ordinary)]
    shards, alike = folder.shards() if models else {}, []
    for each in models:
        if own := shards.get(each.entry["id"]):
            same, empty = _sameness(own, each.entry["metrics"])
            alike += [each] * same
            fix = "has no value in any record; check its reporter's spelling."
            found += [(each, f"In variant {each.cell.variant!r}, {name!r} {fix}") for name in empty]
    if alike:
        more = f" and {counted(len(alike) - 1, 'more cell')}" * (len(alike) > 1)
        note = (
            f"Every replication of {alike[0].cell}{more} is the same run, so a standard error of 0"
            " says nothing. If the model should be random, remove the seed that it fixes itself."
        )
        found += [(each, note) for each in alike]
    return found


def _sameness(shards: list[Shard], metrics: list[str]) -> tuple[bool, list[str]]:
    """Whether there are several replications and all agree, and the metrics that are all NaN."""
    same, empty, first = sum(len(shard.replications) for shard in shards) > 1, metrics, None
    for shard in shards:
        values = decode(shard.read(), shard.replications, metrics).values
        empty = [name for name in empty if np.isnan(values[name]).all()]
        table = np.stack(list(values.values()), axis=1)
        first = table[0] if first is None else first
        same = same and np.array_equal(table, np.broadcast_to(first, table.shape), equal_nan=True)
        if not same and not empty:
            break
    return same, empty
