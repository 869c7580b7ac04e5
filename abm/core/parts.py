"""Parts, and the registry of their kinds.

A part is a table in a scenario: a ``kind`` and that kind's parameters. In code it is a dataclass
whose fields are the parameters, and which joins the registry by being defined:

>>> from abm.core.fields import Positive
>>> class Lamp(Part, family="lamp"):
...     pass
>>> class Candle(Lamp, kind="candle"):
...     hours: Positive = 2.0
>>> Lamp.build({"kind": "candle", "hours": 3}).describe()
{'kind': 'candle', 'hours': 3.0}

Checks that span parameters go in ``__post_init__`` and raise `InputError`. Every batch works on
its own copy of a part, so a part may keep its running state in other attributes.
"""

import contextlib
import dataclasses
import functools
import reprlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import FunctionType
from typing import Any, ClassVar, Self, dataclass_transform, get_type_hints

import numpy as np
import pydantic
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema, core_schema

from abm.core.errors import InputError, placed, suggest
from abm.core.hashing import content_hash
from abm.core.usercode import load_class, name_of


@dataclass_transform(kw_only_default=True, field_specifiers=(dataclasses.field,))
class Part:
    """The base of every family of kinds."""

    family: ClassVar[str]
    kinds: ClassVar[dict[str, type[Any]]]
    default_kind: ClassVar[str | None]
    adapters: ClassVar[list[Any]]  # for plain classes; see `abm.core.plain`
    kind: ClassVar[str]

    def __init_subclass__(
        cls,
        family: str | None = None,
        default: str | None = None,
        kind: str | None = None,
        adapter: bool = False,
    ) -> None:
        if "__init__" in vars(cls):  # its arguments would be lost when the part is rebuilt
            fix = "declare parameters as annotated fields, and set up state in start"
            raise InputError(f"{cls.__name__} must not define __init__; {fix}")
        dataclasses.dataclass(cls, kw_only=True, eq=False)
        if family:
            cls.family, cls.kinds, cls.default_kind, cls.adapters = family, {}, default, []
        if adapter:
            cls.adapters.append(cls)
        cls.kind = kind or name_of(cls)
        if kind:
            held = cls.kinds.get(kind)  # a notebook's cell may define its own class again
            if held and (held.__name__ != cls.__name__ or held.__module__.startswith("abm.")):
                cause = f"{cls.__name__} takes the kind {kind!r}, which {name_of(held)} has"
                raise InputError(f"{cause}; give it another")
            cls.kinds[kind] = cls

    def __post_init__(self) -> None:
        """Check the parameters against each other."""

    @classmethod
    def named_in(cls, table: Mapping[str, Any], folder: Path | None = None) -> type[Self]:
        """The class that a table's `kind` names: one of ours, or a user's own."""
        only = next(iter(cls.kinds)) if len(cls.kinds) == 1 else None
        kind = table.get("kind", cls.kind if cls.kind in cls.kinds else cls.default_kind or only)
        with placed("kind"):
            if isinstance(kind, str) and ":" in kind:
                kind = load_class(kind, folder)
            if isinstance(kind, type) and issubclass(kind, cls):
                return kind
            if isinstance(kind, type) and cls.adapters and not issubclass(kind, Part):
                return cls.adapters[0].lift(kind)  # type: ignore[no-any-return]
            if isinstance(kind, type):
                raise InputError(f"{kind.__name__} should be a subclass of {cls.__name__}")
        if not cls.kinds:
            raise InputError('should name a class, as in "my_file.py:MyClass"', "kind")
        if kind is None:
            raise InputError(f"is missing; {suggest('', cls.kinds)}", "kind")
        if not isinstance(kind, str) or kind not in cls.kinds:
            raise InputError(f"unknown {cls.family} {kind!r}; {suggest(kind, cls.kinds)}", "kind")
        return cls.kinds[kind]

    @classmethod
    def build(cls, value: Any, folder: Path | None = None) -> Self:
        """Check a table, a kind's name or a part, and make a part. Paths start at `folder`."""
        table = as_table(value)
        chosen = cls.named_in(table, folder)
        table.pop("kind", None)
        names = chosen.parameters()
        for name in table:
            if name not in names:
                fix = suggest(name, names)
                raise InputError(f"{chosen.kind} has no such key; {fix}", str(name))
        try:
            checked = chosen.checker().model_validate(table, context=folder)
        except pydantic.ValidationError as error:
            raise explain(error) from None
        return chosen(**dict(checked))

    @classmethod
    def parameters(cls) -> Mapping[str, FieldInfo]:
        """The parameters by name, with their types and defaults."""
        return cls.checker().model_fields

    @classmethod
    @functools.cache
    def checker(cls) -> type[pydantic.BaseModel]:
        """The pydantic model that checks this kind's parameters."""
        hints = get_type_hints(cls, include_extras=True)
        fields: dict[str, Any] = {f.name: (hints[f.name], f) for f in dataclasses.fields(cls)}  # type: ignore[arg-type]
        config = pydantic.ConfigDict(arbitrary_types_allowed=True, protected_namespaces=())
        return pydantic.create_model(cls.__name__, __config__=config, **fields)

    @classmethod
    def choices(cls, key: str, table: dict[str, Any], folder: Path) -> list[Any]:
        """Every value of a key, for a sweep that asks for "all". `table` is not yet checked."""
        raise InputError(f'{cls.kind} cannot list "all" values of {key}; list them yourself')

    def given(self) -> dict[str, Any]:
        """The parameters' values by name."""
        return {f.name: getattr(self, f.name) for f in dataclasses.fields(self)}  # type: ignore[arg-type]

    def describe(self) -> dict[str, Any]:
        """This part as a table of plain values, with every default filled in."""
        values = plain(self.given())
        return {"kind": self.kind, **{k: v for k, v in values.items() if v is not None}}

    def contents(self) -> list[Any]:
        """The values that this part's behaviour depends on."""
        return list(self.given().values())

    def walk(self) -> Iterator[Any]:
        """This part, its parameters' values, and so on through every part inside it."""
        yield self
        for value in self.contents():
            items = value.values() if isinstance(value, dict) else value
            for item in items if isinstance(value, list | tuple | dict) else [value]:
                yield from item.walk() if isinstance(item, Part) else [item]

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(
            lambda value, info: cls.build(value, info.context), metadata={"family": cls}
        )


def one_or_many(family: type[Part]) -> pydantic.PlainValidator:
    """The check of a key that takes one part of this family, or a list of them."""

    def build(value: Any, info: pydantic.ValidationInfo) -> Part | list[Part]:
        if not isinstance(value, list | tuple):
            return family.build(value, info.context)
        parts = []
        for index, table in enumerate(value):
            with placed(index):
                parts.append(family.build(table, info.context))
        return parts

    return pydantic.PlainValidator(build, family | list[family])  # type: ignore[valid-type]


def as_table(value: Any) -> dict[str, Any]:
    """A new table for a part in any of its spellings: table, kind's name, class or instance."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Part):
        return {"kind": type(value), **value.given()}
    if isinstance(value, str | type):
        return {"kind": value}
    wanted = 'a table such as { kind = "..." }, or from Python a class'
    raise InputError(f"should be {wanted}, not {reprlib.repr(value)}")


def plain(value: Any) -> Any:
    """The value in the types that JSON has, as far as it can be put in them."""
    match value:
        case Part():
            return value.describe()
        case type() | FunctionType():
            return getattr(value, "kind", None) or name_of(value)
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple() | range():
            return [plain(item) for item in value]
        case np.ndarray() | np.generic():
            return value.tolist()
        case None | str() | int() | float():
            return value
        case Path():
            return str(value)
    with contextlib.suppress(Exception):  # a repr may leave out the contents, as a DataFrame's does
        return f"{type(value).__name__} {content_hash(value)}"
    return str(value)


def explain(error: pydantic.ValidationError) -> InputError:
    """The first of pydantic's complaints, in one line."""
    first = error.errors()[0]
    if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
        return cause.under(*first["loc"])
    if first["type"] == "missing":
        return InputError("is missing; add it", *first["loc"])
    message = first["msg"].removeprefix("Input ").removeprefix("Value error, ")
    message = message.replace(" after validation", "").split(", unable to")[0]
    return InputError(f"{message} (got {reprlib.repr(first['input'])})", *first["loc"])
