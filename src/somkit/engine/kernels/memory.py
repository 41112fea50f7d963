"""Moving vectors between memory and registers. Offsets count items from the start, whatever the shape."""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .vector import INT32, LANES, PANEL, Vector, call_intrinsic, intrinsic, shuffle


def _pointer(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    start = (
        array if isinstance(kind, types.CPointer) else context.make_array(kind)(context, builder, array).data
    )
    return builder.gep(start, [offset])


@intrinsic
def address(_: Any, array: Any, offset: Any) -> Any:
    """A bare pointer, which passes to a function in one register where an array takes seven or more."""
    signature = types.CPointer(array.dtype)(array, types.intp)
    return signature, lambda context, builder, _, values: _pointer(context, builder, array, *values)


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """A hint to fetch a cache line. It is harmless past the array's end."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        line = builder.bitcast(_pointer(context, builder, array, *values), cgutils.voidptr_t)
        prototype = ir.FunctionType(ir.VoidType(), [line.type, INT32, INT32, INT32])
        function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        builder.call(function, [line, INT32(0), INT32(3), INT32(1)])

    return types.void(array, types.intp), emit


def _read(context: Any, builder: Any, kind: Any, array: Any, offset: Any, read_as: Any) -> Any:
    pointer = _pointer(context, builder, kind, array, offset)
    return builder.load(builder.bitcast(pointer, read_as.as_pointer()), align=1)


def _reader(result_for: Callable[[Any], Any]) -> Any:
    def typed(_: Any, array: Any, offset: Any) -> Any:
        result = result_for(array.dtype)

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return _read(context, builder, array, values[0], values[1], context.get_value_type(result))

        return result(array, types.intp), emit

    return intrinsic(typed)


load = _reader(Vector)
load_item = _reader(lambda dtype: dtype)
load_panel = _reader(lambda dtype: types.UniTuple(dtype, PANEL))
load_vectors = _reader(lambda dtype: types.UniTuple(Vector(dtype), PANEL))


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write a vector, or a tuple of vectors one after another."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointer = _pointer(context, builder, array, values[0], values[1])
        written = values[2]
        if isinstance(value, Vector):
            # Else LLVM turns "the smaller of old and new" into a masked store, which AMD runs very slowly.
            written = call_intrinsic(builder, "arithmetic.fence", written)
        builder.store(written, builder.bitcast(pointer, written.type.as_pointer()), align=1)

    return types.void(array, types.intp, value), emit


def _columns(few: bool, rows: Any, starts: Any, origin: Any, scale: Any) -> Any:
    result = types.UniTuple(Vector(types.float32), 4)
    doubles, floats = ir.VectorType(ir.DoubleType(), 4), ir.VectorType(ir.FloatType(), 4)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        number = values[2]
        first = number.type(0) if few else number
        read: Any = partial(_read_first, number) if few else _read
        shift = read(context, builder, origin, values[3], first, doubles)
        factor = read(context, builder, scale, values[4], first, doubles)
        quads = []
        for lane in range(LANES):
            start = _read(context, builder, starts, values[1], first.type(lane), first.type)
            cells = doubles if rows.dtype == types.float64 else floats
            quad = read(context, builder, rows, values[0], builder.add(start, first), cells)
            quad = builder.fmul(builder.fsub(builder.fpext(quad, doubles), shift), factor)
            quads.append(builder.fptrunc(quad, floats))
        return context.make_tuple(builder, result, _transpose(builder, quads))

    return result(rows, starts, types.intp, origin, scale), emit


@intrinsic
def load_columns(_: Any, rows: Any, starts: Any, first: Any, origin: Any, scale: Any) -> Any:
    """Four columns of the rows at the offsets `starts`: ``(x - origin) * scale``, rounded to float32."""
    return _columns(False, rows, starts, origin, scale)


@intrinsic
def load_few_columns(_: Any, rows: Any, starts: Any, count: Any, origin: Any, scale: Any) -> Any:
    """The same for rows of fewer than four columns, reading nothing past their end."""
    return _columns(True, rows, starts, origin, scale)


def _read_first(count: Any, context: Any, builder: Any, kind: Any, array: Any, offset: Any, quad: Any) -> Any:
    wanted = builder.trunc(builder.sub(builder.shl(count.type(1), count), count.type(1)), ir.IntType(4))
    pointer = builder.bitcast(_pointer(context, builder, kind, array, offset), quad.as_pointer())
    operands = [pointer, INT32(1), builder.bitcast(wanted, ir.VectorType(ir.IntType(1), 4)), quad(None)]
    prototype = ir.FunctionType(quad, [operand.type for operand in operands])
    name = f"llvm.masked.load.v4{quad.element.intrinsic_name}.p0"
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), operands)


def _transpose(builder: Any, quads: list[Any]) -> list[Any]:
    """Turn LANES rows of 4 into 4 rows of LANES, with shuffles that stay inside 128 bits, the cheap kind."""

    def joined(parts: list[Any]) -> Any:
        if len(parts) == 1:
            return parts[0]
        half = len(parts) // 2
        return shuffle(builder, joined(parts[:half]), joined(parts[half:]), list(range(8 * half)))

    def mix(first: Any, second: Any, *picks: int) -> Any:
        lanes = [at + pick % 4 + pick // 4 * LANES for at in range(0, LANES, 4) for pick in picks]
        return shuffle(builder, first, second, lanes)

    a, b, c, d = (joined(quads[row::4]) for row in range(4))
    pairs = [(mix(a, b, *picks), mix(c, d, *picks)) for picks in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mix(*pair, *picks) for pair in pairs for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]
