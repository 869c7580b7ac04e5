"""A results folder, opened for reading."""

import functools
import html
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from abm.core.errors import InputError, suggest
from abm.core.folder import SUMMARY_COLUMNS, Folder
from abm.core.words import counted
from abm.results.cell import Cell
from abm.results.export import to_csv
from abm.results.overview import final_table
from abm.results.pooled import pooled_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN_ROWS = 30


class UnfinishedWarning(UserWarning):
    """The results lack some of the replications that the scenario asks for."""


class Results:
    """A study's stored results. Records stay on disk until they are asked for."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.files = Folder(folder)
        self.folder = self.files.root
        self.manifest = self.files.read_manifest()
        self.scenario: dict[str, Any] = self.manifest["scenario"]
        self.swept: list[str] = list(self.manifest["swept"])
        self.metrics = {metric["name"]: metric for metric in self.manifest["metrics"]}
        shards = self.files.shards()
        self.cells = [
            Cell(
                entry,
                self.files,
                [s for s in shards[entry["id"]] if not s.is_cut_short()],
                self.metrics,
            )
            for entry in self.manifest["cells"]
        ]
        stored = sum(cell.replications for cell in self.cells)
        wanted = self.scenario["replications"] * len(self.cells)
        self.complete = stored == wanted
        self.notes = list(dict.fromkeys(note for cell in self.cells for note in cell.notes))
        if not self.complete:
            unfinished = f"This run is unfinished: it has {stored:,} of {wanted:,} replications."
            self.notes.insert(0, unfinished)
            warnings.warn(unfinished, UnfinishedWarning, stacklevel=3)

    def __repr__(self) -> str:
        state = "" if self.complete else ", unfinished"
        return f"Results({str(self.folder)!r}, {counted(len(self.cells), 'cell')}{state})"

    def _repr_html_(self) -> str:
        """How Jupyter shows the results."""
        shown = final_table(self, _SHOWN_ROWS)
        table: str = pd.DataFrame(shown.rows, columns=shown.header).to_html(index=False, border=0)
        return table + "".join(
            f"<p>{html.escape(text)}</p>" for text in [shown.caption, *self.notes[:10]]
        )

    def plot(
        self,
        metric: str | None = None,
        kind: Literal["curve", "spread"] = "curve",
        *,
        against: str | None = None,
        variants: str | Iterable[str] | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw a metric, by default the first, and return the axes.

        A "curve" is its mean over the rounds, and a "spread" its last value in every replication.
        With `against`, a swept key, its last mean is drawn against that key.
        """
        from abm.results import plots, style, sweep

        (name,) = _chosen("metric", metric or next(iter(self.metrics)), self.metrics)
        draw = {"curve": plots.curves, "spread": plots.spread}
        _chosen("kind of plot", kind, draw)
        cells = [c for c in self._of(variants) if c.replications and name in c.metrics]
        if not cells:
            raise InputError(f"none of these variants has records of {name}")
        with style.styled():
            if ax is None:
                from matplotlib import pyplot

                ax = pyplot.figure(figsize=(style.WIDTH, 3.4), layout="constrained").subplots()
            if against is None:
                return draw[kind](ax, cells, name)
            return sweep.against(ax, cells, name, *_chosen("swept key", against, self.swept))

    def _of(self, variants: str | Iterable[str] | None) -> list[Cell]:
        names = set(_chosen("variant", variants, (cell.variant for cell in self.cells)))
        return [cell for cell in self.cells if cell.variant in names]

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        """Each cell's metrics in the last round, with standard errors and 95% intervals.

        An unfinished run has one more column, `complete`, which is False in every row.
        """
        cells = [cell for cell in self.cells if cell.replications]
        rows = [(name, *each) for cell in cells for name, each in cell.summary.items()]
        types = zip(SUMMARY_COLUMNS, [str, float, float, float, float, np.int64], strict=True)
        values = {
            name: np.array([row[index] for row in rows], kind)
            for index, (name, kind) in enumerate(types)
        }
        frame = self.labelled(cells, [len(cell.metrics) for cell in cells], values)
        return frame if self.complete else frame.assign(complete=False)

    def records(
        self,
        variants: str | Iterable[str] | None = None,
        rounds: int | Iterable[int] | None = None,
        metrics: str | Iterable[str] | None = None,
    ) -> pd.DataFrame:
        """The records, by cell, replication and round. Only what is asked for is kept in memory."""
        names = _chosen("metric", metrics, self.metrics)
        asked: list[Any] = list(rounds) if isinstance(rounds, Iterable) else [rounds]
        wanted = None if rounds is None else np.unique(asked)
        if wanted is not None and wanted.dtype.kind not in "iuf":
            raise InputError(f"should be a round or a list of rounds, not {rounds!r}", "rounds")
        cells = self._of(variants)
        pieces: dict[str, list[Any]] = {name: [] for name in ["replication", "round", *names]}
        sizes, recorded = [0] * len(cells), set()
        for index, cell in enumerate(cells):
            for span, block in cell.blocks(["round", *(n for n in names if n in cell.metrics)]):
                recorded.update(block["round"][0].tolist())
                keep = slice(None) if wanted is None else np.isin(block["round"][0], wanted)
                kept = {name: column[:, keep].ravel() for name, column in block.items()}
                size = len(kept["round"])
                kept["replication"] = np.arange(span.start, span.stop).repeat(size // len(span))
                for name, piece in pieces.items():
                    piece.append(kept[name] if name in kept else np.full(size, np.nan))
                sizes[index] += size
        for round in [] if wanted is None or not recorded else wanted:
            if round not in recorded:
                nearest = min(recorded, key=lambda each: abs(each - round))
                fix = f"the nearest is {nearest}, and the scenario's record key adds others"
                raise InputError(f"round {round} was not recorded; {fix}")
        columns = {name: np.concatenate(pieces.pop(name) or [[]]) for name in list(pieces)}
        return self.labelled(cells, sizes, columns)

    def labelled(
        self, cells: list[Cell], sizes: list[int], values: Mapping[str, Any] | pd.DataFrame
    ) -> pd.DataFrame:
        """`values`, of which each cell has so many rows, behind the columns that name the cells."""
        owner = np.arange(len(cells)).repeat(sizes)
        labels = {
            key: pa.array([cell.labels[key] for cell in cells], kind.replace("json", "string"))
            .take(owner)
            .to_pandas()
            for key, kind in {"variant": "string", **self.manifest["swept"]}.items()
        }
        return pd.DataFrame({**labels, **values}, copy=False)

    @functools.cached_property
    def pooled(self) -> pd.DataFrame:
        """Each variant's means over a sweep of instances, such as a table's tests; else empty."""
        return pooled_frame(self.cells)

    def write_summary(self) -> Path:
        """Write ``summary.csv``, and any ``pooled.csv``, and return the first's path."""
        if len(self.pooled):
            self.files.write_table("pooled", to_csv(self.pooled))
        return self.files.write_table("summary", to_csv(self.summary))

    def report(self) -> Path:
        """Write ``report.html`` and its figures, and return the page's path."""
        from abm.results.report import write_report

        return write_report(self)


def _chosen(what: str, asked: str | Iterable[str] | None, known: Iterable[str]) -> list[str]:
    known = dict.fromkeys(known)
    names = list(
        dict.fromkeys(known if asked is None else [asked] if isinstance(asked, str) else asked)
    )
    for name in names:
        if name not in known:
            raise InputError(f"unknown {what} {name!r}; {suggest(name, known)}")
    return names
