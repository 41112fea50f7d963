"""Rows that are copies of one another."""

import numpy as np
from numpy.typing import NDArray

from ..types import Floats, Indices
from .kernels.jit import inlined, kernel
from .kernels.memory import prefetch
from .source import Source, as_kernel_rows

_ROWS_AT_ONCE, _SAMPLE_ROWS = 1 << 14, 1 << 11
_MOST_CELLS_KEPT = 1 << 22
_AHEAD = 8
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # for Fibonacci hashing (Knuth 1998)


def distinct_rows(rows: NDArray[np.floating]) -> tuple[Indices, Indices]:
    """Where each distinct row first stands, in the table's order, and which of those each row is.

    Missing cells are equal to each other. ``np.bincount(places, weights)`` weighs the distinct rows.
    """
    plain = np.ascontiguousarray(np.where(np.isnan(rows), np.nan, rows + 0.0))  # one NaN, and no -0.0
    whole_rows = plain.view(f"V{plain.itemsize * plain.shape[1]}").ravel()
    _, firsts, places = np.unique(whole_rows, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order)[places]


def merge_copies(rows: NDArray[np.floating], weights: Floats) -> tuple[Indices, Floats]:
    """The rows to keep and their weights, so that the copies of a row count as one heavier row.

    Where the columns have so few values that most rows would have a copy by chance alone, as in a short
    questionnaire, each copy is an observation of its own, and all stay.
    """
    firsts, places = distinct_rows(rows)
    expected = float(len(rows))
    for column in rows.T if len(firsts) < len(rows) else ():
        expected *= ((np.unique(column, return_counts=True)[1] / len(rows)) ** 2).sum()
        if expected < 1:
            return firsts, np.bincount(places, weights).astype(np.float64)
    return np.arange(len(rows)), weights


def counted_once(source: Source) -> Source:
    """Where most rows are copies, as a picture's pixels are, the distinct ones with their total weights.

    Any other source is returned as it is, and so is one that is small or not in this process's memory.
    """
    room = min(source.n_rows // 2, _MOST_CELLS_KEPT // source.n_features)
    if type(source) is not Source or room < _ROWS_AT_ONCE or 4 * _fewest_distinct(source) > room:
        return source
    distinct, weights = np.empty((room, source.n_features), source.block(0, 1).rows.dtype), np.zeros(room)
    slots, count = np.zeros(2 << room.bit_length(), np.int32), 0
    for start in range(0, source.n_rows, _ROWS_AT_ONCE):
        block = source.block(start, min(start + _ROWS_AT_ONCE, source.n_rows))
        words = block.rows.astype(distinct.dtype, copy=False).view(np.uint32)
        count = _count_in(words, block.weights, slots, count, distinct.view(np.uint32), weights)
        if count > room:
            return source
    return Source(as_kernel_rows(distinct[:count]), weights[:count], source.n_jobs, source.names)


def _fewest_distinct(source: Source) -> float:
    """Chao's (1984) lower estimate of the number of distinct rows, from how often those of a sample recur."""
    sample = np.nan_to_num(source.sample(_SAMPLE_ROWS).all_rows())
    with np.errstate(all="ignore"):
        keys = sample @ np.sqrt(np.pi + np.arange(source.n_features))
    counts = np.unique(keys, return_counts=True)[1]
    return len(counts) + np.count_nonzero(counts == 1) ** 2 / (2 * np.count_nonzero(counts == 2) + 2)


@kernel
def _count_in(
    rows: NDArray[np.uint32],
    own_weights: Floats,
    slots: NDArray[np.int32],
    count: int,
    distinct: NDArray[np.uint32],
    weights: Floats,
) -> int:
    """Add the rows to a hash table that holds `count`. Returns the new count, or one too many for it."""
    for row in range(len(rows)):
        # Each step would otherwise wait for memory three times.
        prefetch(slots, _slot_of(rows, row + 2 * _AHEAD, slots))
        coming = slots[_slot_of(rows, row + _AHEAD, slots)] - 1
        prefetch(distinct, coming * rows.shape[1])
        prefetch(weights, coming)
        slot = _slot_of(rows, row, slots)
        while slots[slot]:
            differs = False
            for word in range(rows.shape[1]):
                differs |= distinct[slots[slot] - 1, word] != rows[row, word]
            if not differs:
                break
            slot = slot + 1 & len(slots) - 1
        if not slots[slot]:
            if count == len(distinct):
                return count + 1
            for word in range(rows.shape[1]):
                distinct[count, word] = rows[row, word]
            count = slots[slot] = count + 1
        weights[slots[slot] - 1] += own_weights[row] if len(own_weights) else 1.0
    return count


@inlined
def _slot_of(rows: NDArray[np.uint32], row: int, slots: NDArray[np.int32]) -> np.intp:
    key, row = np.uint64(0), min(row, len(rows) - 1)
    for word in range(rows.shape[1]):
        key = (key ^ key >> np.uint64(32) ^ rows[row, word]) * _GOLDEN
    return np.intp((key >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32))
