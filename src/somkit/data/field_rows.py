"""The samples of xarray's variables as the rows of one matrix, in memory or in a temporary file."""

from collections.abc import Iterable, Iterator, Sequence
from math import prod
from mmap import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import progress
from ..columns.chunk_file import ChunkFile, Rows
from ..engine.source import Matrix

Block = NDArray[np.floating]

BLOCK_CELLS = 1 << 22
MOST_BYTES_IN_MEMORY = 1 << 31
_MOST_CELLS_IN_A_STORED_CHUNK = 1 << 27


def as_view(arrays: Sequence[Any], samples: tuple[str, ...]) -> NDArray[Any] | None:
    """The rows without a copy, for one variable in memory. Each array has its samples first."""
    if len(arrays) > 1 or not arrays[0].variable._in_memory or not arrays[0].values.flags.c_contiguous:
        return None
    return arrays[0].values.reshape(prod(arrays[0].shape[: len(samples)]), -1)


def blocks(
    arrays: Sequence[Any], grids: Sequence[tuple[str, ...]], samples: tuple[str, ...]
) -> Iterator[Block]:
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


def _chunk_length(array: Any, dim: str) -> int:
    return max(array.variable.chunksizes.get(dim) or [array.encoding.get("preferred_chunks", {}).get(dim, 1)])


def blocks_of(matrix: Matrix) -> Iterator[Block]:
    step = max(BLOCK_CELLS // matrix.shape[1], 1)
    return (matrix[start : start + step] for start in range(0, matrix.shape[0], step))


def stored(coming: Iterable[Block], n_rows: int) -> Matrix:
    """The blocks as one matrix. A fit makes many passes, and a compressed file is slow to read again."""
    matrix: Block | _OnDisk | None = None
    start = 0
    for block in coming:
        if len(block) == n_rows:
            return np.ascontiguousarray(block)
        if matrix is None:
            kind = np.empty if n_rows * block[0].nbytes <= MOST_BYTES_IN_MEMORY else _OnDisk
            matrix = kind((n_rows, block.shape[1]), block.dtype)
        matrix[start : (start := start + len(block))] = block
    assert matrix is not None
    return matrix


class _OnDisk:
    """A matrix that is filled from top to bottom."""

    def __init__(self, shape: tuple[int, int], dtype: np.dtype) -> None:
        self.shape, self._dtype, self._file = shape, dtype, ChunkFile()

    def __setitem__(self, _: slice, block: Block) -> None:
        self._file.append(len(block), [np.ascontiguousarray(block, self._dtype).data])

    def __getitem__(self, rows: Rows) -> Block:
        return self._file.read(rows, self._pick, np.concatenate)

    def _pick(self, _: int, memory: mmap, rows: Rows) -> Block:
        return np.frombuffer(memory, self._dtype).reshape(-1, self.shape[1])[rows]
