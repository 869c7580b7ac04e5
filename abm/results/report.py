"""The report: one page that needs nothing else, and its figures as files."""

import base64
import io
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from abm.results.blocks import Block, Picture, Table, Text, drawn
from abm.results.cell import Cell
from abm.results.overview import final_table
from abm.results.results import Results
from abm.results.style import COLOURS, styled
from abm.results.sweep import sweep
from abm.results.text import narrowed, shorten, swept_value

MOST_ROWS = 100
TABLE_WIDTH = 110  # characters that fit across the page
MOST_GROUPS = 4
MOST_TOGETHER = 12
MOST_SCENARIO_CHARACTERS = 20_000


def write_report(results: Results) -> Path:
    """Draw the report from the folder alone."""
    files, chapters = results.files, []
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        for heading, prefix, blocks in _chapters(results):
            saved = [
                (b, _save(b, prefix, results) if isinstance(b, Picture) else None)
                for b in _fitted(blocks)
            ]
            chapters.append((heading, saved))
    names = [saved["name"] for _, blocks in chapters for _, saved in blocks if saved]
    files.keep_figures({f"{name}.{ending}" for name in names for ending in ("pdf", "png")})
    pages = jinja2.Environment(loader=jinja2.PackageLoader("abm.results", ""), autoescape=True)
    scenario = {key: value for key, value in results.scenario.items() if key != "folder"}
    page = pages.get_template("report.html").render(
        title=scenario.get("title") or f"A {scenario['model']} study",
        results=results,
        chapters=chapters,
        scenario=_scenario_text(scenario),
        inputs={Path(path).name: digest for path, digest in results.manifest["inputs"].items()},
    )
    files.write(files.report, page.encode())
    return files.report


def _fitted(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks, with any table that is wider than the page split into several."""
    for block in blocks:
        if not isinstance(block, Table):
            yield block
            continue
        parts = narrowed(block.header, block.rows, block.left, TABLE_WIDTH, wraps_at=20)
        for number, part in enumerate(parts, 1):
            title, caption = block.title * (number == 1), block.caption * (number == len(parts))
            yield Table(title, caption, *part, left=block.left)


def _chapters(results: Results) -> Iterator[tuple[str, str, Iterator[Block]]]:
    """Each chapter's heading, the prefix of its figures' names, and its blocks."""
    cells = [cell for cell in results.cells if cell.replications]
    worlds = defaultdict(list)
    for cell in cells:
        worlds[cell.world].append(cell)
    yield "", "", _opening(results, cells, len(worlds))
    groups = _evenly(list(worlds.values()), MOST_GROUPS)
    for number, group in enumerate(groups, 1):
        heading, prefix = (_heading(group), f"{number}-") if len(worlds) > 1 else ("", "")
        yield heading, prefix, _details(group)


def _opening(results: Results, cells: Sequence[Cell], worlds: int) -> Iterator[Block]:
    table = final_table(results, MOST_ROWS if len(cells) <= MOST_ROWS else 10)
    if leads := len(cells) <= MOST_TOGETHER:  # a long table would push the figures out of sight
        yield table
    yield from drawn(cells, overview=True)
    if cells and results.swept:
        yield from sweep(cells, next(iter(cells[0].metrics)))
    if not leads:
        yield table
    if worlds > MOST_GROUPS:
        yield Text(
            f"The study has {worlds:,} settings of nature. {MOST_GROUPS} are shown in detail."
        )


def _details(group: Sequence[Cell]) -> Iterator[Block]:
    variants = defaultdict(list)
    for cell in group:
        variants[cell.variant].append(cell)
    shown = list(group)
    if len(group) > MOST_TOGETHER:
        each = max(1, MOST_TOGETHER // len(variants))
        shown = [cell for cells in variants.values() for cell in _evenly(cells, each)][
            :MOST_TOGETHER
        ]
        yield Text(f"The figures below show {len(shown)} of {len(group):,} cells, evenly chosen.")
    yield from drawn(shown)


def _evenly(items: list[Any], most: int) -> list[Any]:
    if len(items) <= most:
        return items
    return [items[index * (len(items) - 1) // max(1, most - 1)] for index in range(most)]


def _heading(group: Sequence[Cell]) -> str:
    shared = [
        f"{key} = {shorten(swept_value(value))}"
        for key, value in group[0].swept.items()
        if all(cell.swept.get(key) == value for cell in group)
    ]
    return ", ".join(shared) or shorten(", ".join(dict.fromkeys(c.variant for c in group)), 100)


def _scenario_text(scenario: Mapping[str, Any]) -> str:
    """The scenario as TOML."""

    def key(name: str) -> str:
        return (
            name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
        )

    def inline(value: Any) -> str:
        if isinstance(value, dict):
            return f"{{ {', '.join(pairs(value))} }}"
        if isinstance(value, list):
            return f"[{', '.join(map(inline, value))}]"
        return json.dumps(value, ensure_ascii=False)

    def pairs(table: Mapping[str, Any]) -> list[str]:
        return [f"{key(k)} = {inline(v)}" for k, v in table.items() if v is not None]

    tables = {key(k): v for k, v in scenario.items() if isinstance(v, dict) and k != "variants"}
    tables |= {f"variants.{key(name)}": parts for name, parts in scenario["variants"].items()}
    lines = pairs({k: v for k, v in scenario.items() if not isinstance(v, dict)})
    for name, table in tables.items():
        lines += ["", f"[{name}]", *pairs(table)]
    text = "\n".join(lines)
    cut = len(text) > MOST_SCENARIO_CHARACTERS
    return text[:MOST_SCENARIO_CHARACTERS] + "\n# ... manifest.json has the rest" * cut


def _save(picture: Picture, prefix: str, results: Results) -> dict[str, str]:
    """Write a figure's two files, and return its name and its image for the page."""
    name, files = prefix + re.sub(r"[^\w-]+", "-", picture.name), results.files
    if not results.complete:
        picture.figure.text(1, 0, "Unfinished run", ha="right", va="bottom", color=COLOURS[1])
    if engine := picture.figure.get_layout_engine():  # left in place, it doubles each drawing
        engine.execute(picture.figure)
        picture.figure.set_layout_engine(None)
    for ending, metadata in (("pdf", {"CreationDate": None}), ("png", None)):
        buffer = io.BytesIO()
        picture.figure.savefig(buffer, format=ending, dpi="figure", metadata=metadata)
        files.write(files.figures / f"{name}.{ending}", buffer.getvalue())
    return {"name": name, "png": base64.b64encode(buffer.getvalue()).decode()}
