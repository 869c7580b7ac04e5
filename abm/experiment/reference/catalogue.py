"""Every kind that a scenario can name, described for `abm list` and the manual's reference page."""

import json
from collections.abc import Iterator
from typing import Any

from abm.core.distributions import Distribution
from abm.core.parts import Part, plain
from abm.core.setup import Setup
from abm.experiment.reference.json_schema import description, kinds_of, properties
from abm.experiment.scenarios.keys import default_of, family_in
from abm.experiment.scenarios.points import Points
from abm.experiment.scenarios.sweep import Range, Sample

_HEAD = """# Reference

Every kind and its parameters, as `abm list --markdown` prints them from the schema.
[Scenarios](scenarios.md) has the keys that all models share."""
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_TYPES = {"string": "text", "boolean": "true or false", "object": "table"}
_SHARED: dict[str, type[Part]] = {
    "distributions": Distribution,
    "sweep ranges": Range,
    "sweep.sample": Sample,
    "sweep.points": Points,
}


def _families(kind: type[Part], seen: list[type[Part]]) -> Iterator[tuple[str, type[Part]]]:
    for name, field in kind.parameters().items():
        family = family_in(field.annotation)
        if family and all(family.kinds is not other.kinds for other in seen):
            seen.append(family)
            yield name, family
            for inner in family.kinds.values():
                yield from _families(inner, seen)


def catalogue() -> dict[str, list[type[Part]]]:
    """By heading: each model and the kinds of its parts, and then the kinds that models share."""
    found: dict[str, list[type[Part]]] = {}
    for name, model in kinds_of(Setup).items():
        found[f"{name}: model"] = [model]
        for part, family in _families(model, [Distribution]):
            found.setdefault(f"{name}: {part}", []).extend(kinds_of(family).values())
    return found | {part: list(kinds_of(family).values()) for part, family in _SHARED.items()}


def title(kind: type[Part], quote: str = "") -> str:
    """A kind's name, and whether it is its family's default."""
    return f"{quote}{kind.kind}{quote}" + " (default)" * (kind.kind == kind.default_kind)


def defaults(kind: type[Part]) -> dict[str, str]:
    """For each key, "(required)", "(optional)", or "= " and the default. Required ones lead."""
    found = {name: "(required)" for name, field in kind.parameters().items() if field.is_required()}
    for name, field in kind.parameters().items():
        value = plain(default_of(field))
        text = value["kind"] if isinstance(value, dict) and "kind" in value else json.dumps(value)
        found.setdefault(name, "(optional)" if value is None else f"= {text}")
    return found


def _type(schema: dict[str, Any]) -> str:
    if options := schema.get("anyOf"):
        return " or ".join(_type(option) for option in options if option.get("type") != "null")
    if "$ref" in schema:
        return "distribution" if schema["$ref"].endswith("Distribution") else "table"
    if "enum" in schema or "const" in schema:
        return " or ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if schema.get("type") == "array":
        return f"[{_type(schema.get('items', {}))}, …]"
    bounds = [f"{sign} {schema[key]:,.12g}" for key, sign in _BOUNDS.items() if key in schema]
    name = schema.get("type", "any")
    return f"{_TYPES.get(name, name)} {', '.join(bounds)}".strip()


def _section(kind: type[Part]) -> str:
    schemas = properties(kind)
    rows = [
        f"| `{k}` | {_type(schemas[k])} | {x.strip('=() ')} |" for k, x in defaults(kind).items()
    ]
    table = "\n".join(["| Key | Takes | Default |", "|---|---|---|", *rows]) if rows else ""
    return "\n\n".join(filter(None, [f"### {title(kind, '`')}", description(kind), table]))


def reference_page() -> str:
    """The page, in Markdown."""
    blocks, described = [_HEAD], dict[str, str]()
    for heading, kinds in catalogue().items():
        if sections := "\n\n".join(map(_section, kinds)):
            first = described.setdefault(sections, heading)
            link = f"[{first}](#{first.replace(':', '').replace(' ', '-')})"
            blocks += [f"## {heading}", sections if first == heading else f"The kinds of {link}."]
    return "\n\n".join(blocks) + "\n"
