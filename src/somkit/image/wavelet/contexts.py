"""Kernels that predict a value's size and sign from those around it. All arithmetic is in integers.

Each coded value adds its size to the `activity` of the places around it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...engine.kernels.jit import inlined, kernel
from ...types import Floats
from ..ranges import TOTAL
from .layout import Band

Integers = NDArray[np.signedinteger]

_ALONG_EDGES = np.array(
    [
        [1, 1, 2, 1, 1],
        [2, 7, 14, 7, 2],
        [8, 42, 50, 42, 8],
        [2, 7, 14, 7, 2],
        [1, 1, 2, 1, 1],
    ]
)
RADIUS = len(_ALONG_EDGES) // 2
_ROUND = (_ALONG_EDGES + _ALONG_EDGES.T) // 2
STENCILS = np.array([_ALONG_EDGES, _ALONG_EDGES.T, _ROUND, _ROUND], np.int32)
LARGEST_COUNTED = 1023

# An expected size, in 256ths, falls into one of these contexts: two for each doubling.
N_CONTEXTS = 31
CONTEXT_FLOORS = np.array([0, 1, 2, 3, *(math.isqrt(1 << power) for power in range(4, N_CONTEXTS))])
_CONTEXT_OF = np.searchsorted(CONTEXT_FLOORS[1:], np.arange(CONTEXT_FLOORS[-1] + 1), "right").astype(np.uint8)

# Sizes below 8 are tokens of their own. Larger ones keep their first two bits, and the rest go plain.
TOKEN_FLOORS = np.array([*range(8), *(lead << bits for bits in range(2, 19) for lead in (2, 3)), 1 << 20])
N_TOKENS = len(TOKEN_FLOORS) - 1

N_CLUES = 16
COUNT = 1 << 10

u = np.uintp  # an unsigned index spares Numba's test for a negative one


@inlined
def context_of(expected: int) -> int:
    return _CONTEXT_OF[u(min(expected, len(_CONTEXT_OF) - 1))]


@inlined
def add_activity(activity: Integers, place: int, stride: int, stencil: Integers, value: int) -> None:
    size = np.int32(min(abs(value), LARGEST_COUNTED))
    for row in range(2 * RADIUS + 1):
        start = place + (row - RADIUS) * stride - RADIUS
        for column in range(2 * RADIUS + 1):
            activity[u(start + column)] += size * stencil[row, column]


@kernel
def expect(activity: Integers, band: Band, sources: Integers, weights: Integers, expected: Integers) -> None:
    """What earlier bands say about each size, in 4096ths: a constant, and their weighted activities.

    A row of `sources` holds a band's origin, its stride, and 1 if it is half the size.
    """
    for y in range(band.height):
        row = expected[y * band.stride : y * band.stride + band.width]
        for x in range(band.width):
            row[x] = weights[0]
        for source in range(len(sources)):
            origin, stride, halved = sources[source, 0], sources[source, 1], sources[source, 2]
            known, weight = activity[origin + (y >> halved) * stride :], weights[source + 1]
            if halved:
                for x in range(band.width):
                    row[x] += known[u(x >> 1)] * weight >> 8
            elif weight:
                for x in range(band.width):
                    row[x] += known[x] * weight >> 8


@kernel
def sort_pass(
    activity: Integers,
    expected: Integers,
    band: Band,
    sweep: Integers,
    contexts: NDArray[np.uint8],
    starts: Integers,
    places: Integers,
) -> int:
    """List the places of one pass by context, and return their number.

    `sweep` holds the first row and column, their spacing, and the weights of `activity` and `expected`.
    """
    top, left, spacing, own_weight, other_weight = sweep[0], sweep[1], sweep[2], sweep[3], sweep[4]
    for context in range(len(starts)):
        starts[context] = 0
    n_places = 0
    for y in range(top, band.height, spacing):
        for at in range(y * band.stride + left, y * band.stride + band.width, spacing):
            context = context_of(
                activity[u(band.origin + at)] * own_weight + expected[u(at)] * other_weight >> 16
            )
            contexts[u(n_places)] = context
            starts[u(context + 2)] += 1
            n_places += 1
    for context in range(2, len(starts)):
        starts[context] += starts[context - 1]
    n_places = 0
    for y in range(top, band.height, spacing):
        for at in range(y * band.stride + left, y * band.stride + band.width, spacing):
            slot = u(contexts[u(n_places)] + 1)
            places[u(starts[slot])] = band.origin + at
            starts[slot] += 1
            n_places += 1
    return n_places


@kernel
def tokenize(values: Integers, places: Integers, tokens: Integers) -> None:
    for number in range(len(tokens)):
        size = abs(values[u(places[number])])
        token = min(size, 8)
        while size >= 8 and TOKEN_FLOORS[token + 1] <= size:
            token += 1
        tokens[number] = token


@kernel
def tally(
    tokens: Integers, starts: Integers, counts: Integers, memory: int, places: Integers, spans: Integers
) -> tuple[int, int]:
    """Count the tokens, and move those that are not zero, with their places, to the front.

    Returns how many they are, and how many of them stand for several sizes: `spans` says for how many.
    """
    n_kept = n_wide = 0
    for context in range(N_CONTEXTS):
        first, stop, seen = starts[context], starts[context + 1], counts[context]
        if first == stop:
            continue
        total = 0
        for token in range(N_TOKENS):
            total += seen[token]
        if total > memory:
            for token in range(N_TOKENS):
                seen[token] = seen[token] * memory // total + 1
        n_before = n_kept
        for number in range(first, stop):
            token = tokens[u(number)]
            tokens[u(n_kept)], places[u(n_kept)] = token, places[u(number)]
            n_kept += token != 0
        seen[0] += (stop - first - n_kept + n_before) * COUNT
        for number in range(n_before, n_kept):
            token = tokens[u(number)]
            seen[u(token)] += COUNT
            if token >= 8:
                spans[n_wide] = TOKEN_FLOORS[token + 1] - TOKEN_FLOORS[token]
                n_wide += 1
    return n_kept, n_wide


@kernel
def split(values: Integers, places: Integers, tokens: Integers, rests: Integers, negative: Integers) -> None:
    """What the tokens leave unsaid: the rest of each large size, and each sign."""
    n_wide = 0
    for number in range(len(negative)):
        value = values[places[number]]
        negative[number] = value < 0
        if tokens[number] >= 8:
            rests[n_wide] = abs(value) - TOKEN_FLOORS[tokens[number]]
            n_wide += 1


@kernel
def guess_signs(
    signs: Integers,
    places: Integers,
    band: Band,
    kin: Integers,
    trust: Integers,
    clues: Integers,
    odds: Floats,
) -> None:
    """The odds of each sign, from a weighted sum of the signs around it.

    `kin` holds the offsets to the band of horizontal edges and to the luma band, 0 where there is none,
    then the parent's origin and stride.
    """
    down, sibling, luma = band.stride, kin[0], kin[1]
    for number in range(len(odds)):
        at, clue = np.intp(places[number]), clues[number]
        for slot, offset in enumerate((1, down, 2, 2 * down, down + 1, down - 1, 3, 3 * down)):
            clue[slot] = signs[u(at - offset)] + signs[u(at + offset)]
        for slot, offset in enumerate((0, 1, -down, 1 - down)):
            clue[8 + slot] = signs[u(at + sibling + offset)] if sibling else 0
        agreement = 0
        if luma:
            for offset in (1, down, down + 1, down - 1, 2, 2 * down):
                agreement += signs[u(at + offset)] * signs[u(at + luma + offset)]
                agreement += signs[u(at - offset)] * signs[u(at + luma - offset)]
        clue[12] = signs[u(at + luma)]
        clue[13] = clue[12] * min(max(agreement, -3), 3)
        clue[14] = clue[15] = 0
        if kin[3]:
            y, x = divmod(np.uint32(at - band.origin), np.uint32(down))
            parent = kin[2] + (y >> 1) * kin[3] + (x >> 1)
            across, phase = (kin[3], y & 1) if band.orientation == 0 else (1, x & 1)
            clue[14 + phase] = signs[u(parent)] - signs[u(parent + (2 * phase - 1) * across)]
        lean = 0
        for slot in range(N_CLUES):
            lean += trust[slot] * clue[slot]
        odds[number, 0] = _chance_of_plus(lean)
        odds[number, 1] = TOTAL - 2 - _chance_of_plus(lean)


@inlined
def _chance_of_plus(lean: int) -> int:
    """An S-shaped curve from 0 to TOTAL."""
    return TOTAL // 2 + (TOTAL // 2 - 4096) * lean // (abs(lean) + (1 << 16))


@kernel
def learn_signs(negative: Integers, clues: Integers, trust: Integers) -> None:
    """One step of gradient descent for each sign, in steps that shrink. `trust` ends with their count."""
    for number in range(len(negative)):
        clue, lean = clues[number], 0
        for slot in range(N_CLUES):
            lean += trust[slot] * clue[slot]
        miss = (0 if negative[number] else TOTAL) - _chance_of_plus(lean)
        trust[N_CLUES] += 1
        step = miss // min(8192 + 16 * trust[N_CLUES], 65536)
        for slot in range(N_CLUES):
            trust[slot] += step * clue[slot]


@kernel
def record(
    places: Integers,
    tokens: Integers,
    rests: Integers,
    negative: Integers,
    stride: int,
    stencil: Integers,
    values: Integers,
    signs: Integers,
    activity: Integers,
) -> None:
    """Put the values of a pass together, and let later passes know them."""
    n_wide = 0
    for number in range(len(negative)):
        place, size, sign = places[number], TOKEN_FLOORS[tokens[number]], 1 - 2 * negative[number]
        if size >= 8:
            size += rests[n_wide]
            n_wide += 1
        values[place], signs[place] = sign * size, sign
        add_activity(activity, place, stride, stencil, size)
