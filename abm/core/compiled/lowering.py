"""Views of objects as numba types, and how compiled code reads their 64-bit words.

A view borrows its arrays, so compiled code counts no references to them. This module uses numba's
low-level extension interface, which is why the version of numba has an upper bound.
"""

# mypy: allow-untyped-decorators, allow-subclassing-any

from typing import Any

import numba
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, event, imputils
from numba.core.typing import templates

from abm.core.compiled import instructions
from abm.core.compiled.kernels import Kernel, digest, listeners

__all__ = ["instructions", "numba"]

_WORD = ir.IntType(64)
formulas: dict[str, Kernel] = {}  # by identity, since the types are pickled in numba's cache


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
        self.is_ours = not formula or (formulas[formula].is_ours and view.is_ours)
        super().__init__(f"Method({formula}{view}{signature})")

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        if self.formula:
            callee = numba.typeof(formulas[self.formula])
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
        callee = numba.typeof(formulas[method.formula])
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
