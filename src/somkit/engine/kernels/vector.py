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

INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int = LANES) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"{dtype}x{count}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        item = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(item, vector.count))


def shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(picks))(picks))


def broadcast(builder: Any, scalar: Any, count: int = LANES) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, INT32(0))
    return shuffle(builder, single, single, [0] * count)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, like: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    return broadcast(builder, context.cast(builder, value, kind, like.dtype), like.count)


def call_intrinsic(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    prototype = ir.FunctionType(kind, [kind] * len(vectors))
    suffix = (
        f"v{kind.count}{kind.element.intrinsic_name}"
        if isinstance(kind, ir.VectorType)
        else kind.intrinsic_name
    )
    full_name = f"llvm.{name}.{suffix}"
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
                operands.append(_as_vector(context, builder, operand, item, vector))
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
absolute = intrinsic(lambda _, a: _lanewise(lambda builder, x: call_intrinsic(builder, "fabs", x), a))
sqrt = intrinsic(lambda _, a: _lanewise(lambda builder, x: call_intrinsic(builder, "sqrt", x), a))
# a * b + c
fma = intrinsic(
    lambda _, a, b, c: _lanewise(lambda builder, *x: call_intrinsic(builder, "fmuladd", *x), a, b, c)
)
# `then` in the lanes where a <= b, and `otherwise` in the rest, those with a NaN among them.
if_at_most = intrinsic(lambda _, a, b, then, otherwise: _lanewise(_select, a, b, then, otherwise))


def _scalar(name: str) -> Any:
    return intrinsic(
        lambda _, a, b: (b(b, b), lambda _, builder, __, values: call_intrinsic(builder, name, *values))
    )


# The smaller and the larger of two scalars, ignoring a NaN, in a form that loops vectorise well.
fmin, fmax = _scalar("minnum"), _scalar("maxnum")


@intrinsic
def splat(_: Any, like: Any, scalar: Any) -> Any:
    """The scalar in every lane, in the precision of the array or vector `like`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[1], scalar, Vector(like.dtype))

    return Vector(like.dtype)(like, scalar), emit


def _short(count: int) -> Any:
    vector = Vector(types.float64, count)
    return intrinsic(
        lambda _, x: (vector(x), lambda c, builder, _, xs: _as_vector(c, builder, xs[0], x, vector))
    )


# A scalar in a short vector of float64, for work along a row.
eightfold, fourfold, twofold, onefold = map(_short, (8, 4, 2, 1))


@intrinsic
def lanes_at_most(_: Any, a: Any, b: Any) -> Any:
    """An integer with one bit set for each lane where a <= b."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        flags = builder.fcmp_ordered("<=", values[0], _as_vector(context, builder, values[1], b, a))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(a, b), emit


@intrinsic
def stay_apart(_: Any) -> Any:
    """Keep LLVM from inlining the calling function, whose loop needs every register for itself."""
    return types.void(), lambda _, builder, *__: builder.function.attributes.add("noinline")


@intrinsic
def lowest_lane(_: Any, bits: Any) -> Any:
    return bits(bits), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@intrinsic
def least(_: Any, vector: Any) -> Any:
    """The smallest value in any lane."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        rest = values[0]
        while (half := rest.type.count // 2) > 0:
            halves = (shuffle(builder, rest, rest, list(range(at, at + half))) for at in (0, half))
            rest = _smaller(builder, *halves)
        return builder.extract_element(rest, INT32(0))

    return vector.dtype(vector), emit
