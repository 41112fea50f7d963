"""A codebook laid out for the search kernel, and the calls to that kernel."""

import threading
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .buffers import aligned
from .kernels import search as kernels
from .kernels.exact import COSINE, MetricParams
from .kernels.refine import Found
from .kernels.screen import relative_error
from .kernels.sums import Totals
from .kernels.tables import BIAS, RADIUS, Quantized, fill_floats, fill_integers
from .kernels.tile import Scratch
from .kernels.vector import HAS_INT16_PRODUCTS, LANES, PANEL
from .source import as_kernel_rows

Floats = NDArray[np.float64]

# Rows of fewer features gain nothing from int16. In longer ones the rounding could overflow int32.
_INTEGER_FEATURES = range(4, 1 << 20)
# Neighbouring units must be this many times as far apart as rounding moves them, or most are close calls.
_RESOLUTION = 4
_MOST_VECTORS_TO_KEEP = 1 << 15
_ANY_UNIT = np.zeros(1, np.intp), np.full(1, np.inf, np.float32), np.empty((0, 0), np.float32)
NO_TOTALS = Totals(np.empty(0), np.empty(0), np.empty((0, 0)), np.empty((0, 0)))
_of_thread = threading.local()


class Index:
    """The `units`, scaled and centred, in float32 and, where that suits them, in int16."""

    def __init__(self, units: Floats, params: MetricParams) -> None:
        n_units, n_features = units.shape
        self._frame = np.array([params.origin, params.scale])
        self._narrow_frame = _narrowed(self._frame)
        table = np.empty((n_units + 1, n_features + 2), np.float32)
        longest = fill_floats(_with_direction(units, params), self._frame, table)
        table[-1, :BIAS], table[-1, BIAS:] = 0, np.inf
        if params.metric == COSINE:
            table[-1, :BIAS] = 2 * self._frame[0] * self._frame[1]  # the zero vector, for `_score_angles`
        self._units = kernels.Units(units, params, table, relative_error(n_features))
        suits = HAS_INT16_PRODUCTS and params.metric <= COSINE and n_features in _INTEGER_FEATURES
        self.quantized = _quantized(table, longest**0.5 / RADIUS) if suits and longest > 1e-30 else None

    def search(
        self,
        rows: NDArray[np.floating],
        found: Found,
        totals: Totals,
        measure_every: int,
        shortlists: kernels.Shortlists | None = None,
    ) -> bool:
        """Runs the kernel of that name, by default with all units for every row."""
        (n_units, n_features), frame, quantized = self._units.codebook.shape, self._frame, self.quantized
        if rows.dtype == np.float32 and self._narrow_frame is not None:
            frame = self._narrow_frame
        elif rows.dtype == np.float32:
            rows = as_kernel_rows(rows.astype(np.float64))
        if self._units.params.metric == COSINE and np.isnan(rows.sum()):
            quantized = None  # missing cells give each unit another length
        shortlists = shortlists or kernels.Shortlists(np.array([len(rows)]), *_ANY_UNIT)
        scratch = _scratch_for(n_units, n_features, found[0].shape[1])
        return kernels.search(
            rows, frame, self._units, quantized, shortlists, scratch, found, totals, measure_every
        )


def _narrowed(frame: Floats) -> NDArray[np.float32] | None:
    """An origin and a scale in float32, unless that does harm. The origin in `frame` is moved to match."""
    if not (np.abs(frame).max() < 1e30 and frame[1].min(where=frame[1] > 0, initial=1) > 1e-30):
        return None
    narrow = frame.astype(np.float32)
    if (np.abs(narrow[0] - frame[0]) * frame[1]).max() > 0.1:
        return None
    frame[0] = narrow[0]
    return narrow


def _with_direction(units: Floats, params: MetricParams) -> Floats:
    """Under the cosine, a unit with no direction lies far off."""
    if params.metric != COSINE:
        return units
    points = units.copy()
    points[~points.any(axis=1), params.scale.argmax()] = 3 / params.scale.max()
    return as_kernel_rows(points)


def _quantized(floats: NDArray[np.float32], step: float) -> Quantized | None:
    """None where a few far units make the steps too coarse for the others."""
    n_features = floats.shape[1] - 2
    table = np.empty((len(floats), (n_features + 1) // 2 + n_features + 2), np.int32)
    error = fill_integers(floats, step, table, table.view(np.int16))
    table[-1, :BIAS], table[-1, BIAS:] = 0, 2**31 - 1
    stride = len(floats) // 16 | 1
    ways = floats[1:-1:stride, :BIAS] - floats[:-2:stride, :BIAS]
    is_close = np.einsum("ij,ij->i", ways, ways) < (2 * _RESOLUTION * error * step) ** 2
    return None if 2 * np.count_nonzero(is_close) > len(ways) else Quantized(table, step, error)


def _scratch_for(n_units: int, n_features: int, k: int) -> Scratch:
    """This thread's working memory."""
    if n_units + n_features > _MOST_VECTORS_TO_KEEP:
        return _new_scratch(n_units, n_features, k)
    if not hasattr(_of_thread, "scratch"):
        _of_thread.scratch = lru_cache(maxsize=4)(_new_scratch)
    return _of_thread.scratch(n_units, n_features, k)


def _new_scratch(n_units: int, n_features: int, k: int) -> Scratch:
    n_panels, n_terms = -(-n_units // PANEL), n_features + (n_features + 1) // 2
    return Scratch(
        starts=np.empty(LANES, np.intp),
        listed=np.zeros(n_units + PANEL, np.uint32),
        cells=aligned((n_features + 1, LANES)),
        words=aligned((n_terms, LANES), np.int32),
        terms=np.empty(n_terms, np.uint32),
        panel_lows=aligned((n_panels, LANES)),
        slot_lows=aligned((PANEL, LANES)),
        scores=aligned((n_panels * PANEL * (k > 1), LANES)),
        lows=aligned((k + 1, LANES)),
        places=aligned((2 * k + 1, LANES)),
        candidates=np.empty((n_panels * PANEL + 1, 2), np.int64),
    )
