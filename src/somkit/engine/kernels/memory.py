"""Moving vectors between memory and registers. Offsets count items from the start, whatever the shape."""

from collections.abc import Callable

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext

from .vector import (
    INT32,
    LANES,
    NumbaType,
    Typed,
    Vector,
    VectorType,
    broadcast,
    call_intrinsic,
    intrinsic,
    shuffle,
)


def _pointer(context: BaseContext, builder: IRBuilder, kind: NumbaType, array: Value, offset: Value) -> Value:
    start = (
        array if isinstance(kind, types.CPointer) else context.make_array(kind)(context, builder, array).data
    )
    return builder.gep(start, [offset])


@intrinsic
def address(_: object, array: NumbaType, offset: NumbaType) -> Typed:
    """A bare pointer, which passes to a function in one register where an array takes seven or more."""
    signature = types.CPointer(array.dtype)(array, types.intp)
    return signature, lambda context, builder, _, values: _pointer(context, builder, array, *values)


@intrinsic
def prefetch(_: object, array: NumbaType, offset: NumbaType) -> Typed:
    """A hint to fetch a cache line. It is harmless past the array's end."""

    def emit(context: BaseContext, builder: IRBuilder, _: object, values: list[Value]) -> None:
        line = builder.bitcast(_pointer(context, builder, array, *values), cgutils.voidptr_t)
        prototype = ir.FunctionType(ir.VoidType(), [line.type, INT32, INT32, INT32])
        function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        builder.call(function, [line, INT32(0), INT32(3), INT32(1)])

    return types.void(array, types.intp), emit


@intrinsic
def per_line(_: object, array: NumbaType) -> Typed:
    """How many items fill a cache line, as a constant."""
    count = 512 // array.dtype.bitwidth
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


def _read(
    context: BaseContext, builder: IRBuilder, kind: NumbaType, array: Value, offset: Value, read_as: ir.Type
) -> Value:
    pointer = _pointer(context, builder, kind, array, offset)
    return builder.load(builder.bitcast(pointer, read_as.as_pointer()), align=1)


def _reader(result_for: Callable[[NumbaType], NumbaType]) -> Callable[..., Vector]:
    def typed(_: object, array: NumbaType, offset: NumbaType) -> Typed:
        result = result_for(array.dtype)

        def emit(context: BaseContext, builder: IRBuilder, _: object, values: list[Value]) -> Value:
            return _read(context, builder, array, values[0], values[1], context.get_value_type(result))

        return result(array, types.intp), emit

    return intrinsic(typed)


load = _reader(VectorType)
load_item = _reader(lambda dtype: dtype)


def _from_each(item_for: Callable[[NumbaType], NumbaType]) -> Callable[..., Vector]:
    def typed(_: object, pointers: NumbaType, offset: NumbaType) -> Typed:
        result = types.UniTuple(item_for(pointers.dtype.dtype), pointers.count)

        def emit(context: BaseContext, builder: IRBuilder, _: object, values: list[Value]) -> Value:
            item, starts = context.get_value_type(result.dtype), cgutils.unpack_tuple(builder, values[0])
            items = [_read(context, builder, pointers.dtype, start, values[1], item) for start in starts]
            return context.make_tuple(builder, result, items)

        return result(pointers, types.intp), emit

    return intrinsic(typed)


# The item, or the vector, at an offset from each of a tuple of pointers.
load_each, load_vectors = _from_each(lambda dtype: dtype), _from_each(VectorType)


@intrinsic
def load_like(_: object, like: NumbaType, array: NumbaType, offset: NumbaType) -> Typed:
    """As many items as the vector `like` has, widened to its precision."""

    def emit(context: BaseContext, builder: IRBuilder, _: object, values: list[Value]) -> Value:
        items = context.get_value_type(VectorType(array.dtype, like.count))
        return builder.fpext(_read(context, builder, array, values[1], values[2], items), values[0].type)

    return like(like, array, types.intp), emit


@intrinsic
def store(_: object, array: NumbaType, offset: NumbaType, value: NumbaType) -> Typed:
    """Write a vector, or a tuple of vectors one after another."""

    def emit(context: BaseContext, builder: IRBuilder, _: object, values: list[Value]) -> None:
        pointer = _pointer(context, builder, array, values[0], values[1])
        written = values[2]
        if isinstance(value, VectorType) and isinstance(value.dtype, types.Float):
            # Else LLVM turns "the smaller of old and new" into a masked store, which AMD runs very slowly.
            written = call_intrinsic("arithmetic.fence", builder, written)
        builder.store(written, builder.bitcast(pointer, written.type.as_pointer()), align=1)

    return types.void(array, types.intp, value), emit


@intrinsic
def load_columns(
    _: object, rows: NumbaType, starts: NumbaType, first: NumbaType, origin: NumbaType, scale: NumbaType
) -> Typed:
    """Four columns of the rows at the offsets `starts`: ``(x - origin) * scale``, rounded to float32."""
    result = types.UniTuple(VectorType(types.float32), 4)

    def emit(context: BaseContext, builder: IRBuilder, _: object, values: list[Value]) -> Value:
        item, column = context.get_value_type(rows.dtype), values[2]
        quads = _gather(context, builder, rows, starts, values, ir.VectorType(item, 4))
        shift = _read(context, builder, origin, values[3], column, quads[0].type)
        factor = _read(context, builder, scale, values[4], column, quads[0].type)
        if rows.dtype == types.float64:  # narrowed first, so that there is half as much to transpose
            columns = _transpose(builder, [_framed(builder, quad, shift, factor) for quad in quads])
        else:
            columns = [
                _framed(builder, cells, *(shuffle(builder, q, q, [place] * LANES) for q in (shift, factor)))
                for place, cells in enumerate(_transpose(builder, quads))
            ]
        return context.make_tuple(builder, result, columns)

    return result(rows, starts, types.intp, origin, scale), emit


@intrinsic
def load_column(
    _: object, rows: NumbaType, starts: NumbaType, column: NumbaType, origin: NumbaType, scale: NumbaType
) -> Typed:
    """The same for one column, whose `origin` and `scale` are numbers."""

    def emit(context: BaseContext, builder: IRBuilder, _: object, values: list[Value]) -> Value:
        item = context.get_value_type(rows.dtype)
        cells = ir.VectorType(item, LANES)(None)
        for lane, cell in enumerate(_gather(context, builder, rows, starts, values, item)):
            cells = builder.insert_element(cells, cell, INT32(lane))
        return _framed(builder, cells, broadcast(builder, values[3]), broadcast(builder, values[4]))

    return VectorType(types.float32)(rows, starts, types.intp, origin, scale), emit


def _gather(
    context: BaseContext,
    builder: IRBuilder,
    rows: NumbaType,
    starts: NumbaType,
    values: list[Value],
    read_as: ir.Type,
) -> list[Value]:
    index = values[2].type
    offsets = [_read(context, builder, starts, values[1], index(lane), index) for lane in range(LANES)]
    first = _pointer(context, builder, rows, values[0], values[2])
    return [_read(context, builder, types.CPointer(rows.dtype), first, at, read_as) for at in offsets]


def _framed(builder: IRBuilder, cells: Value, origin: Value, scale: Value) -> Value:
    scaled = builder.fmul(builder.fsub(cells, origin), scale)
    return builder.fptrunc(scaled, ir.VectorType(ir.FloatType(), cells.type.count))


def _transpose(builder: IRBuilder, quads: list[Value]) -> list[Value]:
    """Turn LANES rows of 4 into 4 rows of LANES, with shuffles that stay inside 128 bits, the cheap kind."""

    def joined(parts: list[Value]) -> Value:
        if len(parts) == 1:
            return parts[0]
        half = len(parts) // 2
        return shuffle(builder, joined(parts[:half]), joined(parts[half:]), list(range(8 * half)))

    def mix(first: Value, second: Value, *picks: int) -> Value:
        lanes = [at + pick % 4 + pick // 4 * LANES for at in range(0, LANES, 4) for pick in picks]
        return shuffle(builder, first, second, lanes)

    a, b, c, d = (joined(quads[row::4]) for row in range(4))
    pairs = [(mix(a, b, *picks), mix(c, d, *picks)) for picks in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mix(*pair, *picks) for pair in pairs for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]
