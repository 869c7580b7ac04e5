"""What a cell's numbers depend on: input files, the user's source, and versions."""

import contextlib
import functools
import hashlib
import json
import platform
import sys
from collections import defaultdict
from importlib import metadata
from pathlib import Path
from typing import Any

from abm.core.folder import PRODUCT
from abm.core.hashing import content_hash
from abm.core.parts import Part
from abm.core.setup import Setup
from abm.experiment.scenarios.code import Reach, outside_code

_NUMERICAL = ("mesa", "numpy", "scipy", "numba")
_ALWAYS = (PRODUCT, *_NUMERICAL, "pandas", "pyarrow")
_OPTIONAL = ("gymnasium", "mabwiser", "river")  # each is used by the kind of its name


def digest(value: Any) -> str:
    """A short hash of plain values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@functools.cache
def _version(package: str) -> str | None:
    with contextlib.suppress(metadata.PackageNotFoundError, ValueError):
        return metadata.version(package)
    return next(map(metadata.version, _distributions().get(package, [])), None)


_distributions = functools.cache(metadata.packages_distributions)


@functools.cache
def engine() -> dict[str, str]:
    """Our source and the numerical libraries, which must be the same on every worker."""
    sources = [path.read_text("utf-8") for path in sorted(Path(__file__).parents[2].rglob("*.py"))]
    return {"the simulation code": digest(sources), **{n: str(_version(n)) for n in _NUMERICAL}}


class Fingerprints:
    """Hashes of the files and the code that setups name, each worked out once."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self._packages = set[str]()
        self._hashed = functools.cache(self._hash)

    def of(self, setup: Setup) -> dict[str, str]:
        """Note a setup's input files and libraries, and return the hashes of the user's source."""
        for item in setup.walk():
            if isinstance(item, Path) and str(item) not in self.files and item.is_file():
                with item.open("rb") as file:
                    self.files[str(item)] = hashlib.file_digest(file, "sha256").hexdigest()
            elif isinstance(item, Part) and item.kind in _OPTIONAL:
                self._packages.add(item.kind)
        found = defaultdict(set)
        for code in outside_code(setup):
            for name, hashed in self._hashed(code).items():
                found[name].add(hashed)
        return {name: digest(sorted(found[name])) for name in sorted(found)}

    def _hash(self, code: Any) -> dict[str, str]:
        """By file name, so that a project may move. Line endings are no change."""
        reach = Reach.of(code)
        sources, texts = reach.project.needed_by(reach.modules), defaultdict(list)
        imported = [each for name in sources for each in reach.project.imported_by(name)]
        self._packages |= {name.partition(".")[0] for name in [*reach.modules, *imported]}
        self._packages -= {*sources, *sys.stdlib_module_names, "abm"}
        for source in sources.values():
            if source.text is not None:
                texts[source.path.name].append(source.text.replace(b"\r\n", b"\n").hex())
        for value in reach.data:
            with contextlib.suppress(Exception):  # such as an open file
                reach.inline.append(content_hash(value))
        inline = {code.__qualname__: digest(reach.inline)} if reach.inline else {}
        return inline | {name: digest(sorted(each)) for name, each in texts.items()}

    def versions(self) -> dict[str, str]:
        """The versions of Python, of this package and of the libraries that the setups use."""
        found = {name: _version(name) for name in [*_ALWAYS, *sorted(self._packages)]}
        return {"python": platform.python_version(), **{n: v for n, v in found.items() if v}}


def portable(value: Any, files: dict[str, str], ignored: frozenset[str] = frozenset()) -> Any:
    """A setup's table with no folder in it: a data file's hash, and a code file's bare name."""
    if isinstance(value, dict):
        table = {k: portable(item, files, ignored) for k, item in value.items() if k not in ignored}
        if isinstance(kind := table.get("kind"), str) and ".py:" in kind:
            table["kind"] = Path(kind).name
        return table
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [portable(item, files, ignored) for item in value]
    return f"sha256:{files[value]}" if isinstance(value, str) and value in files else value
