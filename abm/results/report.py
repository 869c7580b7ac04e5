"""The report: one page that needs nothing else, and its figures as files."""

import base64
import dataclasses
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from abm.core.folder import PRODUCT, Folder
from abm.results import phone, sobol
from abm.results.answers import opening_of
from abm.results.blocks import Block, Blocks, Opening, Picture, Table, Text, drawn
from abm.results.cells import Cells
from abm.results.names import toml_key, toml_pairs
from abm.results.overview import results_table
from abm.results.results import Results
from abm.results.style import COLOURS, finish, styled
from abm.results.sweep import sweep
from abm.results.text import column_groups, listed, shorten

MOST_ROWS = 100
TABLE_WIDTH = 112  # characters that fit across the page
SMALL_TABLE_WIDTH = 124  # in a wide table's smaller type
MOST_GROUPS = 4
MOST_TOGETHER = 12
MOST_SCENARIO_CHARACTERS = 20_000


@dataclasses.dataclass(eq=False)
class _Entry:
    """A block on the page. A picture has its file's `name` and two PNGs, of which a phone shows
    the `narrow` one. A table has `parts`, which are groups of columns that fit the page. A `wide`
    one has errors below the means."""

    title: str
    block: Block
    name: str = ""
    image: str = ""
    narrow: str = ""
    parts: Sequence[Sequence[int]] = ()
    wide: bool = False


def write_report(results: Results) -> Path:
    """Draw the report from the folder alone."""
    cells = results.stored
    opening = opening_of(cells, sobol.opening(results)) if cells else Opening()
    page = Page(results.files, results.scenario, results.notes, results.manifest, results.complete)
    return page.write(opening, _chapters(results, cells) if cells else ())


@dataclasses.dataclass(frozen=True)
class Page:
    """A study's report or, with no `manifest`, a page like it, such as that of a file's scores."""

    files: Folder
    scenario: Mapping[str, Any]
    notes: Sequence[str]
    manifest: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    complete: bool = True
    _names: list[str] = dataclasses.field(default_factory=list)  # of the figures so far

    def write(self, opening: Opening, parts: Iterable[tuple[str, str, Iterable[Block]]]) -> Path:
        """Each part has a heading, the prefix of its figures' names, and its blocks."""
        with styled(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            chapters = [
                (h, [self._entry(b, prefix) for b in blocks]) for h, prefix, blocks in parts
            ]
        self.files.keep_figures({f"{n}.{ending}" for n in self._names for ending in ("pdf", "png")})
        pages = jinja2.Environment(loader=jinja2.PackageLoader("abm.results", ""), autoescape=True)
        cells = len(self.manifest.get("cells", ()))
        crowded = cells > MOST_TOGETHER and chapters and any(e.image for e in chapters[0][1])
        page = pages.get_template("report.html").render(
            title=self.scenario.get("title")
            or opening.question
            or f"A {self.scenario['model']} study",
            opening=opening,
            lead=_take_lead(chapters[: 1 if crowded else None], opening.figure),
            results=self,
            chapters=chapters,
            scenario=_scenario_text(self.scenario),
            inputs={Path(path).name: x for path, x in self.manifest.get("inputs", {}).items()},
            versions=self.manifest.get("versions") or {PRODUCT: version(PRODUCT)},
        )
        self.files.write(self.files.report, page.encode())
        return self.files.report

    def _entry(self, block: Block, prefix: str) -> _Entry:
        if isinstance(block, Picture):
            name = prefix + re.sub(r"[^\w-]+", "-", block.name)
            while name.lower() in map(str.lower, self._names):  # some file systems ignore case
                name += "_"
            self._names.append(name)
            return _Entry(block.title, block, name, *self._save(block.figure, name))
        return _Entry(block.title, block) if isinstance(block, Text) else _fitted(block)

    def _save(self, figure: Figure, name: str) -> tuple[str, str]:
        """Write a figure's two files, and return its images for the page and for a phone."""
        files, height = self.files, figure.get_figheight()
        finish(figure)
        if not self.complete:
            figure.text(1, 0, "Unfinished run", ha="right", va="bottom", color=COLOURS[1])
        files.write(files.figures / f"{name}.png", wide := _drawn(figure, "png"))
        files.write(files.figures / f"{name}.pdf", _drawn(figure, "pdf", CreationDate=None))
        figure.set_figheight(height)
        phone.narrow(figure)
        narrow = _drawn(figure, "png")
        figure.clear()  # frees its memory
        return base64.b64encode(wide).decode(), base64.b64encode(narrow).decode()


def _fitted(table: Table) -> _Entry:
    """A table in groups of columns that fit the page, without any column that says nothing."""
    if len(table.rows) > MOST_ROWS:
        caption = f"{table.caption} These are the first {MOST_ROWS} of {len(table.rows):,} rows."
        table = dataclasses.replace(table, caption=caption.strip(), rows=table.rows[:MOST_ROWS])
    stacked = [[max(re.split(r" (?=±|\()", text), key=len) for text in row] for row in table.rows]
    parts = column_groups(table.header, stacked, table.left, SMALL_TABLE_WIDTH, wraps_at=10)
    wide = len(column_groups(table.header, table.rows, table.left, TABLE_WIDTH, wraps_at=14)) > 1
    empty = {j for j, cells in enumerate(zip(*table.rows, strict=True)) if not any(cells)}
    if table.left and all(row[0] == "default" for row in table.rows):
        empty.add(0)
    parts = [[j for j in part if j not in empty] for part in parts]
    return _Entry(table.title, table, parts=parts, wide=wide)


def _take_lead(chapters: Sequence[tuple[str, list[_Entry]]], wanted: str) -> _Entry | None:
    """Take out the opening figure. One of the whole study goes before one of a single setting."""
    figures = [(h, entries, e) for h, entries in chapters for e in entries if e.image]
    if not figures:
        return None
    heading, entries, lead = min(
        figures, key=lambda f: (f[0] != "", getattr(f[2].block, "name", "") != wanted)
    )
    place = entries.index(lead)
    del entries[place]
    if place < len(entries) and not entries[place].title:
        entries[place].title = lead.title
    return dataclasses.replace(lead, title=", for ".join(filter(None, [lead.title, heading])))


def _chapters(results: Results, cells: Cells) -> Iterator[tuple[str, str, Iterable[Block]]]:
    """Each chapter's heading, the prefix of its figures' names, and its blocks."""
    worlds = cells.worlds()
    shown = [] if "saltelli" in results.manifest else _examples(worlds)  # its points are arbitrary
    yield "", "", _overview(results, cells)
    for number, group in enumerate(shown, 1):
        heading, prefix = (_heading(group, cells), f"{number}-") if len(worlds) > 1 else ("", "")
        blocks = list(_details(group))
        if blocks and number == 1 and len(shown) < len(worlds):
            yield "", "", [Text(f"Of the {len(worlds):,} settings, {len(shown)} follow in detail.")]
        yield heading, prefix, blocks


def _examples(worlds: list[Cells]) -> list[Cells]:
    """The settings to show in detail: a few for each set of variants that meet the same worlds."""
    kinds = {frozenset(cell.variant for cell in group): group for group in worlds}  # the last
    most = MOST_GROUPS if len(worlds) <= 2 * MOST_GROUPS else 2
    if len(worlds) <= most or len(kinds) == 1:
        return _evenly(worlds, most)
    return _evenly(list(kinds.values()), MOST_GROUPS)


def _overview(results: Results, cells: Cells) -> Blocks:
    table = results_table(results, MOST_ROWS if len(cells) <= MOST_ROWS else 10)
    yield from sobol.blocks(results)
    if leads := len(cells) <= 3 * MOST_TOGETHER:  # a long table would push the rest out of sight
        yield table
    keys = cells.varying_keys()
    for block in drawn(cells, overview=True):
        keys = [key for key in keys if key not in getattr(block, "swept", ())]
        yield block
    if keys:
        yield from sweep(cells, next(iter(cells[0].metrics)), keys)
    if not leads:
        yield table


def _details(group: Cells) -> Blocks:
    if len(group) <= MOST_TOGETHER:
        yield from drawn(group)
        return
    variants = group.grouped(lambda cell: cell.variant)
    each = max(1, MOST_TOGETHER // len(variants))
    shown = [cell for cells in variants.values() for cell in _evenly(cells, each)][:MOST_TOGETHER]
    share = f"{len(shown)} of the {len(group):,} cells"
    yield Text(f"What follows shows {share}, from all over the sweep.")
    for block in drawn(Cells(shown)):
        if isinstance(block, Picture):
            block = dataclasses.replace(block, caption=f"{block.caption} It draws on only {share}.")
        yield block


def _evenly(items: list[Any], most: int) -> list[Any]:
    if len(items) <= most:
        return items
    return [items[index * (len(items) - 1) // max(1, most - 1)] for index in range(most)]


def _heading(group: Cells, cells: Cells) -> str:
    shared = [
        group[0].names.setting(key, value)
        for key, value in group[0].swept.items()
        if all(cell.swept.get(key) == value for cell in group)
    ]
    variants = shorten(listed([cell.shown("variant") for cell in group]), 100)
    some = {cell.variant for cell in group} != {cell.variant for cell in cells}
    return ", ".join([variants] * (some or not shared) + shared)


def _scenario_text(scenario: Mapping[str, Any]) -> str:
    """The scenario as TOML. Unlike a library's writer, this keeps each list on one line."""
    tables = {
        toml_key(k): v for k, v in scenario.items() if isinstance(v, dict) and k != "variants"
    }
    tables |= {f"variants.{toml_key(k)}": v for k, v in scenario.get("variants", {}).items()}
    lines = toml_pairs(
        {k: v for k, v in scenario.items() if k != "folder" and not isinstance(v, dict)}
    )
    for name, table in tables.items():
        lines += ["", f"[{name}]", *toml_pairs(table)]
    text = "\n".join(lines)
    cut = len(text) > MOST_SCENARIO_CHARACTERS
    return text[:MOST_SCENARIO_CHARACTERS] + "\n# ... manifest.json has the rest" * cut


def _drawn(figure: Figure, ending: str, **metadata: None) -> bytes:
    if engine := figure.get_layout_engine():  # left in place, it doubles each drawing
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(buffer := io.BytesIO(), format=ending, dpi="figure", metadata=metadata)
    return buffer.getvalue()
