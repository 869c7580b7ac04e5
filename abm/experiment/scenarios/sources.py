"""Finding a scenario's text: a file, or one of the shipped scenarios."""

import json
import os
import tomllib
from importlib import resources
from pathlib import Path
from typing import Any

from abm.core.errors import InputError, suggest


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
    nearby = [str(each) for each in path.parent.glob("*.toml")]
    fix = suggest(source, [*nearby, *names])
    raise InputError(f"{source} is neither a file nor a shipped scenario; {fix}")


def read_toml(path: Path) -> dict[str, Any]:
    """A scenario file's tables."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"this is not valid TOML: {error}") from None
    except OSError as error:
        raise InputError(f"this cannot be read: {error.strerror}") from None


def standalone_text(path: Path) -> str:
    """A shipped scenario's text, still able to find any shipped table from another folder."""
    text = path.read_text("utf-8")
    needs_folder = any(each.name in text for each in path.parent.glob("*.csv"))
    line = f"folder = {json.dumps(str(path.parent))}  # where relative paths start\n"
    return line * needs_folder + text


def parse_setting(text: str) -> tuple[str, Any]:
    """The key and value of ``KEY=VALUE``. The value is TOML, or else plain text.

    >>> parse_setting("arms.means=[0.1, 0.2]"), parse_setting("planner.kind=ucb1")
    (('arms.means', [0.1, 0.2]), ('planner.kind', 'ucb1'))
    """
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set {text} should have the form KEY=VALUE, as in --set rounds=500")
    try:
        parsed = tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        parsed = value.strip()
    return key.strip().replace('"', ""), parsed
