"""How far a screen's rounding can have moved its scores."""

from typing import NamedTuple

from .jit import inlined
from .vector import Vector, add, fma, maximum, minimum, multiply, sqrt


class Bound(NamedTuple):
    """For each lane's row, ``score + rest`` is ``zoom`` times the distance, squared under the Euclidean.

    The arithmetic changes the difference of two such sums by at most ``slack + growth * sum``. Before it,
    the integer screen has moved the row and the units, by lengths that are here multiplied by `zoom` too.
    """

    rest: Vector
    zoom: Vector
    slack: Vector
    growth: float
    row_error: Vector
    unit_error: Vector  # never 0, since it may meet an infinity
    radius: Vector  # no unit is longer


@inlined
def margin_at(score: Vector, bound: Bound) -> Vector:
    """A unit that scores this much more than one with `score`, or with less, is further away."""
    total = add(score, bound.rest)
    distance = add(sqrt(maximum(add(total, bound.slack), 0.0)), add(bound.row_error, bound.unit_error))
    # Moving a unit by e changes its squared distance by up to 2 e D. Moving the row changes the difference
    # of two by up to 2 e times the way between the units, which is at most 2 D and twice the radius.
    change = fma(bound.row_error, minimum(distance, bound.radius), multiply(distance, bound.unit_error))
    return fma(change, 4.002, fma(total, bound.growth, bound.slack))
