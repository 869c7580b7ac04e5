"""The JSON Schema of scenario files, for editors. `abm run` checks more than it can."""

import inspect
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from abm.core.parts import Part, plain
from abm.core.setup import Setup
from abm.experiment.scenarios.keys import family_in
from abm.experiment.scenarios.reading import Outline

_USERS_CLASS = {"type": "string", "pattern": ":", "description": 'Your class: "file.py:Name"'}


class _Generator(GenerateJsonSchema):
    def function_plain_schema(self, schema: Any) -> dict[str, Any]:
        family = schema.get("metadata", {}).get("family")
        if family is None:
            return dict(super().function_plain_schema(schema))
        return {"x-ref": f"#/definitions/{_name(family)}"}  # pydantic would resolve a real $ref

    def encode_default(self, dft: Any) -> Any:
        return plain(dft)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _name(family: type[Part]) -> str:
    return f"{family.__module__.removeprefix('abm.')}.{family.__name__}"


def kinds_of(family: type[Part]) -> dict[str, type[Part]]:
    """The kinds that a key of this family takes, by name."""
    return {name: kind for name, kind in sorted(family.kinds.items()) if issubclass(kind, family)}


def description(kind: type[Part]) -> str:
    """A kind's docstring."""
    return inspect.getdoc(kind) or ""


def summary(kind: type[Part]) -> str:
    """Its first paragraph, on one line."""
    return " ".join(description(kind).split("\n\n")[0].split())


def properties(kind: type[Part]) -> dict[str, Any]:
    """The schema of each of a kind's parameters."""
    schema = kind.checker().model_json_schema(schema_generator=_Generator)
    return dict(_standard(schema["properties"]))


def _define(kind: type[Part], definitions: dict[str, Any]) -> None:
    """Add the families that a kind's parameters take, and theirs in turn."""
    for field in kind.parameters().values():
        if (family := family_in(field.annotation)) and _name(family) not in definitions:
            kinds = kinds_of(family)
            names = {"anyOf": [{"enum": list(kinds)}] * bool(kinds) + [_USERS_CLASS]}
            cases = [_case("kind", key, each, properties(each)) for key, each in kinds.items()]
            table = {"type": "object", "properties": {"kind": names}, "allOf": cases or [{}]}
            definitions[_name(family)] = {"anyOf": [table, names]}
            for each in kinds.values():
                _define(each, definitions)


def scenario_schema() -> dict[str, Any]:
    """The schema. No key is required but `model`, since a variant or a sweep may supply any."""
    cases, definitions = [], dict[str, Any]()
    for name, model in sorted(Setup.kinds.items()):
        parts = properties(model)
        variant = {"type": "object", "properties": parts, "additionalProperties": False}
        variants = {"variants": {"type": "object", "additionalProperties": variant}}
        cases.append(_case("model", name, model, properties(Outline) | parts | variants))
        _define(model, definitions)
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "An Incentive Lab scenario",
        "type": "object",
        "required": ["model"],
        "properties": {"model": {"anyOf": [{"enum": sorted(Setup.kinds)}, _USERS_CLASS]}},
        "allOf": cases,
        "definitions": definitions,
    }


def _case(key: str, name: str, kind: type[Part], keys: dict[str, Any]) -> dict[str, Any]:
    is_default = key == "kind" and name == kind.default_kind
    return {
        "if": {"properties": {key: {"const": name}}, "required": [key] * (not is_default)},
        "then": {
            "description": summary(kind),
            "properties": {key: {}, **keys},
            "additionalProperties": False,
        },
    }


_KEYWORDS = {
    "x-ref": "$ref",
    "ge": "minimum",
    "le": "maximum",
    "gt": "exclusiveMinimum",
    "lt": "exclusiveMaximum",
}


def _standard(value: Any) -> Any:
    """Put in JSON Schema's words the bounds that pydantic leaves in its own."""
    if isinstance(value, dict):
        return {_KEYWORDS.get(key, key): _standard(item) for key, item in value.items()}
    return [_standard(item) for item in value] if isinstance(value, list) else value
