"""Explicit SIMD vectors for Numba.

A vector is as wide as two or four registers, which LLVM splits it into. The arithmetic functions
take vectors, scalars (the same in every lane) and tuples of either (taken item by item).
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import binding, ir
from llvmlite.ir import IRBuilder, Value
from numba import config, extending, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.extending import models, register_model

# These exist in compiled code alone, so Python has no types for them.
type Vector = Any
type Pointer = Any
type NumbaType = Any
# What an intrinsic returns: its signature, and the function that emits its code.
Typed = tuple[NumbaType, Callable[..., Value]]

# Its own annotations do not drop the typing context from the signature that kernels call.
intrinsic: Callable[[Callable[..., Typed]], Callable[..., Any]] = extending.intrinsic


def _lane_count(features: str) -> int:
    """As many lanes as let six vectors of sums, one of inputs and a weight stay in registers."""
    if "+avx512f" in features:
        return 32
    return 16 if "+avx" in features or binding.get_process_triple().startswith(("aarch64", "arm64")) else 8


def _target_features() -> str:
    chosen = config.CPU_FEATURES  # type: ignore[attr-defined]
    return binding.get_host_cpu_features().flatten() if chosen is None else chosen


_FEATURES = _target_features()
LANES = _lane_count(_FEATURES)
ALL_LANES = (1 << LANES) - 1
PANEL = 6
# Whether one instruction multiplies pairs of int16 and adds each pair, at twice the rate of float32.
HAS_INT16_PRODUCTS = ("+avx512bw" if LANES == 32 else "+avx2") in _FEATURES

INT32 = ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, dtype: NumbaType, count: int = LANES) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"{dtype}x{count}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        item = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(item, vector.count))


def shuffle(builder: IRBuilder, first: Value, second: Value, picks: list[int]) -> Value:
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(picks))(picks))


def broadcast(builder: IRBuilder, scalar: Value, count: int = LANES) -> Value:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, INT32(0))
    return shuffle(builder, single, single, [0] * count)


def _halves(builder: IRBuilder, vector: Value) -> list[Value]:
    half = vector.type.count // 2
    return [shuffle(builder, vector, vector, list(range(at, at + half))) for at in (0, half)]


def _as_vector(
    context: BaseContext, builder: IRBuilder, value: Value, kind: NumbaType, like: VectorType
) -> Value:
    if isinstance(kind, VectorType):
        return value
    return broadcast(builder, context.cast(builder, value, kind, like.dtype), like.count)


def _call(builder: IRBuilder, name: str, result: ir.Type, *arguments: Value) -> Value:
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, f"llvm.{name}"), arguments)


def call_intrinsic(name: str, builder: IRBuilder, *operands: Value) -> Value:
    kind = operands[0].type
    is_vector = isinstance(kind, ir.VectorType)
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if is_vector else kind.intrinsic_name
    return _call(builder, f"{name}.{suffix}", kind, *operands)


def _lanewise(operation: Callable[..., Value], *kinds: NumbaType, dtype: NumbaType = None) -> Typed:
    """Applies `operation` to vectors, scalars and tuples of them. `dtype` is the result's, if it differs."""
    items = [kind.dtype if isinstance(kind, types.UniTuple) else kind for kind in kinds]
    vector = next(item for item in items if isinstance(item, VectorType))
    count = max(kind.count if isinstance(kind, types.UniTuple) else 0 for kind in kinds)
    one = VectorType(dtype or vector.dtype, vector.count)
    result = types.UniTuple(one, count) if count else one

    def emit(context: BaseContext, builder: IRBuilder, _: object, values: list[Value]) -> Value:
        def apply(place: int) -> Value:
            operands = []
            for value, kind, item in zip(values, kinds, items, strict=True):
                operand = value if kind is item else builder.extract_value(value, place)
                operands.append(_as_vector(context, builder, operand, item, vector))
            return operation(builder, *operands)

        return context.make_tuple(builder, result, list(map(apply, range(count)))) if count else apply(0)

    return result(*kinds), emit


def _select(sign: str, builder: IRBuilder, a: Value, b: Value, *choices: Value) -> Value:
    compare = builder.icmp_signed if a.type.element == INT32 else builder.fcmp_ordered
    return builder.select(compare(sign, a, b), *(choices or (a, b)))


def _multiply_add(builder: IRBuilder, a: Value, b: Value, total: Value) -> Value:
    if a.type.element != INT32:
        return call_intrinsic("fmuladd", builder, a, b, total)
    # With VNNI, LLVM fuses the products and the addition.
    name = "x86.avx512.pmaddw.d.512" if LANES == 32 else "x86.avx2.pmadd.wd"
    pairs, sums = ir.VectorType(ir.IntType(16), LANES), []
    for x, y, z in zip(*(_halves(builder, operand) for operand in (a, b, total)), strict=True):
        products = _call(builder, name, z.type, builder.bitcast(x, pairs), builder.bitcast(y, pairs))
        sums.append(builder.add(z, products))
    return shuffle(builder, sums[0], sums[1], list(range(LANES)))


def _pack(builder: IRBuilder, low: Value, high: Value) -> Value:
    return builder.or_(builder.and_(low, low.type(0xFFFF)), builder.shl(high, low.type(16)))


def _to_float(builder: IRBuilder, x: Value) -> Value:
    return builder.sitofp(x, ir.VectorType(ir.FloatType(), LANES)) if x.type.element == INT32 else x


def _to_int(builder: IRBuilder, x: Value) -> Value:
    return builder.fptosi(x, ir.VectorType(INT32, LANES))


def _unary(operation: Callable[..., Value], dtype: NumbaType = None) -> Callable[..., Vector]:
    return intrinsic(lambda _, a: _lanewise(operation, a, dtype=dtype))


def _binary(operation: Callable[..., Value]) -> Callable[..., Vector]:
    return intrinsic(lambda _, a, b: _lanewise(operation, a, b))


add = _binary(IRBuilder.fadd)
subtract = _binary(IRBuilder.fsub)
multiply = _binary(IRBuilder.fmul)
divide = _binary(IRBuilder.fdiv)
# These two give their second argument where either is NaN.
minimum = _binary(partial(_select, "<"))
maximum = _binary(partial(_select, ">"))
absolute = _unary(partial(call_intrinsic, "fabs"))
sqrt = _unary(partial(call_intrinsic, "sqrt"))
rint = _unary(partial(call_intrinsic, "rint"))
to_float, to_int = _unary(_to_float, types.float32), _unary(_to_int, types.int32)
shift_right = _binary(IRBuilder.ashr)
# Two int32 that fit int16, side by side in one lane.
pack = _binary(_pack)
# a * b + c. In lanes of int32, a and b are packed pairs, and both products are added.
fma = intrinsic(lambda _, a, b, c: _lanewise(_multiply_add, a, b, c))
# `then` in the lanes where a <= b, and `otherwise` in the rest, those with a NaN among them.
if_at_most = intrinsic(
    lambda _, a, b, then, otherwise: _lanewise(partial(_select, "<="), a, b, then, otherwise)
)


def _scalar(name: str) -> Callable[[float, float], float]:
    return intrinsic(lambda _, a, b: (b(b, b), lambda _, builder, __, xs: call_intrinsic(name, builder, *xs)))


# The smaller and the larger of two scalars, ignoring a NaN, in a form that loops vectorise well.
fmin, fmax = _scalar("minnum"), _scalar("maxnum")


def _filled(vector: VectorType, *kinds: NumbaType) -> Typed:
    return vector(*kinds), lambda c, builder, _, xs: _as_vector(c, builder, xs[-1], kinds[-1], vector)


def _short(count: int) -> Callable[[float], Vector]:
    return intrinsic(lambda _, scalar: _filled(VectorType(types.float64, count), scalar))


# The scalar in every lane, in the precision of the array, pointer or vector `like`.
splat = intrinsic(lambda _, like, scalar: _filled(VectorType(like.dtype), like, scalar))
# A scalar in a short vector of float64, for work along a row.
eightfold, fourfold, twofold, onefold = map(_short, (8, 4, 2, 1))


def _across(operation: Callable[..., Value]) -> Callable[[Vector], float]:
    """Combines the two halves of a vector until one lane is left."""

    def emit(_: BaseContext, builder: IRBuilder, __: object, values: list[Value]) -> Value:
        rest = values[0]
        while rest.type.count > 1:
            rest = operation(builder, *_halves(builder, rest))
        return builder.extract_element(rest, INT32(0))

    return intrinsic(lambda _, vector: (vector.dtype(vector), emit))


least, greatest = _across(partial(_select, "<")), _across(partial(_select, ">"))
lane_sum = _across(IRBuilder.fadd)


@intrinsic
def lanes_at_most(_: object, a: VectorType, b: NumbaType) -> Typed:
    """An integer with one bit set for each lane where a <= b."""

    def emit(context: BaseContext, builder: IRBuilder, _: object, values: list[Value]) -> Value:
        flags = builder.fcmp_ordered("<=", values[0], _as_vector(context, builder, values[1], b, a))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(a, b), emit


@intrinsic
def lowest_lane(_: object, bits: NumbaType) -> Typed:
    """The place of the lowest bit that is set."""
    return bits(bits), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@intrinsic
def stay_apart(_: object) -> Typed:
    """Keep LLVM from inlining the calling function, whose loop needs every register for itself."""
    return types.void(), lambda _, builder, *__: builder.function.attributes.add("noinline")
