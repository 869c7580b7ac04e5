"""Options of the commands that read a table and apply rules to it."""

import re
from typing import Any

import typer

from abm.core.errors import InputError, suggest

_TABLE_KEYS = "blank", "currencies", "decimal", "encoding", "header", "sheet", "totals"


def option(help: str, metavar: str | None = "COLUMN") -> Any:
    """An option that takes a value, by default a column."""
    return typer.Option(help=help, metavar=metavar)


def column(text: str) -> str | int:
    """A column's position, or else its name."""
    return int(text) if re.fullmatch(r"[0-9]{1,3}", text) else text


def table_keys(settings: list[str], *own: str) -> dict[str, Any]:
    """The values of ``--set``, each for a key of any table or one of the command's `own`."""
    from abm.experiment.scenarios.sources import parse_setting

    keys, known = dict(map(parse_setting, settings)), sorted([*_TABLE_KEYS, *own])
    for key in keys.keys() - known:
        raise InputError(f"--set {key} is not a key of a table; {suggest(key, known)}")
    return keys


def rule(role: str, text: str) -> Any:
    """A kind, a class's name, or a TOML table."""
    from abm.experiment.scenarios.sources import parse_setting

    _, value = parse_setting(f"{role}={text}")
    if isinstance(value, str) and value.startswith("{"):
        example = """'{kind = "NAME", KEY = 0.2}'"""
        raise InputError(f"--{role} {text} is not a TOML table; write one as {example}")
    return value
