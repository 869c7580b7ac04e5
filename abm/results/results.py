"""A results folder, opened for reading."""

import functools
import html
import io
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from abm.core.errors import InputError, chosen, suggest
from abm.core.folder import SUMMARY_COLUMNS, Folder
from abm.core.notes import attributed
from abm.core.words import counted
from abm.results.cell import Cell, described_sampling
from abm.results.cells import Cells
from abm.results.export import to_csv
from abm.results.names import Names
from abm.results.overview import final_table, paper_table
from abm.results.payoffs import payoff_frame
from abm.results.pooled import pooled_frame
from abm.results.sensitivity import indices_frame
from abm.results.text import swept_value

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
        self.names = Names(self.manifest, self.scenario.get("labels", {}))
        self.metrics = self.names.metrics(self.manifest["metrics"])
        self._indices: dict[str, pd.DataFrame] = {}
        shards = self.files.shards()
        self.cells = Cells()
        for entry in self.manifest["cells"]:
            whole = [shard for shard in shards[entry["id"]] if not shard.is_cut_short()]
            self.cells.append(Cell(entry, self.files, whole, self.metrics, self.names))
        self.stored = self.cells.where(lambda cell: cell.replications)
        stored = sum(cell.replications for cell in self.cells)
        wanted = self.scenario["replications"] * len(self.cells)
        self.complete = stored == wanted
        self.notes = attributed((cell.labels, cell.notes) for cell in self.cells)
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
        texts = [shown.caption, *self.notes[:10]]
        return table + "".join(f"<p>{html.escape(text)}</p>" for text in texts)

    def plot(
        self,
        metric: str | None = None,
        kind: Literal["curve", "spread"] = "curve",
        *,
        against: str | None = None,
        variants: str | Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        labels: Mapping[str, Any] | Sequence[str] | None = None,
        legend: str | bool = True,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw a metric, by default the first, and return the axes.

        A "curve" is its mean over the rounds, and a "spread" its last value in every replication.
        With `against`, a swept key, its last mean is drawn against that key. `select` explains
        `variants`, `where` and `labels`. `legend` is "beside", "below", one of Matplotlib's places
        such as "upper left", or False. Given `ax`, the legend stays inside it by default.
        """
        from abm.results import plots, style, sweep

        (name,) = chosen("metric", metric or next(iter(self.metrics)), self.metrics)
        draw: dict[str, Callable[..., Any]] = {"curve": plots.curves, "spread": plots.spread}
        chosen("kind of plot", kind, draw)
        for key in chosen("swept key", against or [], self.swept):
            draw[kind] = functools.partial(sweep.against, key=key)
        chosen("place for the legend", [] if isinstance(legend, bool) else legend, style.PLACES)
        selected = self.select(variants, where, labels).recording(name)
        if not (cells := selected.where(lambda cell: cell.replications)):
            raise InputError(f"none of these variants has records of {name}")
        with style.styled():
            if not (given := ax):
                from matplotlib import pyplot

                ax = pyplot.figure(figsize=(style.WIDTH, 3.4), layout="constrained").subplots()
            earlier = ax.get_children()
            draw[kind](ax, cells, name)
            style.fit_ticks(ax)
            style.legend(ax, "best" if given and legend is True else legend, skip=earlier)
            return style.confined(ax) if given else ax

    table = paper_table

    def select(
        self,
        variants: str | Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        labels: Mapping[str, Any] | Sequence[str] | None = None,
    ) -> Cells:
        """The cells of these variants, in the order given.

        `where` has, for swept keys, the value to keep or a list of them; a variant that lacks the
        key is kept. `labels` is as in a scenario, or else has a name for each variant.
        """
        each = self.cells.grouped(lambda cell: cell.variant)
        order = chosen("variant", variants, each)
        cells = Cells(cell for name in order for cell in each[name])
        for key in chosen("swept key", where or [], self.swept):
            cells = _having_value(cells, key, (where or {})[key])
        if not cells:
            raise InputError("no cell is left; choose at least one variant and value")
        if labels is None:
            return cells
        if not isinstance(labels, Mapping):
            if isinstance(labels, str) or len(labels) != len(order):
                fix = f"give a name for each of {counted(len(order), 'variant')}, or a dict"
                raise InputError(fix, "labels")
            labels = dict(zip(order, labels, strict=True))
        names = self.names.with_labels(labels)
        return Cells(cell.renamed(names) for cell in cells)

    def require_complete(self) -> None:
        """Refuse to draw conclusions from an unfinished run."""
        if not self.complete:
            raise InputError("this run is unfinished; run the same command again to finish it")

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        """Each cell's metrics in the last round, with standard errors and 95% intervals.

        An unfinished run has one more column, `complete`, which is False in every row.
        """
        rows = [(name, *each) for cell in self.stored for name, each in cell.summary.items()]
        types = zip(SUMMARY_COLUMNS, [str, float, float, float, float, np.int64], strict=True)
        values = {k: np.array([row[i] for row in rows], kind) for i, (k, kind) in enumerate(types)}
        frame = self.labelled(self.stored, [len(cell.metrics) for cell in self.stored], values)
        return frame if self.complete else frame.assign(complete=False)

    def records(
        self,
        variants: str | Iterable[str] | None = None,
        rounds: int | Iterable[int] | None = None,
        metrics: str | Iterable[str] | None = None,
    ) -> pd.DataFrame:
        """The records, by cell, replication and round. Only what is asked for is kept in memory."""
        names = chosen("metric", metrics, self.metrics)
        asked: list[Any] = list(rounds) if isinstance(rounds, Iterable) else [rounds]
        wanted = None if rounds is None else np.unique(asked)
        if wanted is not None and wanted.dtype.kind not in "iuf":
            raise InputError(f"should be a round or a list of rounds, not {rounds!r}", "rounds")
        shown = set(chosen("variant", variants, (cell.variant for cell in self.cells)))
        cells = self.cells.where(lambda cell: cell.variant in shown)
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
        frame = self.labelled(cells, sizes, columns)
        frame.attrs.update(described_sampling(cells))
        return frame

    def kept(self, name: str = "agents") -> pd.DataFrame:
        """What a Mesa model's scenario asked to `keep`: "agents", "agents.TYPE", or a table."""
        listed = [entry.get("tables", []) for entry in self.manifest["cells"]]
        if not (known := dict.fromkeys(each for names in listed for each in names)):
            raise InputError('nothing was kept; give a mesa scenario keep = ["agents", "tables"]')
        chosen("table", name, known)
        shards, cells, frames = self.files.shards(), [], []
        for cell, names in zip(self.cells, listed, strict=True):
            for shard in shards[cell.id] if name in names else ():
                data = self.files.read_kept(cell.id, shard.replications.start, names.index(name))
                if len(frame := pd.read_parquet(io.BytesIO(data))):
                    cells.append(cell)
                    frames.append(frame)
        rows = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
        return self.labelled(cells, [len(frame) for frame in frames], rows)

    def labelled(
        self, cells: list[Cell], sizes: list[int], values: Mapping[str, Any] | pd.DataFrame
    ) -> pd.DataFrame:
        """`values`, of which each cell has so many rows, behind the columns that name the cells.

        A column of the values that has the name of one of those gains a "_".
        """
        owner = np.arange(len(cells)).repeat(sizes)
        labels = {
            key: pa.array([cell.labels[key] for cell in cells], kind.replace("json", "string"))
            .take(owner)
            .to_pandas()
            for key, kind in {"variant": "string", **self.manifest["swept"]}.items()
        }
        for name, column in values.items():
            while name in labels:
                name += "_"
            labels[name] = column
        return pd.DataFrame(labels, copy=False)

    @functools.cached_property
    def pooled(self) -> pd.DataFrame:
        """Each variant's means over a sweep of instances, such as a table's tests; else empty."""
        return pooled_frame(self.cells)

    @functools.cached_property
    def payoffs(self) -> pd.DataFrame:
        """Each pairing of a scenario's `algorithms`, with its payoffs and verdict; else empty."""
        return payoff_frame(self.cells)

    def sensitivity(self, metric: str | None = None) -> pd.DataFrame:
        """Sobol indices of a metric's last mean, by default the first's, with 95% intervals.

        `first_order` is the share of the variance over the sampled ranges that a `key` explains
        alone, and `total` adds its interactions. `noise` is the simulation's share; where that is
        over a quarter, the indices are missing and need more replications.
        """
        (name,) = chosen("metric", metric or next(iter(self.metrics)), self.metrics)
        if not (design := self.manifest.get("saltelli")):
            fix = 'sweep ranges with sample = { kind = "saltelli", points = 256 }'
            raise InputError(f"Sobol indices need Saltelli's design; {fix}")
        self.require_complete()
        if name not in self._indices:
            self._indices[name] = indices_frame(self.cells, design, name)
        return self._indices[name].copy()

    def write_summary(self) -> Path:
        """Write ``summary.csv`` and any other tables of conclusions; return the first."""
        if self.complete and "saltelli" in self.manifest:
            self.files.write_table("sensitivity", to_csv(self.sensitivity()))
        for name, frame in ("pooled", self.pooled), ("payoffs", self.payoffs):
            if len(frame):
                self.files.write_table(name, to_csv(frame))
        return self.files.write_table("summary", to_csv(self.summary))

    def report(self) -> Path:
        """Write ``report.html`` and its figures, and return the page's path."""
        from abm.results.report import write_report

        return write_report(self)


def _having_value(cells: Cells, key: str, asked: Any) -> Cells:
    """The cells that lack a swept key or have a value that was asked for, by itself or by name."""

    def has(cell: Cell, value: Any) -> bool:
        return key in cell.swept and (value == cell.swept[key] or str(value) == cell.shown(key))

    several = isinstance(asked, list | tuple) and not any(has(cell, asked) for cell in cells)
    values = asked if several else [asked]
    for value in values:
        if not any(has(cell, value) for cell in cells):
            fix = suggest(value, (cell.shown(key) for cell in cells if key in cell.swept))
            raise InputError(f"{key} is never {swept_value(value)}; {fix}", "where")
    return cells.where(lambda cell: key not in cell.swept or any(has(cell, v) for v in values))
