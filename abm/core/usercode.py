"""Loading the class that a kind such as ``"my_file.py:MyPlanner"`` names. This runs its code."""

import hashlib
import importlib
import sys
import traceback
import types
from pathlib import Path

from abm.core.errors import InputError, suggest
from abm.core.projects import Project, Source, imports_in, is_users, project_at, project_of


def load_class(name: str, folder: Path | None) -> type:
    """The class named by ``file.py:Class`` or ``module:Class``, looked for from `folder`."""
    source, _, attribute = name.rpartition(":")
    folder = (folder or Path()).resolve()
    path = (folder / Path(source).expanduser()).resolve()
    is_file = source.endswith(".py")
    if is_file and not path.is_file():
        raise InputError(f"there is no file {path}; paths are relative to the scenario file")
    try:
        module = _import_file(path, folder) if is_file else _import_module(source, folder)
    except (Exception, SystemExit) as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        where = f"{source}, line {lines[-1]}" if lines else source
        raise InputError(f"{where} cannot be loaded: {type(error).__name__}: {error}") from None
    found = getattr(module, attribute, None)
    if not isinstance(found, type):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f"{source} has no class {attribute}; {suggest(attribute, classes)}")
    return found


def _is_callers(name: str) -> bool:
    """Whether a module of this name has been imported, and not by a project."""
    loader = getattr(sys.modules.get(name), "__loader__", None)
    return name in sys.modules and not isinstance(loader, Project)


def _import_module(name: str, folder: Path) -> types.ModuleType:
    project = project_at((folder, Path.cwd()))
    if not _is_callers(name) and project.find(name):
        return _import_from(project, name)
    return importlib.import_module(name)


def _import_file(path: Path, folder: Path) -> types.ModuleType:
    """Import a file under the name that Python would give it, or else under one of its own."""
    root, relative = path.parent, any(n[0] == "." for n in imports_in(path.read_bytes()).names)
    while root.name.isidentifier() and (
        (root / "__init__.py").exists() or (relative and root == path.parent)
    ):
        root = root.parent
    name = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    project = project_at(tuple(dict.fromkeys([root, path.parent, folder])))
    taken = _is_callers(name) and not (relative and is_users(name))
    if taken or getattr(project.find(name), "path", None) != path:
        name = f"abm_file_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
        project.sources.setdefault(name, Source.read(path))
    return _import_from(project, name)


def _import_from(project: Project, name: str) -> types.ModuleType:
    if name not in project.modules:
        project.needed_by([name])
    project.activate()
    return importlib.import_module(name)


def name_of(kind: type | types.FunctionType) -> str:
    """The name by which `load_class` finds a class again."""
    project = project_of(kind)
    place = project.sources[kind.__module__].path if project else kind.__module__
    return f"{place}:{kind.__qualname__}"
