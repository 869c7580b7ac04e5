"""What the terminal shows: the progress bar and tables."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from rich.table import Table

from abm.core.progress import following
from abm.core.words import counted

if TYPE_CHECKING:
    from abm.results import Results

MOST_ROWS = 40
MOST_NOTES = 10


def _printable(text: str) -> str:
    """Users' text without control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def say(*lines: str) -> None:
    """Print lines as they are."""
    text = _printable("\n".join(lines))
    Console().print(text, markup=False, emoji=False, highlight=False, soft_wrap=True)


def show_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], left: int, split: bool = True
) -> None:
    """Print a table whose first `left` columns are text. No number is ever cut or wrapped.

    One that is wider than the terminal is `split` into several, each with those first columns.
    """
    from abm.results.text import column_groups

    width = Console().width if split and Console().is_terminal else 10_000
    for columns in column_groups(header, rows, left, width):
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for index in columns:
            table.add_column(_printable(header[index]), justify="left" if index < left else "right")
        for row in rows:
            table.add_row(*(_printable(row[index]) for index in columns))
        Console(markup=False, emoji=False, highlight=False, width=10_000).print(table, "")


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[float], None]]:
    """A bar on a terminal's standard error, and the function that moves it."""
    from abm.core.compiled import on_compile

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Preparing", total=None)
        notice = "Compiling the rules that this study uses; later runs find them ready."
        announce = functools.cache(lambda: console.print(notice, highlight=False))

        def move(share: float) -> None:
            stage = "Simulating" if share < 1 else "Finishing"
            bar.update(task, description=stage, total=1, completed=share)

        def prepare(name: str, share: float) -> None:
            bar.update(task, description=name, total=1, completed=share)

        with on_compile(announce), following(prepare):
            yield move


def show_notes(notes: Sequence[str]) -> None:
    """What the user should know about the input."""
    for note in notes[:MOST_NOTES]:
        say(note)
    if len(notes) > MOST_NOTES:
        say(f"manifest.json has {counted(len(notes) - MOST_NOTES, 'more note')}.")


def show_results(results: "Results") -> None:
    """The closing table, and where the summary is."""
    from abm.results.overview import final_table
    from abm.results.pooled import pooled_table

    table = pooled_table(results.cells) or final_table(results, MOST_ROWS)
    show_table(table.header, table.rows, table.left)
    say(table.caption, f"Summary: {results.files.summary}")
