"""Importing users' modules from text that is read once.

What runs is then exactly what was hashed, in this process and on every worker, whatever happens to
the files meanwhile. Two folders may each have a ``model.py``: a project's modules are put into
`sys.modules` when it is activated.
"""

import ast
import contextlib
import functools
import importlib.util
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_NEVER_USERS = {"abm", *sys.stdlib_module_names}


def _is_installed(file: str) -> bool:
    return file.startswith(_INSTALLED) or "site-packages" in file or "dist-packages" in file


def is_users(name: str | None) -> bool:
    """Whether the module of this name is the user's own, rather than ours or an installed one."""
    if not name or name.partition(".")[0] in _NEVER_USERS:
        return False
    file = getattr(sys.modules.get(name), "__file__", None)
    if name == "__main__" or name in _serving:
        return True
    return name not in sys.modules if file is None else not _is_installed(file)


@dataclass(frozen=True)
class Source:
    """A module's file and its text. A namespace package has a folder, and no text."""

    path: Path
    text: bytes | None

    @classmethod
    def read(cls, path: Path) -> "Source":
        """The module as it is on disk now."""
        return cls(path, path.read_bytes() if path.is_file() else None)

    @property
    def package_folder(self) -> Path | None:
        """Where its submodules are, if it is a package."""
        if self.text is None:
            return self.path
        return self.path.parent if self.path.name == "__init__.py" else None


@dataclass(frozen=True)
class Imports:
    """The modules that a text may import, some of which are `late`: inside a function.

    `computed` says that it also imports by names that are worked out as it runs.
    """

    names: tuple[str, ...] = ()
    late: tuple[str, ...] = ()
    computed: bool = False


@functools.lru_cache(maxsize=1024)
def imports_in(text: bytes) -> Imports:
    """Read the import statements. Relative names keep their dots.

    >>> imports_in(b"import a.b\\ndef f():\\n    from . import c").late
    ('.', '.c')
    """

    def names(tree: ast.AST) -> Iterator[str]:
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield (base := "." * node.level + (node.module or ""))
                yield from (base + "." * bool(node.module) + alias.name for alias in node.names)

    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # importing it will say so
        return Imports()
    late = [n for f in ast.walk(tree) if isinstance(f, ast.FunctionDef) for n in names(f)]
    computed = b"import_module" in text or b"__import__" in text
    return Imports(tuple(names(tree)), tuple(late), computed)


class Project(Loader):
    """The user's modules that are found from some folders, and those of them that have run."""

    def __init__(self, roots: Iterable[Path] = ()) -> None:
        self.roots = tuple(roots)
        self.sources: dict[str, Source] = {}
        self.modules: dict[str, ModuleType] = {}

    def find(self, name: str) -> Source | None:
        """The source of a module, if it is the user's own. No code runs."""
        if name not in self.sources and (path := self._locate(name)):
            self.sources[name] = Source.read(path)
        return self.sources.get(name)

    def _locate(self, name: str) -> Path | None:
        parent, _, last = name.rpartition(".")
        if parent:
            package = self.find(parent)
            if not package or not package.package_folder:
                return None
            spec = PathFinder.find_spec(last, [str(package.package_folder)])
        elif name in _NEVER_USERS or name == "__main__":
            return None
        else:
            spec = PathFinder.find_spec(name, [*map(str, self.roots), *sys.path])
            if name not in _serving and (name in sys.modules or not spec):
                with contextlib.suppress(ImportError, ValueError):  # as for an editable install
                    known = importlib.util.find_spec(name)
                    spec = spec if spec and spec.origin and is_users(name) else known
        places = [spec.origin] if spec and spec.origin else spec and spec.submodule_search_locations
        for place in places or ():
            path = Path(place).resolve()
            if (path.suffix == ".py" or path.is_dir()) and not _is_installed(place):
                return path
        return None

    def imported_by(self, name: str, late: bool = False) -> Iterator[str]:
        """The names that one of the user's modules may import, or only the `late` ones."""
        source = self.sources[name]
        found = imports_in(source.text or b"")
        package = name if source.package_folder else name.rpartition(".")[0]
        for each in found.late if late else found.names:
            with contextlib.suppress(ImportError):
                yield importlib.util.resolve_name(each, package)
        if found.computed:  # it could be any module near it
            folder, main = source.path.parent, getattr(sys.modules["__main__"], "__file__", "")
            for file in sorted([*folder.glob("*.py"), *folder.glob("*/*.py")]):
                if file != Path(main).resolve():
                    parts = file.relative_to(folder).with_suffix("").parts
                    yield ".".join(filter(None, [package, *parts])).removesuffix(".__init__")

    def needed_by(self, names: Iterable[str]) -> dict[str, Source]:
        """Those of these modules that are the user's, and all of the user's that they import."""
        found, waiting = dict[str, Source](), list(names)
        while waiting:
            if (name := waiting.pop()) and name not in found:
                waiting.append(name.rpartition(".")[0])
                if source := self.find(name):
                    found[name] = source
                    waiting += self.imported_by(name)
        return found

    def activate(self) -> None:
        """Make imports find this project's modules, but for those that the caller has imported."""
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        if self not in _projects:
            _projects.append(self)
        for name, source in self.sources.items():
            present = sys.modules.get(name)
            if present and not isinstance(getattr(present, "__loader__", None), Project):
                file = getattr(present, "__file__", None)
                if Path(file).resolve() == source.path if file else source.text is None:
                    continue
            if _serving.get(name) is not self:
                _serving[name] = self
                sys.modules.pop(name, None)
                sys.modules.update({name: self.modules[name]} if name in self.modules else {})

    def exec_module(self, module: ModuleType) -> None:
        """Python's loader protocol: run the text that was read."""
        source = self.sources[module.__name__]
        exec(compile(source.text or "", source.path, "exec", dont_inherit=True), vars(module))
        self.modules[module.__name__] = module


_projects: list[Project] = []
_serving: dict[str, Project] = {}


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not (project := _serving.get(name)):
            return None
        source = project.sources[name]
        if target:  # `importlib.reload` asks for the file as it is now
            source = project.sources[name] = Source.read(source.path)
        spec = ModuleSpec(name, project, origin=str(source.path))
        spec.has_location = source.text is not None
        if source.package_folder:
            spec.submodule_search_locations = [str(source.package_folder)]
        return spec


def project_at(roots: tuple[Path, ...], sources: dict[str, Source] | None = None) -> Project:
    """The project of these folders. It starts anew if it differs from `sources`, or the files."""
    for project in reversed(_projects):
        if project.roots == roots and all(
            source == (sources.get(name, source) if sources else Source.read(source.path))
            for name, source in project.sources.items()
        ):
            break
    else:
        importlib.invalidate_caches()
        project = Project(roots)
    project.sources |= sources or {}
    return project


def project_of(item: Any) -> Project | None:
    """The project whose module defines a class or a function, if a project's does."""
    first = item.__qualname__.partition(".")[0]
    for project in _projects:
        if getattr(project.modules.get(item.__module__), first, None) is item:
            return project
    return _serving.get(item.__module__)
