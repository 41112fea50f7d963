"""Lays points out as the search kernel reads them, and gives it working memory."""

import math
import threading
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .kernels.exact import COSINE, MetricParams
from .kernels.layout import fill_table, narrow_frame
from .kernels.screen import LENGTH, Points, Scratch, relative_error
from .kernels.search import Index
from .kernels.tile import PIECE
from .kernels.vector import LANES, PANEL
from .source import as_kernel_rows

Floats = NDArray[np.float64]

_MOST_VECTORS_TO_KEEP = 1 << 15
_of_thread = threading.local()


class Layout:
    """A codebook as the screen sees it: scaled, and centred on a point that float32 holds if one is near."""

    def __init__(self, codebook: Floats, ruler: MetricParams) -> None:
        self.ruler, self.frame = ruler, np.array([ruler.origin, ruler.scale])
        self._narrow_frame = np.empty(self.frame.shape, np.float32)
        self._narrows = narrow_frame(self.frame, self._narrow_frame)
        n_features = codebook.shape[1]
        self.points = as_points(_with_direction(codebook, ruler), self.frame)
        if ruler.metric == COSINE:
            self.points.table[-1, :n_features] = 2 * self.frame[0] * self.frame[1]  # for `_score_angles`
        self.index = Index(
            codebook,
            self.points,
            error=relative_error(min(n_features, PIECE) + 2 * (n_features // PIECE)),
            growth=3 * relative_error(n_features),
        )

    def framed(self, rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The rows, and the origin and scale in their precision, which is raised if it has to be."""
        if rows.dtype != np.float32:
            return rows, self.frame
        if not self._narrows:
            return as_kernel_rows(rows.astype(np.float64)), self.frame
        return rows, self._narrow_frame


def _with_direction(codebook: Floats, ruler: MetricParams) -> Floats:
    """Under the cosine, a unit with no direction lies far off."""
    if ruler.metric != COSINE:
        return codebook
    points = codebook.copy()
    points[~points.any(axis=1), ruler.scale.argmax()] = 3 / ruler.scale.max()
    return points


def as_points(points: Floats, frame: Floats | None = None) -> Points:
    """`frame` holds the origin and the scale; by default 0 and 1."""
    n_points, n_features = points.shape
    frame = np.repeat([[0.0], [1.0]], n_features, axis=1) if frame is None else frame
    table = np.empty((n_points + 1, n_features + 3), np.float32)
    fill_table(as_kernel_rows(points), frame, table)
    every = np.arange(-(-n_points // PANEL) * PANEL, dtype=np.uint32)
    every[n_points:] = n_points
    return Points(table, every)


def parts(points: Points) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Views of ``-2 w`` and ``|w|^2`` for each point w."""
    return points.table[:-1, :-3], points.table[:-1, LENGTH - 3]


def scratch_for(n_points: int, n_features: int, k: int) -> Scratch:
    """This thread's working memory, to score at most `n_points` at a time."""
    if n_points + n_features > _MOST_VECTORS_TO_KEEP:
        return _new_scratch(n_points, n_features, k)
    if not hasattr(_of_thread, "scratch"):
        _of_thread.scratch = lru_cache(maxsize=2)(_new_scratch)
    return _of_thread.scratch(n_points, n_features, k)


def _new_scratch(n_points: int, n_features: int, k: int) -> Scratch:
    n_panels = -(-n_points // PANEL)
    first_best = k + n_features + 1
    vectors = aligned((first_best + n_panels * (PANEL + 1), LANES))
    return Scratch(
        rows=np.empty((3, LANES), np.intp),
        cells=vectors[k:first_best],
        live=np.empty(n_features, np.uint32),
        scores=vectors[first_best + n_panels :],
        bests=vectors[first_best : first_best + n_panels],
        kept=np.empty(n_panels, np.uint32),
        lows=vectors[:k],
    )


def scattered(count: int, among: int) -> NDArray[np.intp]:
    """Numbers from all over a range, in steps of the golden ratio, which fall into no period of the data."""
    return (np.arange(count) * 0.6180339887498949 % 1 * among).astype(np.intp)


def aligned(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An empty array that starts a cache line: a vector that straddles two takes two loads."""
    size = math.prod(shape)
    memory = np.empty(size + 16, dtype)
    first = -memory.ctypes.data % 64 // memory.itemsize
    return memory[first : first + size].reshape(shape)
