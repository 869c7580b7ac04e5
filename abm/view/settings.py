"""What the user has set: one cell of a scenario, and the controls that its parts offer."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from abm.core.errors import InputError
from abm.core.labels import swept_values
from abm.core.parts import Part, as_table, plain
from abm.core.setup import Setup
from abm.core.tables import TableSource
from abm.experiment.reference.json_schema import kinds_of, properties, summary
from abm.experiment.scenarios.keys import default_of, family_in
from abm.experiment.scenarios.reading import Outline
from abm.experiment.scenarios.sources import check_size
from abm.experiment.scenarios.study import Study
from abm.results.names import short_names, toml_value

_MOST_STARTS = 200
_MOST_LISTED = 10  # parts in a list that each get controls
_FIXED = "files and classes are set in the scenario, not here"

Key = tuple[str | int, ...]


@dataclass(frozen=True)
class Control:
    """One key. It is a choice if it has `options`, and a number if it has a `step`.

    A key that is `minor` has no value, or only says how a table is read.
    """

    key: Key
    value: Any
    options: tuple[Any, ...] = ()
    step: float | None = None  # 1 for a whole number, and 0 for any
    low: float | None = None
    high: float | None = None
    minor: bool = False
    about: str = ""

    @property
    def name(self) -> str:
        """The dotted key, as ``--set`` takes it."""
        return ".".join(map(str, self.key))

    @property
    def text(self) -> str:
        """The value as it would be typed."""
        value = plain(self.value)
        return "" if value is None else value if isinstance(value, str) else toml_value(value)


@dataclass(frozen=True, eq=False)
class Settings:
    """A setup's table, which need not be valid: a new kind may still lack a key."""

    table: dict[str, Any]
    replications: int
    title: str | None = None

    @classmethod
    def of_study(cls, study: Study) -> dict[str, "Settings"]:
        """A study's cells by name. Of a large sweep, some from all over it."""
        title = study.scenario.get("title")
        cells = study.cells[:: -(-len(study.cells) // _MOST_STARTS)]
        starts, values = {}, swept_values(cell.swept for cell in cells)
        short = {key: short_names([*each.values()]) for key, each in values.items()}
        for cell in cells:
            point = [
                f"{k} = {short[k][[*values[k]].index(repr(x))]}" for k, x in cell.swept.items()
            ]
            name = ", ".join([cell.variant] * (cell.variant != "default" or not point) + point)
            starts[name] = cls(_compact(cell.setup), study.replications, title)
        return starts

    def setup(self) -> Setup:
        """The setup, or an `InputError` that says which key is wrong."""
        return Setup.build(self.table)

    def controls(self) -> list[Control]:
        """The controls of the model and of every part in it, with the plain keys first."""
        own = [Control(("replications",), self.replications, step=1, low=1)]
        found = [each for each in _controls(Setup, self.table, ()) if each.key != ("kind",)]
        return sorted([*found, *own], key=lambda each: len(each.key) > 1)

    def changed(self, control: Control, value: Any) -> "Settings":
        """These settings with a control's new value. None puts back its default."""
        if control.key == ("replications",):
            outline = Outline.build({"model": None, "replications": value})
            return replace(self, replications=outline.replications)
        if control.options and value not in control.options:
            raise InputError("this is not one of the choices", *control.key)
        return replace(self, table=_with(Setup, self.table, control.key, value))

    def typed(self, control: Control, text: str) -> "Settings":
        """These settings with a value that was typed as in a scenario file, or as plain text."""
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            value = text.strip() or None
        check_size(value, control.name)
        if _names_a_file(value):  # others on this machine can reach the page too
            raise InputError(_FIXED, *control.key)
        return self.changed(control, value)

    def scenario(self) -> str:
        """The text of a scenario file that runs these settings."""
        import tomli_w

        table = plain(self.table)
        head = {"title": self.title, "model": table.pop("kind"), "replications": self.replications}
        return tomli_w.dumps(
            {key: value for key, value in (head | table).items() if value is not None}
        )


def _compact(value: Any) -> Any:
    """A part as a table without the keys that have their defaults."""
    if isinstance(value, list):
        return [_compact(item) for item in value]
    if not isinstance(value, Part):
        return value
    fields = value.parameters()
    given = {k: v for k, v in value.given().items() if plain(v) != plain(default_of(fields[k]))}
    kind = value.kind if value.kinds.get(value.kind) is type(value) else type(value)
    return {"kind": kind, **{key: _compact(item) for key, item in given.items()}}


def _with(family: type[Part], node: Any, key: Key, value: Any) -> Any:
    step, rest = key[0], key[1:]
    if isinstance(step, int):
        return [
            _with(family, item, rest, value) if i == step else item for i, item in enumerate(node)
        ]
    table = {} if node is None else as_table(node)
    if step == "kind":  # the keys that the new kind has too keep their values
        if value == _NONE:
            return None
        if value not in family.kinds:
            return table
        kept = family.kinds[value].parameters()
        return {"kind": value, **{name: item for name, item in table.items() if name in kept}}
    if rest:
        field = family.named_in(table).parameters()[step]
        inner = table.get(step, _compact(default_of(field)))
        value = _with(family_in(field.annotation) or family, inner, rest, value)
    return {name: item for name, item in (table | {step: value}).items() if item is not None}


_NONE = "(none)"


def _controls(family: type[Part], node: Any, key: Key, optional: bool = False) -> Iterator[Control]:
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from _controls(family, item, (*key, index))
        return
    kinds = kinds_of(family)
    if node is None:
        yield Control((*key, "kind"), _NONE, (_NONE, *kinds), minor=optional)
        return
    kind = family.named_in(table := as_table(node))
    options = dict.fromkeys([*[_NONE] * optional, kind.kind, *kinds])
    yield Control((*key, "kind"), kind.kind, tuple(sorted(options)), about=summary(kind))
    schemas = _schemas(kind)
    fields = {
        **kind.parameters(),
        **{n: FieldInfo() for n in table.keys() - {"kind", *kind.parameters()}},
    }
    for name, field in sorted(fields.items(), key=lambda item: bool(key) and item[0] not in table):
        value, inner = table.get(name, _compact(default_of(field))), family_in(field.annotation)
        if inner and _holds_parts(value):
            may_go = not field.is_required() and default_of(field) is None
            yield from _controls(inner, value, (*key, name), may_go)
        elif name != "path" and _can_be_typed(value):
            reading = issubclass(kind, TableSource) and name in TableSource.parameters()
            minor = name not in table and not field.is_required() and (value is None or reading)
            yield _control((*key, name), value, schemas.get(name, {}), minor)


def _schemas(kind: type[Part]) -> dict[str, Any]:
    try:
        return properties(kind)
    except Exception:  # a user's own part may have types that no schema describes
        return {}


def _holds_parts(value: Any) -> bool:
    if isinstance(value, list):
        return 0 < len(value) <= _MOST_LISTED and all(map(_holds_parts, value))
    return value is None or isinstance(value, Mapping | Part | type | str)


def _can_be_typed(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(_can_be_typed, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float | str | None)


def _control(key: Key, value: Any, schema: dict[str, Any], minor: bool) -> Control:
    forms = [form for form in schema.get("anyOf", [schema]) if form.get("type") != "null"]
    form = forms[0] if len(forms) == 1 else {}
    if isinstance(value, bool):
        return Control(key, value, (False, True), minor=minor)
    if "enum" in form and value is not None:
        return Control(key, value, tuple(form["enum"]), minor=minor)
    if isinstance(value, int | float) and key != ("seed",):
        whole = form.get("type") == "integer" or (not form and isinstance(value, int))
        low, high = (
            form.get(f"{end}imum", form.get(f"exclusive{end.title()}imum"))
            for end in ("min", "max")
        )
        return Control(key, value, step=int(whole), low=low, high=high, minor=minor)
    return Control(key, value, minor=minor)


def _names_a_file(value: Any) -> bool:
    if isinstance(value, dict):
        return "path" in value or _names_a_file(list(value.values()))
    if isinstance(value, list):
        return any(map(_names_a_file, value))
    return isinstance(value, Path) or (isinstance(value, str) and ":" in value)
