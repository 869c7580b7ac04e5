"""Packing an object's attributes into the words of a view, and compiling a method for one."""

import functools
import re
import typing
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types

from abm.core.compiled.kernels import Kernel
from abm.core.compiled.lowering import Cell, Method, View, formulas
from abm.core.errors import RunError


class Field(NamedTuple):
    """A value's numba type, its words, and the objects that must outlive them."""

    type: Any
    words: list[int]
    kept: Any = None


def data(value: Any) -> Field | None:
    """A number, an array of numbers, or a tuple of such values."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        address = value.__array_interface__["data"][0]
        kind = _array_type(value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable)
        return Field(kind, [address, id(value), *value.shape, *value.strides], value)
    if isinstance(value, int | float | np.number | np.bool_):
        number = np.asarray(value)
        if number.dtype.kind in "biuf":
            word = int.from_bytes(number.tobytes(), "little", signed=True)
            return Field(numba.from_dtype(number.dtype), [word])
    if isinstance(value, tuple) and value and all(items := [data(item) for item in value]):
        fields = typing.cast(list[Field], items)
        kind = types.BaseTuple.from_types([each.type for each in fields], type(value))
        return Field(kind, [word for each in fields for word in each.words], fields)
    return None


@functools.cache
def _array_type(dtype: Any, dimensions: int, packed: bool, writeable: bool) -> Any:
    return types.Array(numba.from_dtype(dtype), dimensions, "C" if packed else "A", not writeable)


def variable(cell: Any) -> Field:
    """The number in an array of no dimensions, which kernels may assign."""
    return Field(Cell(numba.from_dtype(cell.dtype)), [cell.ctypes.data], cell)


def _block(words: list[int]) -> tuple[Any, int]:
    block = np.array([0, *words], np.int64)
    block[0] = address = block.__array_interface__["data"][0]
    return block, address


def view(fields: dict[str, Field]) -> Field:
    """An object with these attributes."""
    layout, words = [], list[int]()
    for name, field in fields.items():
        layout.append((name, (1 + len(words), field.type)))
        words += field.words
    block, address = _block(words)
    return Field(_view_type(tuple(layout), len(block)), [address], (block, fields))


@functools.cache
def _view_type(layout: tuple[tuple[str, tuple[int, Any]], ...], size: int) -> View:
    return View(dict(layout), size)


def group(members: Sequence[dict[str, Field]]) -> Field | None:
    """Objects to loop over, with the attributes that they all have, and of one type."""
    if not members:
        return None
    shared = [
        name
        for name, field in members[0].items()
        if all(name in each and each[name].type == field.type for each in members)
    ]
    views = [view({name: each[name] for name in shared}) for each in members]
    addresses = typing.cast(Field, data(np.array([each.words[0] for each in views], np.int64)))
    return Field(types.Array(views[0].type, 1, "C"), addresses.words, (addresses, views))


def inlined(formula: Kernel, own: Field) -> Field:
    """A formula, with the view that it has of its object."""
    formulas[formula.identity] = formula
    return own._replace(type=Method(None, formula.identity, own.type))


class Code(NamedTuple):
    """A compiled method. Python calls `entry`, with arguments that `convert` has checked."""

    entry: Callable[..., Any]
    convert: Callable[[tuple[Any, ...]], Sequence[Any]]
    address: int
    type: Method


def linked(code: Code, own: Field) -> Field:
    """A kernel, with the view that it has of its object."""
    block, address = _block([code.address, *own.words])
    return Field(code.type, [address], (block, own))


def _parse(hint: Any) -> tuple[Any, Callable[[Any], Any] | None]:
    """An annotation's numba type, and what turns a Python value into one of that type."""
    if hint is None or hint in (int, float, bool, np.uint64):
        return (numba.from_dtype(np.dtype(hint)) if hint else types.none), None
    if isinstance(hint, type) and issubclass(hint, tuple):
        hints = typing.get_type_hints(hint, include_extras=True).values()
        kinds, converters = zip(*map(_parse, hints), strict=True)
        return types.BaseTuple.from_types(kinds, hint), lambda value: tuple(
            convert(item) if convert else item
            for convert, item in zip(converters, value, strict=True)
        )
    dtype, dimensions = hint.__metadata__

    def convert(value: Any) -> Any:
        array = np.asarray(value).astype(dtype, "C", "same_kind", copy=False)
        if array.ndim != dimensions:
            raise TypeError(f"expected an array with {dimensions} dimensions, not {array.ndim}")
        return array

    return _array_type(np.dtype(dtype), dimensions, True, True), convert


def _explain(message: str) -> str:
    """The cause and its place, out of the pages that numba prints."""
    lines = re.sub(r"\x1b\[\d+m", "", message).splitlines()
    cause = next(line for line in lines if line and not line.startswith("Failed in nopython"))
    place = next((line.rstrip(":") for line in lines if line.startswith('File "')), "a kernel")
    fix = "use numbers, arrays and math, and put @formula on your own functions that it calls"
    return f"numba cannot compile {place.removeprefix('File ')}: {cause.rstrip('.:')}; {fix}"


@functools.cache
def compile_method(kernel: Kernel, own: View, hints: tuple[Any, ...]) -> Code:
    """Compile a method for a view, or load it from the cache."""
    (result, *kinds), (_, *converters) = zip(*map(_parse, hints), strict=True)
    signature = result(own, *kinds)
    dispatcher = kernel.new_dispatcher(str(signature), kernel.is_ours and own.is_ours)
    try:
        entry = dispatcher.compile(signature)
    except numba.TypingError as error:
        raise RunError(_explain(str(error))) from error
    compiled = dispatcher.overloads[signature.args]
    address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)

    def convert(args: tuple[Any, ...]) -> Sequence[Any]:
        return [c(arg) if c else arg for c, arg in zip(converters, args, strict=True)]

    _dispatchers.append(dispatcher)
    return Code(entry, convert if any(converters) else tuple, address, Method(result(*kinds)))


_dispatchers: list[Any] = []  # numba frees the code with its dispatcher
