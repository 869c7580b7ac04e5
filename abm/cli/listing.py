"""The command that lists every kind and shipped scenario."""

import textwrap
from typing import Annotated

import typer

from abm.cli.app import app
from abm.core.errors import InputError, suggest


@app.command("list")
def list_kinds(
    name: Annotated[
        str | None, typer.Argument(help="List only this model's kinds, or describe this kind.")
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the manual's reference page.")
    ] = False,
) -> None:
    """List every kind, its parameters, and the shipped scenarios."""
    from abm.cli.display import say
    from abm.experiment.reference.catalogue import entries, scenarios
    from abm.experiment.reference.markdown import reference_page

    if markdown:
        print(reference_page(), end="")
        return
    every = entries()
    chosen = [e for e in every if name in (None, e.model, e.kind)]
    if not chosen:
        raise InputError(
            f"no model or kind is called {name!r}; {suggest(name, [e.kind for e in every])}"
        )
    heading = None
    for entry in chosen:
        if heading != (heading := entry.heading):
            say(f"\n{heading}")
        say(f"  {entry.kind}{' (default)' * entry.default}")
        text = entry.description if name == entry.kind else entry.summary
        say(textwrap.indent(text, " " * 6))
        if entry.parameters:
            listed = ", ".join(f"{p.name} {p.shown}".replace(" ", "\0") for p in entry.parameters)
            say(textwrap.indent(textwrap.fill(listed, 94).replace("\0", " "), " " * 6))
    if name is None:
        say("\nshipped scenarios")
        for scenario, title in scenarios().items():
            say(f"  {scenario:<28} {title}")
