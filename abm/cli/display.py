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

from abm.core.compiled import on_compile
from abm.core.progress import following
from abm.core.words import counted

if TYPE_CHECKING:
    from abm.results import Results

MOST_ROWS = 40
MOST_NOTES = 10


def _printable(text: str) -> str:
    """Users' text without control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def say(text: str) -> None:
    """Print a line as it is."""
    Console().print(_printable(text), markup=False, emoji=False, highlight=False, soft_wrap=True)


def show_table(header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> None:
    """Print a table whose first `left` columns are text. No number is ever cut or wrapped."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(_printable(name), justify="left" if index < left else "right")
    for row in rows:
        table.add_row(*map(_printable, row))
    Console(markup=False, emoji=False, highlight=False, width=10_000).print(table)


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[float], None]]:
    """A bar on a terminal's standard error, and the function that moves it."""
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
    from abm.results.text import narrowed

    table, console = pooled_table(results.cells) or final_table(results, MOST_ROWS), Console()
    width = console.width if console.is_terminal else 10_000
    for part in narrowed(table.header, table.rows, table.left, width):
        show_table(*part, left=table.left)
        say("")
    say(table.caption)
    say(f"Summary: {results.files.summary}")


def draw_report(results: "Results") -> None:
    """Draw the report, which comes after the table so that nobody waits for it to read that."""
    with Console(stderr=True).status("Drawing the report"):
        path = results.report()
    say(f"Report:  {path}")
