"""Playing one stored replication again."""

import io
import os

import pandas as pd

import abm.models  # noqa: F401  (registers every kind)
from abm.core.errors import InputError
from abm.core.folder import Folder
from abm.core.setup import Setup
from abm.experiment.running.batch import play
from abm.experiment.storage.fingerprint import Fingerprints
from abm.experiment.storage.shards import Columns


def rerun_replication(out: str | os.PathLike[str], cell: int, replication: int) -> pd.DataFrame:
    """The records of one replication, worked out afresh from the manifest."""
    manifest = Folder(out).read_manifest()
    scenario, cells = manifest["scenario"], {entry["id"]: entry for entry in manifest["cells"]}
    if cell not in cells:
        raise InputError("should be the id of a cell in manifest.json", "cell")
    if not 0 <= replication < scenario["replications"]:
        raise InputError(f"should be from 0 to {scenario['replications'] - 1}", "replication")
    entry = cells[cell]
    setup = Setup.build(entry["setup"])
    prints = Fingerprints()
    prints.of(setup)
    for path, found in prints.files.items():
        if manifest["inputs"].get(path) != found:
            raise InputError(f"{path} has changed since the run; restore it, or run afresh")
    played = play(setup, range(replication, replication + 1), scenario.get("record"))
    return pd.read_parquet(io.BytesIO(Columns.of(manifest).encode(entry["labels"], played)))
