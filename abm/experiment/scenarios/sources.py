"""Finding a scenario's text: a file, or one of the shipped scenarios."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from abm.core.errors import InputError, suggest

MOST_DEPTH = 40  # tables and lists inside each other, and the dots of a key
_MOST_BITS = 1024
_TOO_DEEP = f"tables or keys are nested more than {MOST_DEPTH} deep; flatten them"
_TOO_LONG = "a whole number has over 300 digits; use a smaller one"
_BARE_WORD = re.compile(r"""([\w.\-"]+)\s*=\s*(?!true\b|false\b|inf\b|nan\b)([^\W\d][\w.:/\-]*)""")


def shipped() -> dict[str, Path]:
    """The shipped scenarios by name."""
    folder = Path(str(resources.files("abm.scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def locate(source: str | os.PathLike[str]) -> Path:
    """The file that a path or a shipped scenario's name stands for."""
    path = Path(source).expanduser()
    if path.is_file():
        return path
    names = shipped()
    if str(source) in names:
        return names[str(source)]
    nearby, beside = map(str, path.parent.glob("*.toml")), f"{source}.toml"
    known = [*nearby, *names]
    fix = f"did you mean {beside!r}?" if Path(beside).is_file() else suggest(source, known)
    raise InputError(f"{source} is neither a file nor a shipped scenario; {fix}")


def read_toml(path: Path) -> dict[str, Any]:
    """A scenario file's tables."""
    try:
        return _parsed(text := path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"line (\d+)", str(error))
        bare = line and _BARE_WORD.search(text.split("\n")[int(line[1]) - 1])
        fix = f'; put text in quotes, as in {bare[1]} = "{bare[2]}"' if bare else ""
        raise InputError(f"this is not valid TOML: {error}{fix}") from None
    except OSError as error:
        raise InputError(f"this cannot be read: {error.strerror}") from None


def _parsed(text: str) -> dict[str, Any]:
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise
    except (RecursionError, ValueError) as error:
        raise InputError(_TOO_LONG if isinstance(error, ValueError) else _TOO_DEEP) from None
    check_size(table)
    return table


def check_size(value: Any, *key: str) -> None:
    """Refuse nesting and whole numbers far past any use, on which Python itself would give up."""
    if sum(step.count(".") + 1 for step in key) > MOST_DEPTH:
        raise InputError(_TOO_DEEP, key[0][:40])
    if isinstance(value, int) and value.bit_length() > _MOST_BITS:
        raise InputError(_TOO_LONG, *key)
    if isinstance(value, Mapping | list | tuple):
        for step, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            if not isinstance(item, float) or isinstance(step, str):
                check_size(item, *key, str(step))


def standalone_text(path: Path) -> str:
    """A shipped scenario's text, still able to find any shipped table from another folder."""
    text = path.read_text("utf-8")
    needs_folder = any(each.name in text for each in path.parent.glob("*.csv"))
    line = f"folder = {json.dumps(str(path.parent))}  # where relative paths start\n"
    return line * needs_folder + text


def parse_setting(text: str) -> tuple[str, Any]:
    """The key and value of ``KEY=VALUE``. The value is TOML, True or False, or else plain text.

    >>> parse_setting("arms.means=[0.1, 0.2]"), parse_setting("planner.kind=ucb1")
    (('arms.means', [0.1, 0.2]), ('planner.kind', 'ucb1'))
    """
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set {text} should have the form KEY=VALUE, as in --set rounds=500")
    try:
        parsed = _parsed(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        parsed = {"true": True, "false": False}.get(value.strip().lower(), value.strip())
    return key.strip().replace('"', ""), parsed
