"""How kernels run the functions of `abm.core.arrays` that numba has no instructions for."""

# mypy: allow-untyped-decorators

import math
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from abm.core.arrays import LANES, prefetch, scratch, two_highest

_WORD = ir.IntType(64)
_TWO_AND_PLACE = types.Tuple([types.float64, types.float64, types.int64])

extending.type_callable(prefetch)(lambda _: lambda array, index: types.none)
extending.type_callable(two_highest)(lambda _: lambda array, start, count: _TWO_AND_PLACE)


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


def _call(builder: Any, name: str, result: Any, *operands: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in operands])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, operands, **flags)


def _entry(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), kind.as_pointer())


@extending.lower_builtin(prefetch, types.Array, types.uint64)
def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    entry = _entry(context, builder, signature, args, cgutils.int8_t)
    purpose = map(cgutils.int32_t, (0, 3, 1))  # to be read, into every level of the cache, as data
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), entry, *purpose)
    return context.get_dummy_value()


@extending.lower_builtin(two_highest, types.Array, types.uint64, types.int64)
def _two_highest(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    floats, flags = (ir.VectorType(each, LANES) for each in (ir.DoubleType(), cgutils.bool_t))
    mask, one = ir.IntType(LANES), _WORD(1)

    def highest(values: Any, marks: Any) -> tuple[Any, Any]:
        kept = builder.bitcast(builder.trunc(marks, mask), flags)
        values = builder.select(kept, values, floats([-math.inf] * LANES))
        name = f"llvm.vector.reduce.fmax.v{LANES}f64"
        return values, _call(builder, name, floats.element, values, fastmath=["nnan"])

    row = builder.load(_entry(context, builder, signature, args, floats), align=8)
    row, top = highest(row, builder.sub(builder.shl(one, args[2]), one))
    tops = builder.insert_element(floats(None), top, one)
    tops = builder.shuffle_vector(tops, tops, ir.VectorType(cgutils.int32_t, LANES)(1))
    marks = builder.bitcast(builder.fcmp_ordered("==", row, tops), mask)
    place = builder.zext(builder.cttz(marks, cgutils.false_bit), _WORD)
    _, second = highest(row, builder.not_(builder.shl(one, place)))
    return context.make_tuple(builder, _TWO_AND_PLACE, [top, second, place])
