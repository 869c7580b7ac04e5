"""The command that scores the raters of a file of crowd labels."""

from pathlib import Path
from typing import Annotated

import typer

import abm
from abm.cli.app import app
from abm.cli.options import column, option, rule, table_keys

_MECHANISM = """A kind such as dmi, a table, or FILE.py:CLASS; repeatable. By default
correlated_agreement, output_agreement, peer_truth_serum and dmi."""


@app.command()
def score(
    labels: Annotated[Path, typer.Argument(help="A row for each label that a rater gave an item.")],
    rater: Annotated[str, option("Who gave the label: a name, or a position from 0.")] = "rater",
    item: Annotated[str, option("What was labelled.")] = "item",
    label: Annotated[str, option("The label.")] = "label",
    truth: Annotated[str | None, option("The true label, where it is known.")] = None,
    truth_path: Annotated[
        Path | None, option("True labels, one row for each item.", "FILE")
    ] = None,
    mechanism: Annotated[list[str] | None, option(_MECHANISM, "MECHANISM")] = None,
    least_items: Annotated[int, option("The fewest shared items that earn a score.", "N")] = 5,
    table: Annotated[
        list[str] | None,
        typer.Option("--set", help="A key of the table, as in missing=[-1].", metavar="KEY=VALUE"),
    ] = None,
    out: Annotated[Path | None, option("Write scores.csv and report.html here.", "DIR")] = None,
) -> None:
    """Pay and rank real raters under peer-prediction mechanisms."""
    from abm.cli.display import say, show_table

    scores = abm.score(
        labels,
        [rule("mechanism", text) for text in mechanism or []],
        out,
        rater=column(rater),
        item=column(item),
        label=column(label),
        truth=None if truth is None else column(truth),
        truth_path=truth_path,
        least_items=least_items,
        **table_keys(table or [], "missing", "weight"),
    )
    for shown in scores.tables(most=10):
        show_table(shown.header, shown.rows, shown.left)
        say(f"\n{shown.caption}\n")
    for line in [scores.verdict, *scores.notes]:
        say(line)
    say(f"Scores: {out / 'scores.csv'}\nReport: {out / 'report.html'}" if out else _SAVE)


_SAVE = "Add --out DIR to save every rater's score, and a report."
