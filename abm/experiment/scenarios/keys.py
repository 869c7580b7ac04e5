"""Dotted keys, such as ``planner.inner.epsilon``, on parts that are still plain tables."""

import typing
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from abm.core.errors import placed
from abm.core.parts import Part, as_table


class NoSuchKey(LookupError):
    """The key does not apply here. `known` has the keys that do, at the step that failed."""

    def __init__(self, known: Sequence[str] = ()) -> None:
        super().__init__()
        self.known = known


class Choices(list[Any]):
    """A value that, when assigned, gathers every value which the key could take."""


def assign(
    family: type[Part] | None, node: Any, path: Sequence[str], value: Any, folder: Path
) -> Any:
    """A copy of `node` with `value` at `path`. A part has a key even if it leaves it out."""
    if not path:
        return value
    step, *rest = path

    def below(inner_family: type[Part] | None, inner: Any) -> Any:
        try:
            with placed(step):
                return assign(inner_family, inner, rest, value, folder)
        except NoSuchKey as error:
            raise NoSuchKey([f"{step}.{key}" for key in error.known]) from None

    if isinstance(node, list | tuple):
        if not step.isdecimal() or int(step) >= len(node):
            raise NoSuchKey([str(index) for index in range(min(len(node), 10))])
        return [below(family, item) if i == int(step) else item for i, item in enumerate(node)]
    if family is None:
        if not isinstance(node, Mapping) or step not in node:
            raise NoSuchKey(list(node) if isinstance(node, Mapping) else [])
        return {**node, step: below(None, node[step])}
    table = {} if node is None else as_table(node)
    if step == "kind" and not rest:
        return {**table, "kind": value}
    if node is None and family.default_kind is None and len(family.kinds) != 1:
        raise NoSuchKey
    kind = family.named_in(table, folder)
    if step not in kind.parameters():
        raise NoSuchKey(list(kind.parameters()))
    if isinstance(value, Choices) and not rest:
        value.extend(kind.choices(step, table, folder))
    field, inner = kind.parameters()[step], table.get(step)
    if inner is None and rest not in ([], ["kind"]):
        inner = default_of(field)
    return {**table, step: below(family_in(field.annotation), inner)}


def default_of(field: FieldInfo) -> Any:
    """A parameter's default, or None if it is required."""
    return None if field.is_required() else field.get_default(call_default_factory=True)


def family_in(annotation: Any) -> type[Part] | None:
    """The family of parts in a type such as ``list[Distribution] | None``."""
    if isinstance(annotation, type) and issubclass(annotation, Part):
        return annotation
    return next(filter(None, map(family_in, typing.get_args(annotation))), None)
