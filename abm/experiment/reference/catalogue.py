"""Every kind that a scenario can name, described for people."""

import inspect
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic.fields import FieldInfo

import abm.models  # noqa: F401  (registers every kind)
from abm.core.distributions import Distribution
from abm.core.parts import Part, plain
from abm.core.setup import Setup
from abm.experiment.reference.json_schema import properties
from abm.experiment.scenarios.keys import family_in
from abm.experiment.scenarios.points import Points
from abm.experiment.scenarios.sources import read_toml, shipped
from abm.experiment.scenarios.sweep import Range, Sample


@dataclass(frozen=True)
class Parameter:
    """A key of a kind. `shown` is "(required)", "(optional)", or "= " and the default."""

    name: str
    shown: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """A kind, under the part that takes it. Kinds that all models share have no `model`."""

    model: str
    part: str
    kind: str
    default: bool
    description: str
    parameters: list[Parameter]

    @property
    def heading(self) -> str:
        """Where the kind belongs."""
        return f"{self.model}: {self.part}" if self.model else self.part

    @property
    def summary(self) -> str:
        """The description's first paragraph."""
        return " ".join(self.description.split("\n\n")[0].split())


def _shown(field: FieldInfo) -> str:
    if field.is_required():
        return "(required)"
    default = plain(field.get_default(call_default_factory=True))
    if isinstance(default, dict) and "kind" in default:
        return f"= {default['kind']}"
    return "(optional)" if default is None else f"= {json.dumps(default)}"


def _entry(model: str, part: str, kind: type[Part]) -> Entry:
    schemas = properties(kind)
    parameters = [Parameter(n, _shown(f), schemas[n]) for n, f in kind.parameters().items()]
    parameters.sort(key=lambda parameter: parameter.shown != "(required)")
    description = inspect.getdoc(kind) or ""
    return Entry(model, part, kind.kind, kind.kind == kind.default_kind, description, parameters)


def _families(kind: type[Part], seen: list[type[Part]]) -> Iterator[tuple[str, type[Part]]]:
    for name, field in kind.parameters().items():
        family = family_in(field.annotation)
        if family and all(family.kinds is not other.kinds for other in seen):
            seen.append(family)
            yield name, family
            for inner in family.kinds.values():
                yield from _families(inner, seen)


def entries() -> list[Entry]:
    """Each model and the kinds of its parts, and then the kinds that models share."""
    found = []
    for name, model in sorted(Setup.kinds.items()):
        found.append(_entry(name, "model", model))
        for part, family in _families(model, [Distribution]):
            found += [_entry(name, part, kind) for _, kind in sorted(family.kinds.items())]
    for part, family in (
        ("distributions", Distribution),
        ("sweep ranges", Range),
        ("sweep.sample", Sample),
        ("sweep.points", Points),
    ):
        found += [_entry("", part, kind) for _, kind in sorted(family.kinds.items())]
    return found


def scenarios() -> dict[str, str]:
    """The shipped scenarios' titles, by name."""
    return {name: read_toml(path).get("title", "") for name, path in shipped().items()}
