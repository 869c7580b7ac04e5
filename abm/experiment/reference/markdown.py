"""The manual's reference page, written from the schema."""

from itertools import groupby
from typing import Any

from abm.experiment.reference.catalogue import Entry, entries

_HEAD = """# Reference

Every kind and its parameters, as `abm list --markdown` prints them from the schema.
[Scenarios](scenarios.md) has the keys that all models share."""
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_TYPES = {"string": "text", "boolean": "true or false", "object": "table"}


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


def _section(entry: Entry) -> str:
    rows = [
        f"| `{p.name}` | {_type(p.schema)} | {p.shown.strip('=() ')} |" for p in entry.parameters
    ]
    table = "\n".join(["| Key | Takes | Default |", "|---|---|---|", *rows]) if rows else ""
    title = f"### `{entry.kind}`{' (default)' * entry.default}"
    return "\n\n".join(filter(None, [title, entry.description, table]))


def reference_page() -> str:
    """The page, in Markdown."""
    blocks, described = [_HEAD], dict[str, str]()
    for heading, group in groupby(entries(), key=lambda entry: entry.heading):
        sections = "\n\n".join(map(_section, group))
        first = described.setdefault(sections, heading)
        link = f"[{first}](#{first.replace(':', '').replace(' ', '-')})"
        blocks += [f"## {heading}", sections if first == heading else f"The kinds of {link}."]
    return "\n\n".join(blocks) + "\n"
