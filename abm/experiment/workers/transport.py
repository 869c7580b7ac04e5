"""Sending a setup, with the user's code, to a process that may not see this machine's files."""

import contextlib
import functools
import importlib
import os
import pickle
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from abm.core.errors import InputError
from abm.core.parts import Part
from abm.core.projects import Source, is_users, project_at
from abm.core.setup import Setup
from abm.experiment.scenarios.code import Reach, activate, outside_code


@dataclass(frozen=True)
class Parcel:
    """A pickled setup. `projects` has the source of the modules that the worker is to import.

    Those are the modules that a scenario names, and any that are imported inside a function, since
    such an import must find the very classes that the model already has. The user's other code is
    pickled by value. `settings` are the plain values that the caller's copies of the modules hold.
    """

    data: bytes
    projects: tuple[tuple[tuple[Path, ...], dict[str, Source]], ...]
    settings: dict[str, dict[str, Any]]
    folder: Path

    def open(self) -> Setup:
        """The setup, with the user's modules and working folder as they were for the sender."""
        with contextlib.suppress(OSError):  # a cluster's node may not have it
            os.chdir(self.folder)
        for roots, sources in self.projects:
            project_at(roots, sources).activate()
        for name, values in self.settings.items():
            module = vars(importlib.import_module(name))
            module |= {k: v for k, v in values.items() if repr(module.get(k)) != repr(v)}
        return pickle.loads(self.data)  # type: ignore[no-any-return]

    def holding(self, setup: Setup) -> "Parcel":
        """A parcel with the same code, of the setup as it is now."""
        return replace(self, data=_pickled(setup, self.projects))


def pack(setup: Setup | Parcel) -> Parcel:
    """A setup as a parcel, or an error that names the part which cannot be sent."""
    if isinstance(setup, Parcel):
        return setup
    activate(setup)
    projects, settings = [], {}
    for reach in map(Reach.of, outside_code(setup)):
        project = reach.project
        sources = project.needed_by(reach.modules)
        if not project.roots:  # the caller imported it
            late = [each for name in sources for each in project.imported_by(name, late=True)]
            sources = project.needed_by([*reach.late, *late])
        projects.append((project.roots, sources))
        for name in sources.keys() & sys.modules.keys() - project.modules.keys():
            settings[name] = {k: v for k, v in vars(sys.modules[name]).items() if _is_setting(k, v)}
    try:
        return Parcel(_pickled(setup, projects), tuple(projects), settings, Path.cwd())
    except Exception:
        for part in reversed([item for item in setup.walk() if isinstance(item, Part)]):
            try:
                _pickled(part, projects)
            except Exception as error:
                fix = "create that object in its start method, or run with 1 worker"
                raise InputError(f"{part.kind} cannot be sent to workers: {error}; {fix}") from None
        raise


def _is_setting(name: Any, value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return not str(name).startswith("__") and all(_is_setting(k, v) for k, v in items)
    plain = type(name) in (int, str) and type(value) in (bool, int, float, str, type(None))
    return plain and not str(name).startswith("__")


@functools.lru_cache(maxsize=1)
def _users_modules(loaded: int) -> list[str]:
    """The user's own modules. The number of `loaded` ones tells when to look again."""
    return [name for name in list(sys.modules) if is_users(name)]


def _pickled(value: Any, projects: Any) -> bytes:
    left = {name for _, sources in projects for name in sources}
    left |= cloudpickle.list_registry_pickle_by_value()
    with contextlib.ExitStack() as stack:
        for name in _users_modules(len(sys.modules)):
            module = sys.modules.get(name)
            if name not in left and isinstance(module, ModuleType) and module.__name__ == name:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return bytes(cloudpickle.dumps(value))
