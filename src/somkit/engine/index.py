"""A codebook laid out for the search kernels, and the calls to them."""

import threading
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..sampling import stratified
from ..types import Floats, Rows, Singles
from . import costs, pruning
from .buffers import aligned
from .kernels.exact import COSINE, MetricParams
from .kernels.patches import Patches
from .kernels.projection import Projection
from .kernels.refine import Found
from .kernels.screen import relative_error
from .kernels.search import search
from .kernels.sums import Totals
from .kernels.tables import BIAS, RADIUS, Table, Units, fill_floats, fill_integers
from .kernels.tile import Scratch
from .kernels.vector import HAS_INT16_PRODUCTS, LANES, PANEL
from .projection import projections
from .source import as_kernel_rows

# Rows of fewer features gain nothing from int16. In longer ones the rounding could overflow int32.
_INTEGER_FEATURES = range(4, 1 << 20)
# Neighbouring units must be this many times as far apart as rounding moves them, or most are close calls.
_RESOLUTION = 4
_MOST_ERROR = 1e-3  # of float32, beyond which the bounds of a shortcut do not hold
_ROWS_TO_TRY = 32
_MOST_VECTORS_TO_KEEP = 1 << 15
NO_TOTALS = Totals(np.empty(0), np.empty(0), np.empty((0, 0)), np.empty((0, 0)))
_of_thread = threading.local()


class Screen(NamedTuple):
    """The table that a tile is scored against, with at most one shortcut."""

    table: Table
    patches: Patches | None = None
    projection: Projection | None = None


class Index:
    """The `units` of a grid with `n_columns`, scaled and centred, and the screens of them."""

    def __init__(self, units: Floats, params: MetricParams, n_columns: int) -> None:
        n_units, n_features = units.shape
        self._frame, self._n_columns = np.array([params.origin, params.scale]), n_columns
        self._narrow_frame = _narrowed(self._frame)
        table = self._floats = np.empty((n_units + PANEL, n_features + 2), np.float32)
        points = _with_direction(units, params)
        self._longest = fill_floats(points, self._frame, table) ** 0.5
        table[n_units:, :BIAS], table[n_units:, BIAS:] = 0, np.inf
        if params.metric == COSINE:
            table[-1, :BIAS] = 2 * self._frame[0] * self._frame[1]  # the zero vector, for `_score_angles`
        self._units = Units(units, params, relative_error(n_features))
        self._in_integers = HAS_INT16_PRODUCTS and params.metric <= COSINE and n_features in _INTEGER_FEATURES
        self._takes_shortcuts = points is units and self._units.error < _MOST_ERROR and self._longest > 1e-15
        self._chosen: dict[int, Screen] = {}
        self._lock = threading.Lock()

    def search(self, rows: Rows, found: Found, totals: Totals, measure_every: int) -> bool:
        """As the kernel of that name, by the quickest screen. Every screen gives the same result."""
        if rows.dtype == np.float32 and self._narrow_frame is None:
            rows = as_kernel_rows(rows.astype(np.float64))
        # Under the cosine, missing cells give each unit another length for each row.
        if self._units.params.metric == COSINE and np.isnan(rows.sum()):
            screen = Screen(Table(self._floats))
        else:
            with self._lock:  # threads that laid out the same units at once would only slow each other
                screen = self._chosen.get(k := found[0].shape[1]) or self._choose(rows, k)
        return self._run(screen, rows, found, totals, measure_every)[0]

    def _run(
        self, screen: Screen, rows: Rows, found: Found, totals: Totals = NO_TOTALS, measure_every: int = 0
    ) -> tuple[bool, int, int]:
        (table, patches, projection), (n_units, n_features) = screen, self._units.codebook.shape
        frame, k = self._narrow_frame if rows.dtype == np.float32 else self._frame, found[0].shape[1]
        n_candidates = (n_units + LANES) * (LANES if patches else 1)
        keeps_scores = bool(k > 1 or patches or projection)
        scratch = _kept(_new_scratch, len(table.rows) - PANEL, n_features, k, n_candidates, keeps_scores)
        pruned = patches and (patches, _kept(pruning.new_probes, len(patches.radii)))
        return search(
            rows, frame, self._units, table, pruned, projection, scratch, found, totals, measure_every
        )

    def _choose(self, rows: Rows, k: int) -> Screen:
        """Try each shortcut that may pay on a few of the rows, and count the work that it leaves."""
        n_units, n_features = self._units.codebook.shape
        job = costs.Job(len(rows), n_units, n_features, n_features, k, self._in_integers)
        best, least = None, job.in_full()
        if not (self._takes_shortcuts and (job.may_prune(least) or job.may_project(least))):
            return self._whole
        few = as_kernel_rows(rows[stratified(len(rows), _ROWS_TO_TRY)])
        found = np.empty((len(few), k), np.intp), np.empty((len(few), k))
        job = job._replace(n_terms=int(np.count_nonzero((few[:LANES] != self._frame[0]).any(axis=0))))
        least = job.in_full()
        if job.may_project(least) and self._units.params.metric <= COSINE and not np.isnan(few).any():
            for table, projection in projections(self._floats, self._units, job.most_axes):
                screen = Screen(table, projection=projection)
                cost = job.projected(len(projection.axes), self._run(screen, few, found)[2] / len(few))
                if cost >= least:
                    break
                best, least = screen, cost
        if job.may_prune(least) and job.pruned(self._run(self._pruned, few, found)[1] / len(few)) < least:
            best = self._pruned
        return self._chosen.setdefault(k, best or self._whole)

    @cached_property
    def _whole(self) -> Screen:
        if self._in_integers and self._longest > 1e-15:
            table = _quantized(self._floats, self._longest / RADIUS)
            if _is_resolved(self._floats, table):
                return Screen(table)
        return Screen(Table(self._floats))

    @cached_property
    def _pruned(self) -> Screen:
        members, table = pruning.members_of(len(self._units.codebook), self._n_columns), self._whole.table
        floats, radii = pruning.balls_around(self._floats, members, self._units)
        centres = _quantized(floats, table.step) if table.step else Table(floats)
        radii += (centres.error + table.error) * table.step
        patches = Patches(members, pruning.in_lanes(table.rows, members), radii)
        return Screen(centres._replace(error=table.error), patches)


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
    if params.metric != COSINE or units.any(axis=1).all():
        return units
    points = units.copy()
    points[~points.any(axis=1), params.scale.argmax()] = 3 / params.scale.max()
    return as_kernel_rows(points)


def _quantized(floats: Singles, step: float) -> Table:
    n_features = floats.shape[1] - 2
    rows = np.empty((len(floats), (n_features + 1) // 2 + n_features + 2), np.int32)
    error = fill_integers(floats, step, rows, rows.view(np.int16))
    rows[-PANEL:, :BIAS], rows[-PANEL:, BIAS:] = 0, 2**31 - 1
    return Table(rows, step, error)


def _is_resolved(floats: Singles, integers: Table) -> bool:
    """False where a few far units make the steps too coarse for the others."""
    stride = len(floats) // 16 | 1
    ways = floats[1:-PANEL:stride, :BIAS] - floats[: -PANEL - 1 : stride, :BIAS]
    is_close = np.einsum("ij,ij->i", ways, ways) < (2 * _RESOLUTION * integers.error * integers.step) ** 2
    return 2 * np.count_nonzero(is_close) <= len(ways)


def _kept[T](new: Callable[..., T], *sizes: int) -> T:
    """This thread's working memory of the kind that `new` makes."""
    if sum(sizes[:2]) > _MOST_VECTORS_TO_KEEP:
        return new(*sizes)
    if new.__name__ not in vars(_of_thread):
        setattr(_of_thread, new.__name__, lru_cache(maxsize=6)(new))
    return getattr(_of_thread, new.__name__)(*sizes)


def _new_scratch(n_points: int, n_features: int, k: int, n_candidates: int, keeps_scores: bool) -> Scratch:
    n_panels, n_terms = -(-n_points // PANEL), n_features + (n_features + 1) // 2
    return Scratch(
        starts=np.empty(LANES, np.intp),
        cells=aligned((n_features + 1, LANES)),
        words=aligned((n_terms + 1, LANES), np.int32),
        terms=np.empty(n_terms, np.uint32),
        panel_lows=aligned((n_panels, LANES)),
        slot_lows=aligned((PANEL, LANES)),
        scores=aligned((n_panels * PANEL * keeps_scores, LANES)),
        lows=aligned((k + 1, LANES)),
        places=aligned((2 * k + 1, LANES)),
        candidates=np.empty((n_candidates, 2), np.int64),
    )
