"""Declaring options. Most have the name of an argument in Python, and are `passed` on as that."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from abm.experiment.scenarios.sources import parse_setting

Scenario = Annotated[str, typer.Argument(help="A TOML file, or a shipped scenario's name.")]
Stored = Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]


def option(help: str, metavar: str | None = None, default: Any = None, *flags: str) -> Any:
    """An option that takes a value. With the default ``...`` it is required."""
    return typer.Option(default, *flags, help=help, metavar=metavar)


def flag(name: str, help: str, **settings: Any) -> Any:
    """An option that takes none."""
    return typer.Option(False, name, help=help, **settings)


def column(help: str, default: Any = None, *flags: str) -> Any:
    """An option that takes a column's position, or else its name."""

    def parse(text: str) -> str | int:
        return int(text) if re.fullmatch(r"[0-9]{1,3}", text) else text

    return typer.Option(default, *flags, help=help, metavar="COLUMN", parser=parse)


def setting(help: str, metavar: str = "KEY=VALUE") -> Any:
    """``--set``, for a parameter called `settings`."""
    return option(help, metavar, [], "--set")


def settings_of(context: typer.Context) -> dict[str, Any]:
    """The values of ``--set`` by key."""
    return dict(map(parse_setting, context.params["settings"]))


def passed(context: typer.Context, *without: str) -> dict[str, Any]:
    """The command's parameters by name, but for ``--set`` and these others."""
    return {k: value for k, value in context.params.items() if k not in ("settings", *without)}


WORKERS = option(
    "1 runs in this process, more on a private local Ray; auto uses Ray where it pays.",
    "N|auto",
    "auto",
)
