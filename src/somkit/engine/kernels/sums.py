"""Weighted sums over rows, per unit and per feature. Missing cells are left out."""

from typing import NamedTuple

from ...types import Floats, Indices, Rows
from .jit import called, inlined, kernel, strict
from .memory import address, load_like, store
from .vector import (
    Pointer,
    Vector,
    add,
    eightfold,
    fourfold,
    if_at_most,
    maximum,
    minimum,
    multiply,
    onefold,
    stay_apart,
    subtract,
    twofold,
)

# Moments take this many rows at a time, which keeps them in registers in between.
_ROWS_AT_ONCE = 16


class Totals(NamedTuple):
    """Where rows are added up by unit."""

    weights: Floats  # the rows' own; empty where each weighs 1
    origin: Floats  # what each row is measured from
    sums: Floats  # (units, features + 1): the last column takes the weight
    absent: Floats  # (units, features): the weight of missing cells; empty where there are none


@kernel
def add_to_units(rows: Rows, units: Indices, totals: Totals) -> None:
    """Add each row to the first of its `units`, (rows, k), unless that is -1."""
    add_rows(rows, 0, len(rows), units, True, totals)


@inlined
def add_rows(rows: Rows, start: int, stop: int, units: Indices, has_missing: bool, totals: Totals) -> None:
    """`add_to_units` for some of the rows."""
    weights, origin, sums, absent = totals
    places = address(weights, 0), address(origin, 0), address(sums, 0), address(absent, 0)
    flags = len(weights) > 0, has_missing and len(absent) > 0
    _add_rows(address(rows, 0), rows.shape[1], start, stop, address(units, 0), units.shape[1], places, flags)


@called
def _add_rows(
    cells: Pointer,
    width: int,
    start: int,
    stop: int,
    units: Pointer,
    k: int,
    totals: tuple[Pointer, ...],
    flags: tuple[bool, bool],
) -> None:
    """LLVM's own loop would take the last few features, and so all of a short row, one by one."""
    stay_apart()
    (weights, origin, all_sums, absent), (has_weights, has_missing) = totals, flags
    for row in range(start, stop):
        unit = units[row * k]
        if unit < 0:
            continue
        weight, sums = weights[row] if has_weights else 1.0, address(all_sums, unit * (width + 1))
        sums[width] += weight
        places = address(cells, row * width), origin, sums, address(absent, unit * width)
        for first in range(0, width & -8, 8):
            _add_cells(eightfold(weight), first, places, has_missing)
        if width & 4:
            _add_cells(fourfold(weight), width & -8, places, has_missing)
        if width & 2:
            _add_cells(twofold(weight), width & -4, places, has_missing)
        if width & 1:
            _add_cells(onefold(weight), width & -2, places, has_missing)


@strict
def _add_cells(weight: Vector, first: int, places: tuple[Pointer, ...], has_missing: bool) -> None:
    cells, origin, sums, absent = places
    x = subtract(load_like(weight, cells, first), load_like(weight, origin, first))
    if has_missing:
        store(absent, first, add(load_like(weight, absent, first), if_at_most(x, x, 0.0, weight)))
        x = if_at_most(x, x, x, 0.0)
    store(sums, first, add(load_like(weight, sums, first), multiply(weight, x)))


@kernel
def add_moments(rows: Rows, weights: Floats, origin: Floats, factor: Floats, moments: Floats) -> None:
    """Per feature: weight, sum and sum of squares of ``(x - origin) * factor``, least and greatest x."""
    width, frame = rows.shape[1], (address(origin, 0), address(factor, 0))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE], weights[start : start + _ROWS_AT_ONCE]
        for first in range(0, width & -8, 8):
            _add_moments(eightfold(0.0), some, first, frame, moments)
        if width & 4:
            _add_moments(fourfold(0.0), some, width & -8, frame, moments)
        if width & 2:
            _add_moments(twofold(0.0), some, width & -4, frame, moments)
        if width & 1:
            _add_moments(onefold(0.0), some, width & -2, frame, moments)


@strict
def _add_moments(
    zero: Vector, some: tuple[Rows, Floats], first: int, frame: tuple[Pointer, Pointer], moments: Floats
) -> None:
    """For as many features from `first` on as the vector `zero` has lanes."""
    (rows, weights), width = some, moments.shape[1]
    origin, factor = load_like(zero, frame[0], first), load_like(zero, frame[1], first)
    count, total = load_like(zero, moments, first), load_like(zero, moments, width + first)
    squares = load_like(zero, moments, 2 * width + first)
    low, high = load_like(zero, moments, 3 * width + first), load_like(zero, moments, 4 * width + first)
    for row in range(len(rows)):
        weight = weights[row] if len(weights) else 1.0
        if weight:
            x = load_like(zero, rows, row * width + first)
            offset = if_at_most(x, x, multiply(subtract(x, origin), factor), 0.0)
            count, weighted = add(count, if_at_most(x, x, weight, 0.0)), multiply(offset, weight)
            total, squares = add(total, weighted), add(squares, multiply(weighted, offset))
            low, high = minimum(x, low), maximum(x, high)
    for place, values in enumerate((count, total, squares, low, high)):
        store(moments, place * width + first, values)
