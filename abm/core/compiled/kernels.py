"""The decorators, and the names under which numba caches what they compile."""

import contextlib
import functools
import hashlib
import os
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = f"{Path(__file__).parents[2]}{os.sep}"
_COMPILER = ("instructions.py", "lowering.py", "views.py")
listeners: list[Callable[[], None]] = []


@contextlib.contextmanager
def on_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` whenever a kernel is compiled in this block, rather than found in the cache."""
    listeners.append(notify)
    try:
        yield
    finally:
        listeners.remove(notify)


def digest(*texts: object) -> str:
    """A short name for these texts."""
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:12]


@functools.cache
def _file_digest(path: str) -> str:
    return digest(Path(path).read_bytes())


class Kernel:
    """A function that is compiled at its first call."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        self.function, self.inline = cast(FunctionType, function), inline
        self.is_method = function.__code__.co_varnames[:1] == ("self",)
        functools.update_wrapper(self, function)

    @functools.cached_property
    def uses(self) -> list[Any]:
        """The globals and enclosed values that the code names. numba compiles them in."""
        known = self.function.__globals__
        named = [known[name] for name in self.function.__code__.co_names if name in known]
        return [*named, *(cell.cell_contents for cell in self.function.__closure__ or ())]

    @functools.cached_property
    def family(self) -> list["Kernel"]:
        """This kernel, and every other that it calls by a global name, however indirectly."""
        found = [self]
        for member in found:
            found += [k for k in member.uses if isinstance(k, Kernel) and k not in found]
        return found

    @functools.cached_property
    def is_ours(self) -> bool:
        """Whether the code is all ours. A user's may have no file, and is never cached."""
        return all(k.function.__code__.co_filename.startswith(_PACKAGE) for k in self.family)

    @functools.cached_property
    def identity(self) -> str:
        """A name that changes with the code. numba itself notices edits to one file only."""
        if not self.is_ours:
            return uuid.uuid4().hex
        files = [each.function.__code__.co_filename for each in self.family]
        files += [str(Path(__file__).with_name(name)) for name in _COMPILER]
        values = [value for each in self.family for value in each.uses]
        return digest(
            [each.function.__qualname__ for each in self.family],
            [_file_digest(file) for file in files],
            [value for value in values if isinstance(value, int | float | tuple)],
        )

    @functools.cached_property
    def dispatcher(self) -> Any:
        """numba's own wrapper of the function."""
        return self.new_dispatcher("", self.is_ours and not self.is_method)

    def new_dispatcher(self, variant: str, cache: bool) -> Any:
        """A dispatcher with cache files of its own, which are named after the function."""
        from abm.core.compiled.lowering import numba

        old = self.function
        copy = FunctionType(old.__code__, old.__globals__, None, old.__defaults__, old.__closure__)
        copy.__qualname__ = f"{old.__name__}_{digest(self.identity, variant)}"
        options = {"forceinline": self.inline, "no_cfunc_wrapper": True}
        dispatcher = numba.njit(error_model="numpy", **options)(copy)
        if cache:
            with contextlib.suppress(RuntimeError):  # no folder can be written to
                dispatcher.enable_caching()
        return dispatcher

    def __call__(self, *args: Any) -> Any:
        if not self.is_method:
            return self.dispatcher(*args)
        return (self.function if self.inline else self.as_method)(*args)

    def __get__(self, owner: Any, cls: type | None = None) -> Any:
        if owner is None or not self.is_method:
            return self
        return MethodType(self.function if self.inline else self.as_method, owner)

    def __reduce__(self) -> Any:
        if self.is_ours:
            return self.function.__qualname__
        return Kernel, (self.function, self.inline)

    @functools.cached_property
    def as_method(self) -> Callable[..., Any]:
        """The function that Python calls with an object and the method's arguments."""
        from abm.core.compiled.methods import caller

        return caller(self)


def kernel(function: Function) -> Function:
    """Compile a loop over replications. Arguments are passed by position."""
    return cast(Function, Kernel(function, inline=False))


def formula(function: Function) -> Function:
    """Compile a scalar function that is inlined into kernels, so that their loops vectorise."""
    return cast(Function, Kernel(function, inline=True))
