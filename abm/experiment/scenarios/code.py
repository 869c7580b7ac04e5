"""The code that a setup rests on, besides ours: the user's own, and libraries."""

import dis
import inspect
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from random import Random
from types import CodeType, FunctionType, ModuleType
from typing import Any

from numpy.random import Generator, RandomState

from abm.core.parts import Part
from abm.core.projects import Project, is_users, project_of


def outside_code(part: Part) -> tuple[Any, ...]:
    """The classes, functions and modules in a part that are not ours."""
    found = {}
    for item in part.walk():
        code = item if isinstance(item, type | FunctionType | ModuleType) else type(item)
        named = code is item or isinstance(item, Part) or is_users(code.__module__)
        if named and not module_of(code).startswith("abm."):
            found[id(code)] = code
    return tuple(found.values())


def runs_users_code(part: Part) -> bool:
    """Whether a part names a class or a function from outside, which may do anything."""
    return any(not isinstance(code, ModuleType) for code in outside_code(part))


def activate(part: Part) -> None:
    """Have imports find the modules of a part's own project, should another have their names."""
    for code in outside_code(part):
        if not isinstance(code, ModuleType) and (project := project_of(code)):
            project.activate()


def module_of(code: Any) -> str:
    """The name of a module, or of the one that defines a class or a function."""
    return str(code.__name__ if isinstance(code, ModuleType) else code.__module__)


@dataclass
class Reach:
    """All that a class or a function may use.

    `modules` are the names of those that it starts from, as `project` finds them. Code with no
    module of its own, as in a script or a notebook, is `inline`: its text, and its constants. Those
    that are lists, tables or other objects are its `data`, but for random generators, whose state
    is no setting.
    """

    project: Project
    modules: set[str] = field(default_factory=set)
    late: set[str] = field(default_factory=set)  # those that inline code imports as it runs
    inline: list[str] = field(default_factory=list)
    data: list[Any] = field(default_factory=list)

    @classmethod
    def of(cls, code: Any) -> "Reach":
        """Follow a class or a function to the modules and the inline code that it refers to."""
        project = None if isinstance(code, ModuleType) else project_of(code)
        reach = cls(project or Project())
        reach._follow([code], set())
        return reach

    def _follow(self, items: Iterable[Any], seen: set[int]) -> None:
        for item in items:
            if isinstance(item, property | staticmethod | classmethod):
                item = item.fget if isinstance(item, property) else item.__func__
            item = inspect.getattr_static(item, "__wrapped__", item)
            if isinstance(item, int | float | str | None):
                self.inline.append(repr(item))
            elif isinstance(item, tuple):
                self._follow(item, seen)
            elif id(item) not in seen:
                seen.add(id(item))
                if not isinstance(item, type | FunctionType | ModuleType):
                    if not isinstance(item, Generator | RandomState | Random):
                        self.data.append(item)
                    self._follow(_code_in(item), seen)
                elif not isinstance(item, ModuleType) and _is_inline(item):
                    self._follow(self._members(item), seen)
                else:
                    self.modules.add(module_of(item))

    def _members(self, item: type | FunctionType) -> list[Any]:
        if isinstance(item, type):
            own = [v for k, v in vars(item).items() if not k.startswith("__") or callable(v)]
            return [*item.__bases__, *own]
        steps = list(_instructions(item.__code__))
        self.inline += _source(item) or [f"{s.opname} {s.argrepr}" for s in steps if _is_stable(s)]
        self.late |= {step.argval for step in steps if step.opname == "IMPORT_NAME"}
        self.modules |= self.late
        used = _globals_read(item, steps)
        return [item.__defaults__, *inspect.getclosurevars(item).nonlocals.values(), *used]


def _source(function: FunctionType) -> list[str]:
    """A function's text, if it has any. For `exec`'s, Python 3.13 may give that of `python -c`."""
    try:
        return [] if function.__code__.co_filename == "<string>" else [inspect.getsource(function)]
    except OSError:  # typed at Python's prompt
        return []


def _globals_read(function: FunctionType, steps: list[dis.Instruction]) -> Iterator[Any]:
    """The globals that a function uses, but for a list where it only adds to it."""
    for step, following in pairwise(steps):
        if step.opname == "LOAD_GLOBAL":
            value = function.__globals__.get(step.argval)
            method = following.opname in ("LOAD_ATTR", "LOAD_METHOD") and following.argval
            if not (type(value) is list and method in ("append", "extend")):
                yield value


def _code_in(item: Any) -> Iterator[Any]:
    """The functions that an object lists or wraps, and its class if that is the user's."""
    if isinstance(item, partial | cached_property):
        return iter([item.func])
    inner = item.values() if isinstance(item, dict) else item if isinstance(item, list) else []
    return filter(callable, [*inner, is_users(type(item).__module__) and type(item)])


def _is_inline(code: Any) -> bool:
    if not is_users(code.__module__):
        return False
    has_spec = getattr(sys.modules.get(code.__module__), "__spec__", None) or project_of(code)
    return code.__module__ == "__main__" or "<locals>" in code.__qualname__ or not has_spec


def _is_stable(step: dis.Instruction) -> bool:
    """Code and sets print otherwise in each process."""
    return not isinstance(step.argval, CodeType | frozenset)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
