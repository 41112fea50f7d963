"""A codebook laid out for the search kernels, and the calls to them."""

import threading
from collections.abc import Callable, Iterator
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ..sampling import scattered
from ..types import Floats, Rows, Singles
from . import pruning
from .buffers import aligned
from .copies import distinct_rows
from .costs import Job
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
_FEWEST_ROWS = 256  # for which anything but the table of floats is laid out
_SCATTERED = scattered(32)  # where the rows stand that a screen is tried on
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
        self._takes_shortcuts = points is units and self._longest > 1e-15
        self._chosen: dict[int, Screen] = {}
        self._lock = threading.Lock()

    def search(self, rows: Rows, n_rows: int, found: Found, totals: Totals, measure_every: int) -> bool:
        """As the kernel of that name, by the screen that is quickest if each thread has `n_rows` in all."""
        if rows.dtype == np.float32 and self._narrow_frame is None:
            rows = as_kernel_rows(rows.astype(np.float64))
        # Under the cosine, missing cells give each unit another length for each row.
        if self._units.params.metric == COSINE and np.isnan(rows.sum()):
            screen = Screen(Table(self._floats))
        else:
            with self._lock:  # threads that laid out the same units at once would only slow each other
                screen = self._chosen.get(k := found[0].shape[1]) or self._choose(rows, n_rows, k)
        return self._run(screen, rows, found, totals, measure_every)[0]

    def _run(
        self, screen: Screen, rows: Rows, found: Found, totals: Totals = NO_TOTALS, measure_every: int = 0
    ) -> tuple[bool, int, int]:
        (table, patches, projection), (n_units, n_features) = screen, self._units.codebook.shape
        frame, k = self._narrow_frame if rows.dtype == np.float32 else self._frame, found[0].shape[1]
        scratch = _kept(_new_scratch, n_units, n_features, k, patches is not None, projection is not None)
        pruned = (patches, _kept(pruning.new_probes, n_units)) if patches else None
        return search(
            rows, frame, self._units, table, pruned, projection, scratch, found, totals, measure_every
        )

    def _choose(self, rows: Rows, n_rows: int, k: int) -> Screen:
        """Try each screen that may pay on a few of the rows, and count the work that it leaves."""
        if n_rows < _FEWEST_ROWS or not self._takes_shortcuts:
            return Screen(Table(self._floats))
        few = as_kernel_rows(rows.take((_SCATTERED * len(rows)).astype(np.intp), axis=0))
        found = np.empty((len(few), k), np.intp), np.empty((len(few), k))
        n_terms = int(np.count_nonzero((few[:LANES] != self._frame[0]).any(axis=0)))
        job = Job(n_rows, len(self._units.codebook), rows.shape[1], n_terms, k, self._in_integers)

        def work_of(screen: Screen) -> tuple[float, float]:
            _, n_probes, n_exact = self._run(screen, few, found)
            return n_probes / len(few), n_exact / len(few)

        options = self._options(job, work_of, is_complete=not np.isnan(few).any())
        return self._chosen.setdefault(k, min(options, key=itemgetter(0))[1])

    def _options(
        self, job: Job, work_of: Callable[[Screen], tuple[float, float]], is_complete: bool
    ) -> Iterator[tuple[float, Screen]]:
        """The screens with a chance, and their costs. `work_of` counts a row's probes and exact scores."""
        least = job.in_full()
        if job.may_project(least) and self._units.params.metric <= COSINE and is_complete:
            for table, projection in projections(self._floats, self._units, job.most_axes):
                screen = Screen(table, projection=projection)
                if (cost := job.projected(len(projection.axes), work_of(screen)[1])) >= least:
                    break
                yield (least := cost), screen
            if least < job.in_full() and not job.may_prune(least):
                return
        table = Table(self._floats)
        if job.in_integers:
            integers = _quantized(self._floats, self._longest / RADIUS)
            job = job._replace(in_integers=job.integers_pay(work_of(Screen(integers))[1]))
            table = integers if job.in_integers else self._without_copies(job.k)
        yield job.in_full(), Screen(table)
        if job.may_prune(min(least, job.in_full())):
            screen = self._in_patches(table)
            yield job.pruned(work_of(screen)[0]), screen

    def _without_copies(self, k: int) -> Table:
        """The table of floats. A unit's later copies can never win, and would make its rows close calls."""
        rows = self._floats.copy()
        if k == 1:
            firsts, places = distinct_rows(self._units.codebook)
            rows[np.flatnonzero(firsts[places] != np.arange(len(places))), BIAS:] = np.inf
        return Table(rows)

    def _in_patches(self, table: Table) -> Screen:
        members = pruning.members_of(len(self._units.codebook), self._n_columns)
        boxes = pruning.boxes_around(self._floats, members, self._units.params.metric)
        return Screen(table, Patches(members, pruning.in_lanes(table.rows, members), boxes))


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


def _kept[T](new: Callable[..., T], *sizes: int) -> T:
    """This thread's working memory of the kind that `new` makes."""
    if sum(sizes[:2]) > _MOST_VECTORS_TO_KEEP:
        return new(*sizes)
    if new.__name__ not in vars(_of_thread):
        setattr(_of_thread, new.__name__, lru_cache(maxsize=6)(new))
    return getattr(_of_thread, new.__name__)(*sizes)


def _new_scratch(n_units: int, n_features: int, k: int, is_pruned: bool, is_projected: bool) -> Scratch:
    n_panels, n_terms = 0 if is_pruned else -(-n_units // PANEL), n_features + (n_features + 1) // 2
    keeps_scores, n_candidates = k > 1 or is_projected, (n_units + LANES) * (LANES if is_pruned else 1)
    return Scratch(
        starts=np.empty(LANES, np.intp),
        cells=aligned((n_features + 1, LANES)),
        words=aligned((n_terms + 1, LANES), np.int32),
        terms=np.empty(n_terms, np.uint32),
        panel_lows=aligned((n_panels, LANES)),
        slot_lows=aligned((PANEL, LANES)),
        scores=aligned((n_panels * PANEL * keeps_scores, LANES)),
        picked=aligned((min(k, n_panels) * PANEL, LANES)),
        lows=aligned((k + 1, LANES)),
        places=aligned((2 * k + 1, LANES)),
        candidates=np.empty((n_candidates, 2), np.int64),
    )
