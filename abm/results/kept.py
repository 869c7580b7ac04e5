"""The agent-level data and the tables that a Mesa model's scenario asked to keep."""

import io
from typing import TYPE_CHECKING

import pandas as pd

from abm.core.errors import InputError, suggest

if TYPE_CHECKING:
    from abm.results.results import Results


def kept_table(results: "Results", name: str = "agents") -> pd.DataFrame:
    """What a Mesa model's scenario asked to `keep`: "agents", "agents.TYPE", or a table."""
    listed = [entry.get("tables", []) for entry in results.manifest["cells"]]
    if not (known := dict.fromkeys(each for names in listed for each in names)):
        raise InputError('nothing was kept; run a mesa scenario with keep = ["agents", "tables"]')
    if name not in known:
        raise InputError(f"no table is called {name!r}; {suggest(name, known)}")
    shards, cells, frames = results.files.shards(), [], []
    for cell, names in zip(results.cells, listed, strict=True):
        for shard in shards[cell.id] if name in names else ():
            data = results.files.read_kept(cell.id, shard.replications.start, names.index(name))
            if len(frame := pd.read_parquet(io.BytesIO(data))):
                cells.append(cell)
                frames.append(frame)
    rows = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    return results.labelled(cells, [len(frame) for frame in frames], rows)
