"""Playing one stored replication again, and comparing it with what is stored."""

import io
import os
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd

import abm.models  # noqa: F401  (registers every kind)
from abm.core.errors import InputError, RunError
from abm.core.folder import Folder
from abm.core.setup import Setup
from abm.experiment.running.batch import play
from abm.experiment.running.replays import difference
from abm.experiment.scenarios.sources import shipped
from abm.experiment.storage.fingerprint import Fingerprints, engine
from abm.experiment.storage.manifest import version_changes
from abm.experiment.storage.shards import Columns, decode


def rerun_replication(out: str | os.PathLike[str], cell: int, replication: int) -> pd.DataFrame:
    """The records of one replication, worked out afresh from the manifest."""
    folder = Folder(out)
    manifest = folder.read_manifest()
    scenario, cells = manifest["scenario"], {entry["id"]: entry for entry in manifest["cells"]}
    if cell not in cells:
        raise InputError("should be the id of a cell in manifest.json", "cell")
    if not 0 <= replication < scenario["replications"]:
        raise InputError(f"should be from 0 to {scenario['replications'] - 1}", "replication")
    entry, hashes = cells[cell], {}

    def relocate(text: str) -> str:
        if text in manifest["inputs"]:
            hashes[now := _find(text, folder)] = manifest["inputs"][text]
            return now
        file, mark, name = text.rpartition(".py:")
        return f"{_find(f'{file}.py', folder)}:{name}" if mark else text

    setup = Setup.build(_with_texts(entry["setup"], relocate), Path(scenario["folder"]))
    prints = Fingerprints()
    code = prints.of(setup)
    for path, found in prints.files.items():
        if hashes.get(path) != found:
            raise InputError(f"{path} has changed since the run; restore it, or run afresh")
    try:
        played = play(setup, range(replication, replication + 1), scenario.get("record"))
    except SystemExit as error:  # which would otherwise end the command as if all were well
        raise RuntimeError(f"your code called sys.exit({error.code!r})") from error
    for shard in folder.shards()[cell]:
        if replication in shard.replications:
            stored = decode(shard.read(), shard.replications, entry["metrics"])
            if text := difference(stored, played):
                changes = ["your code has changed"] * (code != entry["code"])
                changes += version_changes(
                    manifest, {"versions": prints.versions(), "engine": engine()}
                )
                cause = ", ".join(changes[:3]) or "your code reads something that no seed fixes"
                raise RunError(f"this is not what {folder.root} holds: {text}; {cause}")
    return pd.read_parquet(io.BytesIO(Columns.of(manifest).encode(entry["labels"], played)))


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _find(path: str, folder: Folder) -> str:
    """Where a file is now, if the project has moved: its path's longest end that is found near."""
    if Path(path).is_file():
        return path
    parts = PureWindowsPath(path).parts[1:]  # which takes either kind of slash
    near = [
        folder.root,
        *folder.root.parents[:3],
        Path.cwd(),
        next(iter(shipped().values())).parent,
    ]
    places = (base.joinpath(*parts[start:]) for start in range(len(parts)) for base in near)
    return next((str(place.resolve()) for place in places if place.is_file()), path)
