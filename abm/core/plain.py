"""Lifting a user's plain class, written for one replication, to a part that serves many.

A family takes plain classes once it has an adapter: a subclass of both `Lifted` and the family,
declared with ``adapter=True``. The plain class's ``__init__`` names what it wants. `rng` (a NumPy
generator), `random` (a `random.Random`) or else a `seed`, and the adapter's `offered` names are
filled in, and any other argument is a parameter that scenarios can set and sweep. A class attribute
`metrics` may list attributes to record.
"""

import array
import contextlib
import copy
import dataclasses
import functools
import inspect
import random
import typing
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic.fields import Field, FieldInfo

from abm.core.arrays import Floats, Ints
from abm.core.errors import InputError, RunError
from abm.core.parts import Part, plain
from abm.core.setup import Metric
from abm.core.streams import Streams
from abm.core.usercode import name_of

_GENERATORS = {"rng": np.random.default_rng, "random": random.Random}
_SEEDS = dict.fromkeys(["seed", "random_state"], lambda key: key >> 32)  # as `RandomState` needs
_INT32 = np.dtype(np.int32)
_PREFIX = "argument_"  # before a field's name, so that it hides no attribute of the adapter


class Lifted(Part):
    """The base of adapters. List it before the family, so that its `metrics` are used."""

    user: ClassVar[type]
    methods: ClassVar[tuple[str, ...]] = ()  # that the plain class must have
    offered: ClassVar[tuple[str, ...]] = ()  # arguments that the adapter fills in
    reserved: ClassVar[tuple[str, ...]] = ("kind",)  # keys that no argument may share

    @classmethod
    @functools.cache
    def lift(cls, user: type) -> type["Lifted"]:
        """The kind that wraps this class."""
        for method in cls.methods:
            if not callable(getattr(user, method, None)):
                needs = f"a {cls.family} needs {' and '.join(cls.methods)}"
                raise InputError(f"{user.__name__} has no method {method}; {needs}")
        fields = {
            name: _field(argument)
            for name, argument in cls.arguments(user).items()
            if name not in (*cls.offered, *cls.generators(user))
        }
        for key in fields.keys() & cls.reserved:
            raise InputError(f"{user.__name__}'s argument {key} would hide its {key}; rename it")
        hints = {}
        with contextlib.suppress(Exception):  # hints only sharpen the checks
            hints = typing.get_type_hints(inspect.getattr_static(user, "__init__"))
        types = {n: hints[n] if hints.get(n) in (int, float, bool, str) else Any for n in fields}
        space: dict[str, Any] = {_PREFIX + name: field for name, field in fields.items()}
        space["__annotations__"] = {
            _PREFIX + n: Annotated[t, Field(alias=n)] for n, t in types.items()
        }
        space |= {"__doc__": user.__doc__, "user": user}
        space["__reduce__"] = lambda self: (_blank, (cls, user), vars(self))  # no import finds it
        lifted: type[Lifted] = type(
            user.__name__, (cls,), {**space, **cls.traits(user), "__module__": cls.__module__}
        )
        lifted.kind = name_of(user)
        return lifted

    @classmethod
    def suits(cls, user: type) -> bool:
        """Whether a class looks as if it were written for this family."""
        return all(hasattr(user, name) for name in cls.methods)

    @classmethod
    def traits(cls, user: type) -> dict[str, Any]:
        """Class attributes of the kind that depend on the plain class."""
        return {}

    @classmethod
    def arguments(cls, user: type) -> dict[str, inspect.Parameter]:
        """The plain class's named arguments, and ours that its ``**kwargs`` pass on to a base."""
        every = inspect.signature(user).parameters.values()
        named = {p.name: p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
        bases = [base for base in user.__mro__ if inspect.isfunction(vars(base).get("__init__"))]
        if len(bases) > 1 and any(p.kind is p.VAR_KEYWORD for p in every):
            ours = {*cls.offered, *cls.generators(bases[1])}
            return {name: p for name, p in cls.arguments(bases[1]).items() if name in ours} | named
        return named

    @classmethod
    def generators(cls, user: type) -> dict[str, Any]:
        """What makes each argument that the class draws from: its generators, or else its seed."""
        wanted = cls.arguments(user)
        makers = _GENERATORS if wanted.keys() & _GENERATORS else _SEEDS
        return {name: make for name, make in makers.items() if name in wanted}

    @classmethod
    def parameters(cls) -> Mapping[str, FieldInfo]:
        return {name.removeprefix(_PREFIX): each for name, each in super().parameters().items()}

    def given(self) -> dict[str, Any]:
        return {name.removeprefix(_PREFIX): value for name, value in super().given().items()}

    def contents(self) -> list[Any]:
        return [self.user, *super().contents()]

    def populate(self, streams: Streams, **offers: Any) -> list[Any]:
        """Make `self.copies`, one for each replication, each with its own generators and values."""
        wanted, makers = self.arguments(self.user), self.generators(self.user)
        given = {k: v for k, v in (offers | self.given()).items() if k in wanted and _is_set(v)}
        self.copies = [
            self.user(**copy.deepcopy(given), **{name: make(key) for name, make in makers.items()})
            for key in streams.role("plain").keys().tolist()
        ]
        return self.copies

    def indices(self, moves: Sequence[Any], count: int, round: int, method: str) -> Ints:
        """The copies' moves, if each is a whole number below `count`."""
        try:  # quicker than `suppress`, in a round of one replication
            if max(packed := array.array("I", moves)) < count:
                return np.frombuffer(packed, _INT32)
        except (TypeError, OverflowError):
            pass
        legal = [isinstance(move, int | np.integer) and 0 <= move < count for move in moves]
        raise self.illegal(moves, legal, round, method, f"a whole number from 0 to {count - 1}")

    def numbers(self, moves: Sequence[Any], round: int, method: str) -> Floats:
        """The copies' moves, if each is a finite number."""
        with contextlib.suppress(TypeError, OverflowError):
            packed = np.frombuffer(array.array("d", moves))
            if np.isfinite(packed).all():
                return packed
        legal = [isinstance(m, int | float) and abs(m) < 1e308 for m in plain(moves)]
        raise self.illegal(moves, legal, round, method, "a finite number")

    def illegal(
        self, moves: Sequence[Any], legal: Sequence[Any], round: int, method: str, rule: str
    ) -> RunError:
        """The error for the first move that is not legal."""
        move = moves[[bool(each) for each in legal].index(False)]
        name = f"{self.user.__name__}.{method}"
        return RunError(f"{name} returned {move!r:.60} in round {round}; it must return {rule}")

    def metrics(self) -> Sequence[Metric]:
        """The attributes that the plain class lists."""
        names = getattr(self.user, "metrics", ())
        if not isinstance(names, list | tuple) or not all(isinstance(n, str) for n in names):
            raise InputError(f"{self.user.__name__}.metrics should be a list of attributes' names")
        return [Metric(name, name) for name in names]

    def measure(self) -> Mapping[str, Floats]:
        """Their values in each copy."""
        names = getattr(self.user, "metrics", ())
        return {
            name: np.array([getattr(each, name) for each in self.copies], float) for name in names
        }


def _is_set(value: Any) -> bool:
    """False for a sentinel default. Its class knows it by identity, so it must not get a copy."""
    return type(value).__name__ not in ("object", "_HAS_DEFAULT_FACTORY_CLASS")


def _field(argument: inspect.Parameter) -> Any:
    if argument.default is argument.empty:
        return dataclasses.field()
    return dataclasses.field(default_factory=lambda: argument.default)


def _blank(adapter: type[Lifted], user: type) -> Lifted:
    return object.__new__(adapter.lift(user))
