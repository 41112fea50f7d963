"""The samples of xarray's variables as the rows of one matrix, in memory or in a temporary file."""

from collections.abc import Iterator, Sequence
from itertools import chain
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from .. import progress
from ..columns.chunk_file import MatrixFile
from ..engine.source import Matrix
from ..types import Numbers, Rows

if TYPE_CHECKING:
    from xarray import DataArray

BLOCK_CELLS = 1 << 22
MOST_BYTES_IN_MEMORY = 1 << 31
_MOST_CELLS_IN_A_STORED_CHUNK = 1 << 27


def as_view(arrays: Sequence[DataArray], samples: tuple[str, ...]) -> Numbers | None:
    """The rows without a copy, for one variable in memory. Each array has its samples first."""
    if len(arrays) > 1 or not arrays[0].variable._in_memory or not arrays[0].values.flags.c_contiguous:
        return None
    return arrays[0].values.reshape(prod(arrays[0].shape[: len(samples)]), -1)


def blocks(
    arrays: Sequence[DataArray], grids: Sequence[tuple[str, ...]], samples: tuple[str, ...]
) -> Iterator[Rows]:
    """All cells of the arrays side by side, some samples at a time. `grids` orders the cells of each."""
    shape = [arrays[0].sizes[dim] for dim in samples]
    n_cells = [sum(array.size for array in arrays) // prod(shape[: n + 1]) for n in range(len(shape))]
    cut = next((n for n, size in enumerate(n_cells) if size <= BLOCK_CELLS), len(shape) - 1)
    step = max(BLOCK_CELLS // n_cells[cut], 1)
    # A chunk of a file is unpacked whole, however little of it is asked for.
    chunk = max(_chunk_length(array, samples[cut]) for array in arrays)
    step = max(step // chunk * chunk, min(chunk, _MOST_CELLS_IN_A_STORED_CHUNK // n_cells[cut]), 1)
    starts = [(*outer, start) for outer in np.ndindex(*shape[:cut]) for start in range(0, shape[cut], step)]
    for number, (*outer, start) in enumerate(starts, 1):
        spans = [*(slice(place, place + 1) for place in outer), slice(start, start + step)]
        parts = [
            array.variable[dict(zip(samples, spans, strict=False))].load().transpose(*samples, *grid).values
            for array, grid in zip(arrays, grids, strict=True)
        ]
        parts = [part.reshape(prod(part.shape[: len(samples)]), -1) for part in parts]
        dtype = np.result_type(np.float32, *(part.dtype for part in parts))
        yield parts[0].astype(dtype, copy=False) if len(parts) == 1 else np.hstack(parts, dtype=dtype)
        progress.report("Reading", number, len(starts))


def _chunk_length(array: DataArray, dim: str) -> int:
    return max(array.variable.chunksizes.get(dim) or [array.encoding.get("preferred_chunks", {}).get(dim, 1)])


def blocks_of(matrix: Matrix) -> Iterator[Numbers]:
    """The rows of a matrix, some at a time."""
    step = max(BLOCK_CELLS // matrix.shape[1], 1)
    return (matrix[start : start + step] for start in range(0, matrix.shape[0], step))


def stored(coming: Iterator[Numbers], n_rows: int) -> Matrix:
    """The blocks as one matrix. A fit makes many passes, and a compressed file is slow to read again."""
    first = next(coming)
    if len(first) == n_rows:
        return np.ascontiguousarray(first)
    if n_rows * first[0].nbytes > MOST_BYTES_IN_MEMORY:
        file = MatrixFile(first.shape[1])
        for block in chain([first], coming):
            file.append(block)
        return file
    matrix, start = np.empty((n_rows, first.shape[1]), first.dtype), 0
    for block in chain([first], coming):
        matrix[start : (start := start + len(block))] = block
    return matrix
