"""Explicit SIMD vectors for Numba.

A `Vector` is as wide as two or four registers, which LLVM splits it into. The arithmetic functions
take vectors, scalars (the same in every lane) and tuples of either (taken item by item).
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, extending, types
from numba.core import cgutils
from numba.extending import models, register_model

# Its own annotations do not drop the typing context from the signature that kernels call.
intrinsic: Any = extending.intrinsic


def _lane_count(features: str) -> int:
    """As many lanes as let six vectors of sums, one of inputs and a weight stay in registers."""
    if "+avx512f" in features:
        return 32
    return 16 if "+avx" in features or binding.get_process_triple().startswith(("aarch64", "arm64")) else 8


def _target_features() -> str:
    chosen = config.CPU_FEATURES  # type: ignore[attr-defined]
    return binding.get_host_cpu_features().flatten() if chosen is None else chosen


LANES = _lane_count(_target_features())
ALL_LANES = (1 << LANES) - 1
PANEL = 6

_INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"{dtype}x{LANES}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), LANES))


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(picks))(picks))


def _splat(builder: Any, scalar: Any) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, _INT32(0))
    return _shuffle(builder, single, single, [0] * LANES)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, dtype: Any) -> Any:
    return value if isinstance(kind, Vector) else _splat(builder, context.cast(builder, value, kind, dtype))


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    prototype = ir.FunctionType(kind, [kind] * len(vectors))
    full_name = f"llvm.{name}.v{LANES}{kind.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, full_name), vectors)


def _lanewise(operation: Callable[..., Any], *kinds: Any) -> Any:
    """The signature and code generator that apply `operation` to vectors, scalars and tuples of them."""
    items = [kind.dtype if isinstance(kind, types.UniTuple) else kind for kind in kinds]
    vector = next(item for item in items if isinstance(item, Vector))
    count = max(kind.count if isinstance(kind, types.UniTuple) else 0 for kind in kinds)
    result = types.UniTuple(vector, count) if count else vector

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        def apply(place: int) -> Any:
            operands = []
            for value, kind, item in zip(values, kinds, items, strict=True):
                operand = value if kind is item else builder.extract_value(value, place)
                operands.append(_as_vector(context, builder, operand, item, vector.dtype))
            return operation(builder, *operands)

        return context.make_tuple(builder, result, list(map(apply, range(count)))) if count else apply(0)

    return result(*kinds), emit


def _select(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<=", a, b), then, otherwise)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _binary(operation: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: _lanewise(operation, a, b))


add = _binary(ir.IRBuilder.fadd)
subtract = _binary(ir.IRBuilder.fsub)
multiply = _binary(ir.IRBuilder.fmul)
divide = _binary(ir.IRBuilder.fdiv)
minimum = _binary(_smaller)
maximum = _binary(_larger)
absolute = intrinsic(lambda _, a: _lanewise(lambda builder, x: _call(builder, "fabs", x), a))
sqrt = intrinsic(lambda _, a: _lanewise(lambda builder, x: _call(builder, "sqrt", x), a))
# a * b + c
fma = intrinsic(lambda _, a, b, c: _lanewise(lambda builder, *x: _call(builder, "fmuladd", *x), a, b, c))
# `then` in the lanes where a <= b, and `otherwise` in the rest, those with a NaN among them.
if_at_most = intrinsic(lambda _, a, b, then, otherwise: _lanewise(_select, a, b, then, otherwise))


@intrinsic
def splat(_: Any, like: Any, scalar: Any) -> Any:
    """The scalar in every lane, in the precision of the array or vector `like`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[1], scalar, like.dtype)

    return Vector(like.dtype)(like, scalar), emit


@intrinsic
def lanes_at_most(_: Any, a: Any, b: Any) -> Any:
    """An integer with one bit set for each lane where a <= b."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        flags = builder.fcmp_ordered("<=", values[0], _as_vector(context, builder, values[1], b, a.dtype))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(a, b), emit


@intrinsic
def lowest_lane(_: Any, bits: Any) -> Any:
    return bits(bits), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@intrinsic
def least(_: Any, vector: Any) -> Any:
    """The smallest value in any lane."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        rest = values[0]
        while (half := rest.type.count // 2) > 0:
            halves = (_shuffle(builder, rest, rest, list(range(at, at + half))) for at in (0, half))
            rest = _smaller(builder, *halves)
        return builder.extract_element(rest, _INT32(0))

    return vector.dtype(vector), emit


def _pointer(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    """Offsets count items from the start of a contiguous array, whatever its shape."""
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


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
        builder.store(values[2], builder.bitcast(pointer, values[2].type.as_pointer()), align=1)

    return types.void(array, types.intp, value), emit


@intrinsic
def load_columns(_: Any, rows: Any, starts: Any, column: Any, origin: Any, scale: Any) -> Any:
    """Four columns of LANES rows, one row a lane, as float32 ``(x - origin) * scale`` worked in float64.

    `starts` holds the offset of each row in `rows`.
    """
    result = types.UniTuple(Vector(types.float32), 4)
    doubles, floats = ir.VectorType(ir.DoubleType(), 4), ir.VectorType(ir.FloatType(), 4)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = values[2]
        shift = _read(context, builder, origin, values[3], first, doubles)
        factor = _read(context, builder, scale, values[4], first, doubles)
        quads = []
        for lane in range(LANES):
            start = _read(context, builder, starts, values[1], first.type(lane), first.type)
            cells = doubles if rows.dtype == types.float64 else floats
            quad = _read(context, builder, rows, values[0], builder.add(start, first), cells)
            quad = builder.fmul(builder.fsub(builder.fpext(quad, doubles), shift), factor)
            quads.append(builder.fptrunc(quad, floats))
        return context.make_tuple(builder, result, _transpose(builder, quads))

    return result(rows, starts, types.intp, origin, scale), emit


def _transpose(builder: Any, quads: list[Any]) -> list[Any]:
    """Turn LANES rows of 4 into 4 rows of LANES, with shuffles that stay inside 128 bits, the cheap kind."""

    def joined(parts: list[Any]) -> Any:
        if len(parts) == 1:
            return parts[0]
        half = len(parts) // 2
        return _shuffle(builder, joined(parts[:half]), joined(parts[half:]), list(range(8 * half)))

    def mix(first: Any, second: Any, *picks: int) -> Any:
        lanes = [at + pick % 4 + pick // 4 * LANES for at in range(0, LANES, 4) for pick in picks]
        return _shuffle(builder, first, second, lanes)

    a, b, c, d = (joined(quads[row::4]) for row in range(4))
    pairs = [(mix(a, b, *picks), mix(c, d, *picks)) for picks in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mix(*pair, *picks) for pair in pairs for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]
