"""Everything that a cell's numbers depend on, so that unlike records are never mixed."""

import functools
import hashlib
import json
import sys
import sysconfig
import types
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from abm.core.parts import plain
from abm.core.setup import Setup

_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


def digest(value: Any) -> str:
    """A short hash of plain values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@functools.cache
def engine(module: str) -> dict[str, str]:
    """The code and the numerical libraries that a model in this module runs on."""
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba")}
    sources = [path.read_text("utf-8") for path in sorted(Path(__file__).parents[2].rglob("*.py"))]
    return {"the simulation code": digest(sources), **libraries}


@functools.cache
def is_users(name: str | None) -> bool:
    """Whether the module of this name is the user's own, rather than ours or an installed one."""
    file = getattr(sys.modules.get(name or ""), "__file__", None)
    if not name or name.partition(".")[0] in ("abm", *sys.stdlib_module_names):
        return False
    if file is None:
        return name == "__main__" or name not in sys.modules
    return not (file.startswith(_INSTALLED) or "site-packages" in file)


def _users_code(item: Any) -> Any:
    """The class or function of the user's that a value in a setup is or has, if any."""
    kind = item if isinstance(item, type | types.FunctionType) else type(item)
    return kind if is_users(kind.__module__) else None


class Fingerprints:
    """Hashes of the files and of the user's classes that setups name, each worked out once."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self._classes: dict[object, str] = {}

    def of(self, setup: Setup) -> dict[str, Any]:
        """The setup's parameters with each path replaced by its file's hash, and users' code."""
        code = {}
        for item in setup.walk():
            if isinstance(item, Path) and str(item) not in self.files:
                with item.open("rb") as file:
                    self.files[str(item)] = hashlib.file_digest(file, "sha256").hexdigest()
            if kind := _users_code(item):
                if kind not in self._classes:
                    self._classes[kind] = digest(list(_behaviour(kind, set())))
                code[kind.__qualname__] = self._classes[kind]
            elif isinstance(item, type | types.ModuleType):  # installed code goes by its version
                module = item.__module__ if isinstance(item, type) else item.__name__
                package = module.partition(".")[0]
                code[package] = str(getattr(sys.modules.get(package), "__version__", ""))
        return {"setup": self._hashed(setup.describe()), "code": code}

    def _hashed(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._hashed(item) for key, item in value.items()}
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return [self._hashed(item) for item in value]
        return (
            f"sha256:{self.files[value]}"
            if isinstance(value, str) and value in self.files
            else value
        )


def _behaviour(item: Any, seen: set[int]) -> Iterator[Any]:
    """The bytecode of a user's class or function, and of all of the user's that it refers to.

    Source text would not do: a notebook's classes have none, and it misses a changed constant.
    """
    item = getattr(item, "__wrapped__", getattr(item, "fget", item))
    if isinstance(item, types.CodeType):
        yield item.co_code.hex(), item.co_names
        for constant in item.co_consts:
            yield from _behaviour(constant, seen)
    elif isinstance(item, types.ModuleType):
        if is_users(item.__name__) and item.__file__:
            yield hashlib.sha256(Path(item.__file__).read_bytes()).hexdigest()
    elif not isinstance(item, type | types.FunctionType):
        values = sorted(map(repr, item)) if isinstance(item, set | frozenset) else plain(item)
        yield values if " at 0x" not in repr(values) else type(item).__qualname__
    elif is_users(item.__module__) and id(item) not in seen:
        seen.add(id(item))
        for member in _members(item):
            yield from _behaviour(member, seen)


def _members(item: type | types.FunctionType) -> list[Any]:
    if isinstance(item, type):
        own = [v for k, v in vars(item).items() if not k.startswith("__") or callable(v)]
        return [*item.__bases__, *own]
    names = [name for name in _names(item.__code__) if name in item.__globals__]
    enclosed = [cell.cell_contents for cell in item.__closure__ or ()]
    defaults = [*(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values()]
    return [item.__code__, *defaults, *enclosed, *(item.__globals__[name] for name in names)]


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)
