"""Calling a kernel that is a method.

The method is compiled against a view of its object: a block of memory with just the attributes that
its code names. Other objects' kernels appear there as function pointers. So each method is compiled
once, whatever it is combined with, and a new planner costs no new copy of the loop that calls it.
"""

import contextlib
import dis
import functools
import inspect
import itertools
import operator
import weakref
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.core.compiled.kernels import Kernel

if TYPE_CHECKING:
    from abm.core.compiled.views import Field

_linking = True


@contextlib.contextmanager
def interpreted() -> Iterator[None]:
    """Objects first used in this block interpret the methods that call other kernel methods,
    apart from those that also call a formula, which are inner loops."""
    global _linking
    before, _linking = _linking, False
    try:
        yield
    finally:
        _linking = before


def is_compiled(method: Any) -> bool:
    """Whether a bound method runs to its end without returning to Python."""
    kernel = getattr(type(method.__self__), method.__name__)
    return isinstance(kernel, Kernel) and bool(_bound(kernel, method.__self__).entry)


class Variable:
    """Declares an attribute that holds a number, and that kernels may assign as Python does."""

    def __init__(self, dtype: type = int) -> None:
        self.dtype = dtype

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def cell(self, owner: Any) -> Any:
        """The array in which an object keeps the number."""
        if (cell := owner.__dict__.get(self.name)) is None:
            cell = vars(owner)[self.name] = np.zeros((), self.dtype)
        return cell

    def __get__(self, owner: Any, cls: type | None = None) -> Any:
        try:
            return owner.__dict__[self.name].item()
        except (AttributeError, KeyError):
            return self if owner is None else self.cell(owner).item()

    def __set__(self, owner: Any, value: Any) -> None:
        self.cell(owner)[()] = value


class _NeedsPython(Exception):
    """The method calls one that is overridden with plain Python."""


@functools.cache
def _names(kernel: Kernel) -> tuple[list[str], set[str]]:
    """Every attribute that a kernel's code may name, and those that it takes from `self`."""
    codes = [each.function.__code__ for each in kernel.family]
    steps = [
        pair
        for code in codes
        for pair in itertools.pairwise(dis.get_instructions(code))
        if pair[1].opname in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR")
    ]
    own = {step.argval for before, step in steps if before.argrepr.split(", ")[-1] == "self"}
    return sorted({step.argval for _, step in steps}), own


class _Bound:
    """One object's method, with its view. It is stale once any attribute in the view is rebound."""

    def __init__(self, kernel: Kernel, owner: Any, callers: tuple[tuple[Kernel, int], ...]) -> None:
        from abm.core.compiled import views

        self.views, self.owner, self.callers = views, weakref.ref(owner), callers
        self.read: dict[tuple[int, str], tuple[Any, str, Any]] = {}  # holder, name and value
        self.groups: list[tuple[Any, list[Any]]] = []
        self.unlinked = not _linking and not any(each.inline for each in kernel.family)
        self.entry: Callable[..., Any] | None = None
        with contextlib.suppress(_NeedsPython):
            self.view = self._method_view(kernel, owner)
            self.code = views.compile_method(
                kernel, self.view.type, _hints(kernel, owner.__class__)
            )
            self.entry = functools.partial(self.code.entry, self.view.words[0])
        read = self.read.values()
        self.holders, self.names, self.values = ([each[i] for each in read] for i in range(3))

    def is_fresh(self, owner: Any) -> bool:
        """Whether the view still shows this object as it is."""
        try:
            same = all(map(operator.is_, map(getattr, self.holders, self.names), self.values))
        except (AttributeError, ReferenceError):
            return False
        if self.groups and any(list(now) != then for now, then in self.groups):
            return False
        return same and self.owner() is owner

    def _method_view(self, kernel: Kernel, owner: Any) -> "Field":
        before, self.callers = self.callers, (*self.callers, (kernel, id(owner)))
        names, own = _names(kernel)
        view = self.views.view(self._fields(owner, names, (), own))
        self.callers = before
        return view

    def _fields(
        self, owner: Any, names: list[str], path: tuple[int, ...], own: set[str] | None = None
    ) -> dict[str, "Field"]:
        fields = {}
        field: Field | None
        for name in names:
            declared, kind = _declared(owner.__class__, name)
            if kind == "variable":
                field = self.views.variable(declared.cell(owner))
            elif kind == "data":
                if name not in vars(owner) and declared is None:
                    continue
                value = getattr(owner, name)
                self.read[id(owner), name] = weakref.proxy(owner), name, value
                field = self._field(value, names, (*path, id(owner)))
            elif kind == "other" or (own is not None and name not in own):
                continue
            elif kind == "override" or name in vars(owner):
                raise _NeedsPython
            else:
                field = self._method(declared, owner)
            if field:
                fields[name] = field
        return fields

    def _method(self, kernel: Kernel, owner: Any) -> "Field | None":
        if (kernel, id(owner)) in self.callers:
            return None
        if kernel.inline:
            return self.views.inlined(kernel, self._method_view(kernel, owner))
        if self.unlinked:
            raise _NeedsPython
        other = _bound(kernel, owner, self.callers)
        if not other.entry:
            raise _NeedsPython
        self.read |= other.read
        self.groups += other.groups
        return self.views.linked(other.code, other.view)

    def _field(self, value: Any, names: list[str], path: tuple[int, ...]) -> "Field | None":
        if field := self.views.data(value):
            return field
        if isinstance(value, list | tuple) or hasattr(value, "shuffle_do"):  # Mesa's AgentSet
            members = list(value)
            if not all(map(_is_object, members)):
                return None
            self.groups.append((value, members))
            return self.views.group([self._fields(each, names, path) for each in members])
        if _is_object(value) and id(value) not in path:
            return self.views.view(self._fields(value, names, path))
        return None


def _is_object(value: Any) -> bool:
    other = type | FunctionType | ModuleType | Kernel
    return hasattr(value, "__dict__") and not isinstance(value, other)


@functools.cache
def _declared(cls: type, name: str) -> tuple[Any, str]:
    """A class's attribute, and what it is to a kernel."""
    found = [vars(base)[name] for base in cls.__mro__ if name in vars(base)]
    declared = found[0] if found else None
    if isinstance(declared, Kernel | Variable):
        return declared, "kernel" if isinstance(declared, Kernel) else "variable"
    if any(isinstance(each, Kernel) for each in found):
        return declared, "override"
    return declared, "other" if hasattr(declared, "__get__") else "data"


@functools.cache
def _hints(kernel: Kernel, cls: type) -> tuple[Any, ...]:
    """The types of the result and the arguments, from the method or one that it overrides."""
    name = kernel.function.__name__
    for each in (kernel, *(vars(base).get(name) for base in cls.__mro__)):
        if isinstance(each, Kernel):
            hints = inspect.get_annotations(each.function, eval_str=True)
            wanted = ["return", *list(inspect.signature(each.function).parameters)[1:]]
            if hints.keys() >= set(wanted):
                return tuple(hints[name] for name in wanted)
    raise TypeError(f"annotate the arguments and the result of {cls.__name__}.{name}")


class _Methods(dict[Kernel, _Bound]):
    """An object's views hold addresses, so its copies start without any."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Methods, ()


def _bound(kernel: Kernel, owner: Any, callers: tuple[tuple[Kernel, int], ...] = ()) -> _Bound:
    if (methods := owner.__dict__.get("_methods")) is None:
        methods = vars(owner)["_methods"] = _Methods()
    bound: _Bound | None = methods.get(kernel)
    if bound is None or (bound.entry and not bound.is_fresh(owner)):
        bound = methods[kernel] = _Bound(kernel, owner, callers)
    return bound


def caller(kernel: Kernel) -> Callable[..., Any]:
    """A function that runs the method compiled if it can, and else interprets its source."""

    @functools.wraps(kernel.function)
    def call(owner: Any, *args: Any) -> Any:
        bound = _bound(kernel, owner)
        if not bound.entry:
            return kernel.function(owner, *args)
        return bound.entry(*bound.code.convert(args)) if args else bound.entry()

    return call
