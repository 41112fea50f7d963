"""Lays a codebook out in the panels and groups that the search kernel reads."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .kernels.exact import Ruler
from .kernels.screen import relative_error
from .kernels.search import TAG, Index, Scratch
from .kernels.tile import CELLS, PIECE
from .kernels.vector import LANES, PANEL

Floats = NDArray[np.float64]

_SORTED_BYTES = 1 << 18


def plain_index(codebook: Floats, ruler: Ruler, points: Floats) -> Index:
    """All units in one group, which the search never skips. The screen sees them as `points`."""
    n_panels = -(-len(codebook) // PANEL)
    places, tags = slice(len(codebook)), np.arange(TAG, TAG + len(codebook))
    return _lay_out(codebook, ruler, points, places, tags, np.array([0, n_panels]), np.zeros(1))


def grouped_index(
    codebook: Floats, ruler: Ruler, points: Floats, centres: Floats, groups: NDArray[np.intp], gaps: Floats
) -> Index:
    """Each unit in the group of that number, `gaps` away from its centre as the ruler measures."""
    taken, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    radii = np.zeros(len(taken))
    np.maximum.at(radii, groups, gaps)
    bounds = np.cumsum(-(-np.concatenate([[len(taken)], sizes]) // PANEL))
    members = np.argsort(groups, kind="stable")
    places = np.empty(len(codebook), np.intp)
    places[members] = np.arange(len(codebook)) + np.repeat(
        bounds[:-1] * PANEL - np.cumsum(sizes) + sizes, sizes
    )
    numbers = np.arange(len(taken))
    points = np.concatenate([centres[taken], points])
    tags = np.concatenate([numbers, TAG + np.arange(len(codebook))])
    return _lay_out(
        codebook, ruler, points, np.concatenate([numbers, places]), tags, bounds, radii * (1 + 1e-6)
    )


def _lay_out(
    codebook: Floats,
    ruler: Ruler,
    points: Floats,
    places: NDArray[np.intp] | slice,
    point_tags: NDArray[np.intp],
    bounds: NDArray[np.intp],
    radii: Floats,
) -> Index:
    n_panels, n_features = int(bounds[-1]), codebook.shape[1]
    scaled = points - ruler.origin
    scaled *= ruler.scale
    # One row for each place: the point, its squared length, 0 and its tag; padding where there is none.
    table = np.zeros((n_panels * PANEL, n_features + 3), np.float32)
    table[:, n_features:] = np.inf, np.inf, 2 * TAG
    table[places, :n_features], table[places, -1] = scaled, point_tags
    table[places, -3], table[places, -2] = np.einsum("ij,ij->i", scaled, scaled), 0
    panels = table.reshape(n_panels, PANEL, -1).transpose(0, 2, 1)
    weights, bases, tags = panels[:, :-3].copy(), panels[:, -3:-1].copy(), panels[:, -1].copy()
    squares = weights * weights
    weights *= -2
    piece_error = relative_error(min(n_features, PIECE) + 2 * (n_features // PIECE))
    return Index(
        codebook,
        weights,
        squares,
        bases,
        tags,
        bounds,
        radii.astype(np.float32),
        piece_error,
        relative_error(n_features),
    )


def scratch_for(index: Index, k: int) -> Scratch:
    """Working memory for one thread of the search."""
    n_panels, n_features, _ = index.weights.shape
    # Rows are read twice, so they should stay in the cache; but each group needs a few tiles' worth.
    n_sorted = max(_SORTED_BYTES // (4 * n_features), 16 * LANES * len(index.radii))
    return Scratch(
        buffer=aligned((CELLS + 2 * max(n_features, 2) * LANES,)),
        live=np.empty(n_features, np.intp),
        scores=aligned((n_panels + 1, PANEL, LANES)),
        lows=np.empty((k, LANES), np.float32),
        starts=np.empty(LANES, np.intp),
        panels=np.empty(n_panels + 1, np.uint32),
        counts=np.empty(len(index.radii) + 1, np.uint32),
        homes=np.empty(n_sorted, np.uint32),
        order=np.empty(n_sorted, np.uint32),
    )


def aligned(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An empty array that starts a cache line: a vector that straddles two takes two loads."""
    size = math.prod(shape)
    memory = np.empty(size + 16, dtype)
    first = -memory.ctypes.data % 64 // memory.itemsize
    return memory[first : first + size].reshape(shape)
