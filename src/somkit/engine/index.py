"""A codebook laid out for the search kernels, and the calls to them."""

import threading
from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np

from ..types import Floats, Rows, Singles
from . import pruning
from .buffers import aligned
from .kernels.exact import COSINE, MetricParams
from .kernels.patches import Patches, search_patches
from .kernels.refine import Found
from .kernels.screen import relative_error
from .kernels.search import search
from .kernels.sums import Totals
from .kernels.tables import BIAS, RADIUS, Quantized, Units, fill_floats, fill_integers
from .kernels.tile import Scratch
from .kernels.vector import HAS_INT16_PRODUCTS, LANES, PANEL
from .source import as_kernel_rows

# Rows of fewer features gain nothing from int16. In longer ones the rounding could overflow int32.
_INTEGER_FEATURES = range(4, 1 << 20)
# Neighbouring units must be this many times as far apart as rounding moves them, or most are close calls.
_RESOLUTION = 4
_MOST_VECTORS_TO_KEEP = 1 << 15
_INTEGER_SPEEDUP = 2 if LANES == 32 else 1.5  # AVX2 needs a second instruction for the addition
NO_TOTALS = Totals(np.empty(0), np.empty(0), np.empty((0, 0)), np.empty((0, 0)))
_of_thread = threading.local()


class Index:
    """The `units` of a grid with `n_columns`, scaled and centred: in float32, in int16 and in patches."""

    def __init__(self, units: Floats, params: MetricParams, n_columns: int) -> None:
        n_units, n_features = units.shape
        self._frame, self._n_columns = np.array([params.origin, params.scale]), n_columns
        self._narrow_frame = _narrowed(self._frame)
        table = np.empty((n_units + PANEL, n_features + 2), np.float32)
        self._longest = fill_floats(_with_direction(units, params), self._frame, table) ** 0.5
        table[n_units:, :BIAS], table[n_units:, BIAS:] = 0, np.inf
        if params.metric == COSINE:
            table[-1, :BIAS] = 2 * self._frame[0] * self._frame[1]  # the zero vector, for `_score_angles`
        self._units = Units(units, params, table, relative_error(n_features))
        self._in_integers = HAS_INT16_PRODUCTS and params.metric <= COSINE and n_features in _INTEGER_FEATURES
        self._n_probes: dict[int, float] = {}
        self._lock = threading.Lock()

    def search(self, rows: Rows, found: Found, totals: Totals, measure_every: int) -> bool:
        """As the kernel of that name, by the quickest way. Every way gives the same result."""
        (n_units, n_features), frame, k = self._units.codebook.shape, self._frame, found[0].shape[1]
        if rows.dtype == np.float32 and self._narrow_frame is not None:
            frame = self._narrow_frame
        elif rows.dtype == np.float32:
            rows = as_kernel_rows(rows.astype(np.float64))
        # Under the cosine, missing cells give each unit another length for each row.
        are_points = self._units.params.metric != COSINE or not np.isnan(rows.sum())
        with self._lock:  # threads that laid out the same units at once would only slow each other
            patches = self._patches_for(rows, k) if are_points else None
            quantized = self._quantized if are_points and not patches else None
        if patches:
            scratch = _kept(_new_scratch, len(patches.radii), n_features, k, True)
            chunk = _kept(pruning.new_chunk, len(patches.radii), n_features)
            return search_patches(
                rows, frame, self._units, patches, scratch, chunk, found, totals, measure_every
            )
        scratch = _kept(_new_scratch, n_units, n_features, k, k > 1)
        return search(rows, frame, self._units, quantized, scratch, found, totals, measure_every)

    def _patches_for(self, rows: Rows, k: int) -> Patches | None:
        """The patches, if the pruned search is the quicker one for these rows."""
        n_units, n_features = self._units.codebook.shape
        n_terms = np.count_nonzero(
            (rows[:LANES] != self._frame[0]).any(axis=0)
        )  # the full search skips zeros
        speedup = (_INTEGER_SPEEDUP if self._in_integers else 1) * n_features / max(int(n_terms), 1)
        job = len(rows), n_units, n_features, k, speedup
        if not (pruning.may_pay(*job) and (patches := self._patches)):
            return None
        if k not in self._n_probes:
            self._n_probes[k] = pruning.count_probes(patches, rows, self._frame, self._units.params.metric, k)
        return patches if pruning.may_pay(*job, self._n_probes[k]) else None

    @cached_property
    def _patches(self) -> Patches | None:
        return pruning.in_patches(self._units, self._n_columns)

    @cached_property
    def _quantized(self) -> Quantized | None:
        suits = self._in_integers and self._longest > 1e-15
        return _quantized(self._units.table, self._longest / RADIUS) if suits else None


def _narrowed(frame: Floats) -> Singles | None:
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


def _quantized(floats: Singles, step: float) -> Quantized | None:
    """None where a few far units make the steps too coarse for the others."""
    n_features = floats.shape[1] - 2
    table = np.empty((len(floats), (n_features + 1) // 2 + n_features + 2), np.int32)
    error = fill_integers(floats, step, table, table.view(np.int16))
    table[-PANEL:, :BIAS], table[-PANEL:, BIAS:] = 0, 2**31 - 1
    stride = len(floats) // 16 | 1
    ways = floats[1:-PANEL:stride, :BIAS] - floats[: -PANEL - 1 : stride, :BIAS]
    is_close = np.einsum("ij,ij->i", ways, ways) < (2 * _RESOLUTION * error * step) ** 2
    return None if 2 * np.count_nonzero(is_close) > len(ways) else Quantized(table, step, error)


def _kept[T](new: Callable[..., T], n_units: int, n_features: int, *options: int) -> T:
    """This thread's working memory of the kind that `new` makes."""
    if n_units + n_features > _MOST_VECTORS_TO_KEEP:
        return new(n_units, n_features, *options)
    if new.__name__ not in vars(_of_thread):
        setattr(_of_thread, new.__name__, lru_cache(maxsize=4)(new))
    return getattr(_of_thread, new.__name__)(n_units, n_features, *options)


def _new_scratch(n_units: int, n_features: int, k: int, keeps_scores: bool) -> Scratch:
    n_panels, n_terms = -(-n_units // PANEL), n_features + (n_features + 1) // 2
    return Scratch(
        starts=np.empty(LANES, np.intp),
        cells=aligned((n_features + 1, LANES)),
        words=aligned((n_terms, LANES), np.int32),
        terms=np.empty(n_terms, np.uint32),
        panel_lows=aligned((n_panels, LANES)),
        slot_lows=aligned((PANEL, LANES)),
        scores=aligned((n_panels * PANEL * keeps_scores, LANES)),
        lows=aligned((k + 1, LANES)),
        places=aligned((2 * k + 1, LANES)),
        candidates=np.empty((n_panels * PANEL + 1, 2), np.int64),
    )
