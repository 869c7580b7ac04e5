"""A user's Mesa model class, and the arguments to make it with."""

import copy
import functools
import importlib
import inspect
import sys
import typing
from collections.abc import Mapping
from inspect import Parameter
from pathlib import Path
from typing import Any, ClassVar, Self

import pydantic
from pydantic.fields import FieldInfo

from abm.core.errors import InputError, suggest
from abm.core.parts import Part, as_table, explain, plain
from abm.core.usercode import name_of

SEEDS = ("rng", "seed")
_SCALARS = {kind.__name__: kind for kind in (int, float, bool, str)}


class _AnyName(dict[str, FieldInfo]):
    """The parameters of a model that takes ``**kwargs``."""

    def __contains__(self, name: object) -> bool:
        return name not in SEEDS

    def __missing__(self, name: str) -> FieldInfo:
        return FieldInfo(default=None)


class Simulation(Part, family="simulation", adapter=True):
    """A Mesa model's class, and the arguments to make it with.

    Its arguments are kept in a dict, so that they may have any names. The one name that a table
    cannot hold, ``kind``, is written ``kind_``.
    """

    user: ClassVar[type]

    def __post_init__(self) -> None:
        self.values: dict[str, Any] = {}

    @classmethod
    def suits(cls, user: type) -> bool:
        """Whether a class looks like a Mesa model."""
        return hasattr(user, "step")

    @classmethod
    @functools.cache
    def lift(cls, user: type) -> type["Simulation"]:
        """The kind that wraps this class."""
        if not callable(getattr(user, "step", None)):
            raise InputError(f"{user.__name__} has no method step; give a subclass of mesa.Model")
        lifted: type[Simulation] = type(user.__name__, (cls,), {"user": user})
        lifted.kind, lifted.__module__ = name_of(user), __name__
        return lifted

    @classmethod
    @functools.cache
    def parameters(cls) -> Mapping[str, FieldInfo]:
        taken = _signature(cls.user)
        scenario = _scenario_class(cls.user)
        defaults = getattr(scenario, "_scenario_defaults", {})
        fields = {name: FieldInfo(default=value) for name, value in defaults.items()}
        for name, each in taken.items():
            ours = name in SEEDS or (name == "scenario" and scenario) or _simulator_class(each)
            if not ours and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                default = {} if each.default is each.empty else {"default": each.default}
                hint = _SCALARS.get(str(getattr(each.annotation, "__name__", each.annotation)))
                fields[name + "_" * (name == "kind")] = FieldInfo(annotation=hint, **default)
        open_ended = any(each.kind is each.VAR_KEYWORD for each in taken.values())
        return _AnyName(fields) if open_ended else fields

    @classmethod
    def build(cls, value: Any, folder: Path | None = None) -> Self:
        """Check the arguments' names, and the types of those that are annotated as scalars."""
        chosen = cls.named_in(table := as_table(value), folder)
        table.pop("kind", None)
        fields, part, defaults = chosen.parameters(), chosen(), chosen._defaults()
        for name, value in table.items():
            if name in SEEDS:
                raise InputError("each replication gets its own; set the scenario's seed", name)
            if name not in fields:
                fix = suggest(name, fields)
                raise InputError(f"{chosen.kind} has no such key; {fix}", str(name))
            if name not in defaults or repr(value) != repr(defaults[name]):
                part.values[name] = _converted(value, fields[name].annotation, name)
        for name, field in fields.items():
            if field.is_required() and name not in table:
                raise InputError("is missing; add it", name)
        return part

    @classmethod
    @functools.cache
    def _defaults(cls) -> dict[str, Any]:
        """The defaults that a manifest can show. The model's source stands for the others."""
        values = {n: f.default for n, f in cls.parameters().items() if not f.is_required()}
        return {name: plain(value) for name, value in values.items() if _is_plain(value)}

    def given(self) -> dict[str, Any]:
        return self._defaults() | self.values

    def contents(self) -> list[Any]:
        return [self.user, *self.values.values()]

    def arguments(self, seed: int) -> tuple[list[Any], dict[str, Any]]:
        """What one replication's model is called with, by position and by name."""
        taken = _signature(self.user)
        keys = {"kind" if n == "kind_" else n: v for n, v in copy.deepcopy(self.values).items()}
        if scenario := _scenario_class(self.user):
            inner = {name: keys.pop(name) for name in list(keys) if name not in taken}
            keys["scenario"] = scenario(**inner, rng=seed)
        for name in SEEDS:
            if name in taken:
                keys[name] = None if any(other in keys for other in SEEDS) else seed
        if simulator := _simulator_class(taken.get("simulator")):
            keys["simulator"] = simulator()
        ordered = [each for each in taken.values() if each.kind is each.POSITIONAL_ONLY]
        return [keys.pop(each.name, each.default) for each in ordered], keys

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self.user,), vars(self)  # its own class has no name to import


def _blank(user: type) -> Simulation:
    return Simulation.lift(user)()


@functools.cache
def _signature(user: type) -> Mapping[str, Parameter]:
    return inspect.signature(user).parameters


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or type(value) in _SCALARS.values()


def _converted(value: Any, hint: Any, name: str) -> Any:
    """A value as its annotated type. Python does not enforce these, so any number is a number."""
    if hint is None or value is None or not _is_plain(value):
        return value
    try:
        return _adapter(hint).validate_python(value)
    except pydantic.ValidationError as error:
        if hint is int and isinstance(value, float):
            return value
        raise explain(error).under(name) from None


_adapter = functools.cache(pydantic.TypeAdapter)


@functools.cache
def _scenario_class(model: type) -> type | None:
    """From Mesa 3.5 on, a model may take its parameters as one `Scenario`, defined beside it."""
    if (argument := _signature(model).get("scenario")) is None:
        return None
    hinted = [argument.annotation, *typing.get_args(argument.annotation), type(argument.default)]
    beside = list(getattr(sys.modules.get(model.__module__), "__dict__", {}).values())
    for candidates in (hinted, beside if argument.default in (None, argument.empty) else []):
        classes = (each for each in candidates if isinstance(each, type))
        found = {each for each in classes if getattr(each, "_scenario_defaults", None)}
        if len(found) == 1:
            return found.pop()
        if found:
            raise InputError(f"annotate {model.__name__}'s argument scenario with its class")
    return None


def _simulator_class(argument: Parameter | None) -> Any:
    """Before Mesa 3.5, a model gets its events run by taking a simulator."""
    if not argument or argument.name != "simulator":
        return None
    if argument.default is not None and argument.default is not argument.empty:
        return None
    name = "DEVSimulator" if "DEVSimulator" in str(argument.annotation) else "ABMSimulator"
    return getattr(importlib.import_module("mesa.experimental.devs"), name)
