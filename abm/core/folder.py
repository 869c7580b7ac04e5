"""The layout of a results folder, shared by the code that writes it and the code that reads it."""

import contextlib
import io
import json
import os
import re
import uuid
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from abm.core.arrays import Array
from abm.core.errors import InputError

FORMAT_VERSION = 1
PRODUCT = "incentive-lab"
LAST = "last round"  # kept apart from the records too, so that a summary need not read them
CONCLUDED = "concluded "  # begins the name of a detail that every replication has
RECORD_COLUMNS = ("variant", "replication", "round")
SUMMARY_COLUMNS = ("metric", "mean", "stderr", "ci_low", "ci_high", "replications")

_SHARD = re.compile(r"(\d+)-(\d+)-(\d+)-([0-9a-f]{8})\.parquet")


class DamagedError(InputError):
    """A stored file is missing, or is not as it was written."""


class NotResultsError(InputError):
    """The folder holds no results of ours."""


@contextlib.contextmanager
def _intact(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, ValueError, EOFError, zipfile.BadZipFile):
        fix = "run the same command again, which redoes only that part"
        raise DamagedError(f"{path} is damaged; {fix}") from None


@dataclass(frozen=True)
class Shard:
    """A file with all the records of some replications of one cell, in that order."""

    path: Path
    replications: range
    checksum: int

    def is_cut_short(self) -> bool:
        """Whether the file lacks Parquet's closing mark, which is quick to see."""
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - 4))
            return file.read() != b"PAR1"

    def read(self) -> bytes:
        """The file's bytes, if they are the ones that were written."""
        with _intact(self.path):
            if zlib.crc32(data := self.path.read_bytes()) != self.checksum:
                raise ValueError
            return data


class Folder:
    """The paths in a results folder."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).expanduser().absolute()
        self.manifest = self.root / "manifest.json"
        self.summary = self.root / "summary.csv"
        self.report = self.root / "report.html"
        self.records = self.root / "records"
        self.cells = self.root / "cells"
        self.figures = self.root / "figures"
        self.scratch = self.root / ".work"
        self.spare_manifest = self.scratch / "manifest.json"

    def facts(self, cell: int) -> Path:
        """Where a cell's facts are."""
        return self.cells / f"{cell:06}.json"

    def details(self, cell: int, first: int) -> Path:
        """Where the last values and any traces of the batch that starts at `first` are."""
        return self.cells / f"{cell:06}-{first}.npz"

    def kept(self, cell: int, first: int, index: int) -> Path:
        """Where a batch's rows are, of the cell's table with this index in the manifest."""
        return self.cells / f"{cell:06}-{first}-table{index}.parquet"

    def shard(self, cell: int, replications: range, data: bytes) -> Path:
        """Where these records belong. Sorted by name, shards are in the order of their rows."""
        span = f"{replications.start:09}-{replications.stop:09}"
        return self.records / f"{cell:06}-{span}-{zlib.crc32(data):08x}.parquet"

    def shards(self) -> defaultdict[int, list[Shard]]:
        """Each cell's shards, in order of replication."""
        found = defaultdict(list)
        for path in sorted(self.records.glob("*.parquet"), key=lambda path: path.name):
            if match := _SHARD.fullmatch(path.name):
                cell, start, stop = map(int, match.group(1, 2, 3))
                found[cell].append(Shard(path, range(start, stop), int(match[4], 16)))
        return found

    def write(self, path: Path, data: bytes) -> None:
        """Write a file so that it is either whole or absent."""
        for folder in (self.scratch, path.parent):
            if not folder.is_dir():  # far quicker than trying to make it
                folder.mkdir(exist_ok=True)
        temporary = self.scratch / f"{uuid.uuid4().hex}.tmp"
        try:
            with temporary.open("wb") as file:
                file.write(data)
                if path == self.manifest:  # the one file that a resumed run could not make again
                    file.flush()
                    os.fsync(file.fileno())
            temporary.replace(path)
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise

    def table(self, name: str) -> Path:
        """Where a table of conclusions is."""
        return self.root / f"{name}.csv"

    def write_table(self, name: str, text: str) -> Path:
        """Write a table of conclusions, and note that it is ours to withdraw."""
        self.write(self.scratch / f"{name}.table", b"")
        self.write(self.table(name), text.encode())
        return self.table(name)

    def withdraw_conclusions(self) -> None:
        """Remove the tables, the report and its figures, which more records would outdate."""
        tables = [self.table(note.stem) for note in self.scratch.glob("*.table")]
        for path in (*tables, self.summary, self.report):
            path.unlink(missing_ok=True)
        self.keep_figures(set())

    def keep_figures(self, names: set[str]) -> None:
        """Note which figures are ours now, and remove the others that we drew before."""
        listing = self.scratch / "figures.txt"
        earlier = listing.read_text("utf-8").split() if listing.exists() else []
        for name in set(earlier) - names:
            (self.figures / Path(name).name).unlink(missing_ok=True)
        self.write(listing, "\n".join(sorted(names)).encode())

    def read_facts(self, cell: int) -> dict[str, Any]:
        """What the model stored about a cell."""
        with _intact(self.facts(cell)):
            return dict(json.loads(self.facts(cell).read_bytes()))

    def read_details(
        self, cell: int, first: int, names: Iterable[str] | None = None
    ) -> dict[str, Array]:
        """A batch's traces by name, and as `LAST`, its last round as (metric, replication)."""
        path = self.details(cell, first)
        with _intact(path), np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as file:
            return {name: file[name] for name in names or file}

    def read_kept(self, cell: int, first: int, index: int) -> bytes:
        """A batch's rows of a table that a Mesa model keeps, as Parquet."""
        with _intact(path := self.kept(cell, first, index)):
            if not (data := path.read_bytes()).endswith(b"PAR1"):
                raise ValueError
            return data

    def read_manifest(self, or_spare: bool = False) -> dict[str, Any]:
        """The manifest, if this release can read the folder. A run may use the spare copy."""
        manifest = _ours(self.manifest) or (or_spare and _ours(self.spare_manifest))
        if not manifest and self.shards():
            fix = "run the same command again, which restores it"
            if not _ours(self.spare_manifest):
                fix = f"restore it from a backup, or read {self.records} with pandas.read_parquet"
            raise DamagedError(f"{self.manifest} is missing or damaged; {fix}")
        if not manifest:
            fix = "give the folder that was passed to --out"
            raise NotResultsError(f"{self.root} has no readable manifest.json of ours; {fix}")
        if (version := manifest.get("format_version")) != FORMAT_VERSION:
            cause = f"holds results in format {version}, and this release reads {FORMAT_VERSION}"
            raise InputError(f"{self.root} {cause}; upgrade {PRODUCT}")
        return manifest


def _ours(path: Path) -> dict[str, Any] | None:
    try:
        manifest = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("product") == PRODUCT else None
