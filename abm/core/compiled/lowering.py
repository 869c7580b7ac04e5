"""Views of objects as numba types: how each is laid out in 64-bit words, and how code reads it.

A view borrows its arrays, so compiled code counts no references to them. This module uses numba's
low-level extension interface, which is why the version of numba has an upper bound.
"""

# mypy: allow-untyped-decorators, allow-subclassing-any

import functools
import typing
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, event, imputils
from numba.core.typing import templates

from abm.core.arrays import scratch
from abm.core.compiled.kernels import Kernel, digest, listeners

__all__ = ["numba"]

_WORD = ir.IntType(64)
_formulas: dict[str, Kernel] = {}  # by identity, since the types are pickled in numba's cache


class _Listener(event.Listener):
    def on_start(self, event: object) -> None:
        for notify in listeners:
            notify()

    def on_end(self, event: object) -> None:
        pass


event.register("numba:compile", _Listener())
extending.typeof_impl.register(Kernel)(lambda kernel, _: numba.typeof(kernel.dispatcher))


class View(types.Type):
    """A pointer to words. The first is their own address, and `fields` says where the rest are."""

    def __init__(self, fields: dict[str, tuple[int, Any]], size: int) -> None:
        self.fields, self.size = fields, size
        kinds = [getattr(kind, "dtype", kind) for _, kind in fields.values()]
        self.is_ours = all(getattr(kind, "is_ours", True) for kind in kinds)
        super().__init__(f"View{digest([(name, str(kind)) for name, (_, kind) in fields.items()])}")


class Cell(types.Type):
    """The address of a `Variable`'s number."""

    def __init__(self, number: Any) -> None:
        self.number = number
        super().__init__(f"Cell({number})")


class Method(types.Callable):
    """A formula that is inlined with its `view`, or else a pointer to a kernel and its view."""

    def __init__(self, signature: Any = None, formula: str = "", view: Any = None) -> None:
        self.signature, self.formula, self.view = signature, formula, view
        self.is_ours = not formula or (_formulas[formula].is_ours and view.is_ours)
        super().__init__(f"Method({formula}{view}{signature})")

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        if self.formula:
            callee = numba.typeof(_formulas[self.formula])
            found = callee.get_call_type(context, (self.view, *args), kws)
            return templates.signature(found.return_type, *found.args[1:], recvr=self)
        wanted = self.signature.args
        fits = len(args) == len(wanted) and all(map(context.can_convert, args, wanted))
        return self.signature.replace(recvr=self) if fits and not kws else None

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [self.signature] if self.signature else [], not self.signature

    def get_impl_key(self, signature: Any) -> type:
        return Method


def _constant(builder: Any, words: Any, offset: int, kind: Any = _WORD) -> Any:
    """Load a word, and tell LLVM that no store changes it, so that loops need not load it again."""
    value = builder.load(builder.bitcast(builder.gep(words, [_WORD(offset)]), kind.as_pointer()))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@extending.register_model(View)
@extending.register_model(Method)
class _Pointer(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())

    def from_argument(self, builder: Any, value: Any) -> Any:
        return _open(builder, value, 0, self.fe_type)


def _open(builder: Any, words: Any, offset: int, kind: Any) -> Any:
    """Load a view's address with its size, so that LLVM may read its fields ahead of a branch."""
    pointer = _constant(builder, words, offset, _WORD.as_pointer())
    view = kind if isinstance(kind, View) else kind.view
    for name, size in ("dereferenceable", 8 * (view.size if view else 1)), ("align", 8):
        pointer.set_metadata(name, builder.module.add_metadata([_WORD(size)]))
    return pointer


@extending.unbox(View)
def _unbox_view(kind: View, address: Any, c: Any) -> Any:
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    return extending.NativeValue(pointer)


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = View

    def generic_resolve(self, view: View, name: str) -> Any:
        if name not in view.fields:
            cause = "is not set, or is not a number, an array, a kernel or an object"
            raise numba.TypingError(f"a kernel cannot use the attribute {name}: it {cause}")
        kind = view.fields[name][1]
        return kind.number if isinstance(kind, Cell) else kind


def _cell(context: Any, builder: Any, words: Any, offset: int, kind: Cell) -> Any:
    return _constant(builder, words, offset, context.get_data_type(kind.number).as_pointer())


def _read(context: Any, builder: Any, words: Any, offset: int, kind: Any) -> tuple[Any, int]:
    """The value that starts at a word, and the word after it."""
    if isinstance(kind, View | Method):
        return _open(builder, words, offset, kind), offset + 1
    if isinstance(kind, Cell):
        cell = _cell(context, builder, words, offset, kind)
        return context.unpack_value(builder, kind.number, cell), offset + 1
    if isinstance(kind, types.BaseTuple):
        items = []
        for each in kind.types:
            item, offset = _read(context, builder, words, offset, each)
            items.append(item)
        return context.make_tuple(builder, kind, items), offset
    if isinstance(kind, types.Array):
        array, end = context.make_array(kind)(context, builder), offset + 2 + 2 * kind.ndim
        sizes = [_constant(builder, words, at) for at in range(offset + 2, end)]
        context.populate_array(
            array,
            data=_constant(builder, words, offset, array.data.type),
            parent=_constant(builder, words, offset + 1, array.parent.type),
            shape=sizes[: kind.ndim],
            strides=sizes[kind.ndim :],
            itemsize=context.get_abi_sizeof(context.get_data_type(kind.dtype)),
            meminfo=None,
        )
        return array._getvalue(), end
    model = context.data_model_manager[kind]
    value = _constant(builder, words, offset, model.get_data_type())
    return model.from_data(builder, value), offset + 1


@extending.lower_getattr_generic(View)
def _get(context: Any, builder: Any, view: View, words: Any, name: str) -> Any:
    return _read(context, builder, words, *view.fields[name])[0]


@extending.lower_setattr_generic(View)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    offset, kind = signature.args[0].fields[name]
    if not isinstance(kind, Cell):
        raise numba.TypingError(f"a kernel cannot assign the attribute {name}; make it a Variable")
    value = context.cast(builder, args[1], signature.args[1], kind.number)
    context.pack_value(builder, kind.number, value, _cell(context, builder, args[0], offset, kind))


@extending.lower_builtin(Method, Method, types.VarArg(types.Any))
def _call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (method, *kinds), result = signature.args, signature.return_type
    if method.formula:
        callee = numba.typeof(_formulas[method.formula])
        call = context.get_function(callee, templates.signature(result, method.view, *kinds))
        return call(builder, args)
    kinds = [View({}, 1), *kinds]
    function = context.call_conv.get_function_type(result, kinds)
    view = _constant(builder, args[0], 2, _WORD.as_pointer())
    pointer = _constant(builder, args[0], 1, function.as_pointer())
    status, value = context.call_conv.call_function(
        builder, pointer, result, kinds, [view, *args[1:]]
    )
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return imputils.impl_ret_new_ref(context, builder, result, value)


@extending.type_callable(scratch)
def _type_scratch(context: Any) -> Any:
    def result(size: Any, dtype: Any) -> Any:
        return types.Array(dtype.dtype, 1, "C") if isinstance(size, types.IntegerLiteral) else None

    return result


@extending.lower_builtin(scratch, types.IntegerLiteral, types.NumberClass)
def _on_stack(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, count = signature.return_type, signature.args[0].literal_value
    item, array = context.get_data_type(kind.dtype), context.make_array(kind)(context, builder)
    data, step = cgutils.alloca_once(builder, item, count), context.get_abi_sizeof(item)
    data.align = 64
    layout = {"shape": [_WORD(count)], "strides": [_WORD(step)], "itemsize": step}
    context.populate_array(array, data=data, meminfo=None, **layout)
    return array._getvalue()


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
    _formulas[formula.identity] = formula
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


@functools.cache
def compile_method(kernel: Kernel, own: View, hints: tuple[Any, ...]) -> Code:
    """Compile a method for a view, or load it from the cache."""
    (result, *kinds), (_, *converters) = zip(*map(_parse, hints), strict=True)
    signature = result(own, *kinds)
    dispatcher = kernel.new_dispatcher(str(signature), kernel.is_ours and own.is_ours)
    entry = dispatcher.compile(signature)
    compiled = dispatcher.overloads[signature.args]
    address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)

    def convert(args: tuple[Any, ...]) -> Sequence[Any]:
        return [c(arg) if c else arg for c, arg in zip(converters, args, strict=True)]

    _dispatchers.append(dispatcher)
    return Code(entry, convert if any(converters) else tuple, address, Method(result(*kinds)))


_dispatchers: list[Any] = []  # numba frees the code with its dispatcher
