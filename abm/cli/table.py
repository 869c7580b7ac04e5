"""The command that prints a table for a paper."""

from typing import Annotated

import typer

import abm
from abm.cli.app import Stored, app


@app.command()
def table(
    folder: Stored,
    metric: Annotated[list[str] | None, typer.Option(help="A metric to show; repeatable.")] = None,
    variant: Annotated[
        list[str] | None, typer.Option(help="A variant to show; repeatable.")
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Keep this value of a swept key; repeatable."),
    ] = None,
    across: Annotated[
        str | None, typer.Option(help="'variant' or a swept key, whose values become columns.")
    ] = None,
    format: Annotated[str, typer.Option(metavar="markdown|latex")] = "markdown",
    error: Annotated[str, typer.Option(metavar="stderr|interval|none")] = "stderr",
    digits: Annotated[int | None, typer.Option(help="Decimal places.")] = None,
    best: Annotated[
        str | None,
        typer.Option(metavar="lowest|highest|none", help="What is bold; by default, the best."),
    ] = None,
) -> None:
    """Print the means in the last round as a table for a paper."""
    from abm.cli.display import say

    kept: dict[str, list[str]] = {}
    for setting in where or []:
        key, _, value = setting.partition("=")
        kept.setdefault(key.strip(), []).append(value.strip())
    text = abm.load(folder).table(
        metric or None,
        format=format,
        variants=variant or None,
        where=kept,
        across=across,
        error=error,
        digits=digits,
        best=best is None or (best != "none" and best),  # type: ignore[arg-type]
    )
    say(text.rstrip())
