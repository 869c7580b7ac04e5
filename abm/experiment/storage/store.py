"""Writing a results folder, so that whatever breaks, finished work stays and can be continued."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

import filelock

from abm.core.errors import InputError
from abm.core.folder import DamagedError, Folder, NotResultsError, Shard
from abm.experiment.running.jobs import Outcome
from abm.experiment.storage.resuming import continue_from
from abm.experiment.storage.shards import Columns

_HARMLESS = {".work", ".DS_Store", "Thumbs.db", "desktop.ini"}


def adopt(folder: Folder, manifest: dict[str, Any]) -> dict[str, Any] | None:
    """Check that the study may use the folder, and number its cells as any earlier run did.

    Returns that run's manifest.
    """
    root = folder.root
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file; give a new folder as --out")
    if not root.exists() or not (others := sorted({p.name for p in root.iterdir()} - _HARMLESS)):
        return None
    try:
        old = folder.read_manifest(or_spare=True)
    except NotResultsError:
        cause = f"holds files that this run did not write, such as {others[0]}"
        raise InputError(f"{root} {cause}; give a new or empty folder as --out") from None
    try:
        continue_from(old, manifest, begun=folder.shards().keys())
    except InputError as error:
        raise refusal(folder, str(error)) from None
    return old


def refusal(folder: Folder, cause: str) -> InputError:
    """The error for a study that would mix its records with unlike ones."""
    fix = "they still load, but to run this give a new folder as --out, or undo the change"
    return InputError(f"{folder.root} holds other results: {cause}; {fix}")


class Store:
    """The one writer of a folder. `missing` has each cell's replications that are still to do."""

    def __init__(self, folder: Folder, manifest: dict[str, Any]) -> None:
        self.folder, self.manifest = folder, manifest
        self.columns = Columns.of(manifest)
        self.missing: dict[int, list[range]] = {}

    @contextlib.contextmanager
    def locked(self) -> Iterator[dict[str, Any] | None]:
        """Hold the folder, and give any earlier manifest. The lock ends when this process does."""
        try:
            self.folder.scratch.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(self.folder.scratch / "lock").acquire(timeout=0)
        except filelock.Timeout:
            fix = "wait for it to end, or give another folder as --out"
            raise InputError(f"another run is writing to {self.folder.root}; {fix}") from None
        except OSError as error:
            cause = f"cannot write to {self.folder.root}: {error.strerror}"
            raise InputError(f"{cause}; give another folder as --out") from None
        with lock:
            yield adopt(self.folder, self.manifest)  # again: another run may have ended meanwhile

    def begin(self, old: dict[str, Any] | None = None) -> None:
        """Record the study, drop what is damaged, and find out what is left to do."""
        folder = self.folder
        for leftover in folder.scratch.glob("*.tmp"):
            leftover.unlink()
        if old and old != self.manifest | {"complete": True}:
            folder.withdraw_conclusions()
        self._write_manifest()
        folder.records.mkdir(exist_ok=True)
        shards, replications = folder.shards(), self.manifest["scenario"]["replications"]
        for cell in self.manifest["cells"]:
            gaps, reached = [], 0
            for shard in shards[cell["id"]]:
                if shard.replications.start >= reached and self._keep(cell, shard):
                    gaps.append(range(reached, shard.replications.start))
                    reached = shard.replications.stop
                else:
                    shard.path.unlink()
            self.missing[cell["id"]] = [gap for gap in [*gaps, range(reached, replications)] if gap]
        if any(self.missing.values()):
            folder.withdraw_conclusions()

    def _keep(self, cell: dict[str, Any], shard: Shard) -> bool:
        """Whether a batch's files are intact. If so, give its shard the study's present columns."""
        folder, span = self.folder, shard.replications
        try:
            data = shard.read()
            folder.read_details(cell["id"], span.start)
            for index in range(len(cell.get("tables", []))):
                folder.read_kept(cell["id"], span.start, index)
            if span.start == 0:  # redoing any batch restores the facts
                folder.read_facts(cell["id"])
        except DamagedError:
            return False
        if (fitted := self.columns.conform(cell["labels"], span, data)) is not data:
            # Under the old name first: a crash must never leave the rows there twice.
            folder.write(shard.path, fitted)
            shard.path.rename(folder.shard(cell["id"], span, fitted))
        return True

    def save(self, cell: int, replications: range | None, outcome: Outcome) -> None:
        """Store a job's results. The shard comes last, since it marks the batch as done."""
        folder = self.folder
        if outcome.facts is not None:
            folder.write(folder.facts(cell), outcome.facts)
        if replications and outcome.records and outcome.details:
            folder.write(folder.details(cell, replications.start), outcome.details)
            for index, table in enumerate(outcome.tables):
                folder.write(folder.kept(cell, replications.start, index), table)
            folder.write(folder.shard(cell, replications, outcome.records), outcome.records)

    def finish(self, complete: bool) -> None:
        """Store the notes that the run has added, and whether every cell is done."""
        self.manifest["complete"] = complete
        self._write_manifest()

    def _write_manifest(self) -> None:
        head = json.dumps({k: v for k, v in self.manifest.items() if k != "cells"}, indent=2)
        cells = ",\n".join(f"    {json.dumps(cell)}" for cell in self.manifest["cells"])
        text = f'{head[:-2]},\n  "cells": [\n{cells}\n  ]\n}}\n'  # one line for each cell
        for path in (self.folder.spare_manifest, self.folder.manifest):
            self.folder.write(path, text.encode())
