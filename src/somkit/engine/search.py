"""The winner search as the rest of somkit uses it."""

import threading
from functools import partial
from typing import Any

import numpy as np

from ..grid import Grid
from ..types import Floats, Units
from . import plain
from .block_space import BlockSpace
from .buffers import reused
from .index import NO_TOTALS, Index
from .kernels.exact import COSINE
from .kernels.sums import Totals
from .source import Block, HeldRows, Source, as_kernel_rows, refuse_infinity
from .space import Space
from .statistics import UnitSums
from .threads import thread_count

Found = tuple[Units, Floats]

_EVERY_ROW = 1
_NO_ROW = 0
_WITHOUT_A_KERNEL = 16
_DOUBTFUL_CELLS = 1 << 21


def error_step(source: Source) -> int:
    """An epoch's error is measured on one row in this many: a few thousand, evenly spread."""
    fewest = 4096 if source.n_features <= 256 else 1024
    return 1 << (source.n_rows // (2 * fewest)).bit_length()


class Search:
    """Finds the winners of one codebook, (n_units, n_features) in the user's own units, in one space.

    The units' `grid` changes no result. It says which units lie together, by which a large map is pruned.
    """

    def __init__(self, codebook: Floats, space: Space, grid: Grid | None = None) -> None:
        if codebook.ndim != 2 or codebook.size == 0 or codebook.shape[1:] != space.scale.shape:
            raise ValueError(
                f"A codebook of shape {codebook.shape} does not fit {len(space.scale)} features."
            )
        if space.metric == "cosine" and not np.isfinite(codebook).all():  # elsewhere the space notices
            raise ValueError("The codebook holds NaN or infinity.")
        self.codebook = as_kernel_rows(np.asarray(codebook, np.float64))
        self.space, self.grid = space, grid
        self.units = as_kernel_rows(space.normalize_units(self.codebook))
        self.params, self._zoom = space.stand_in.params_around(self.units)
        self.layouts: dict[Any, Any] = {}  # the units as each kind of `HeldRows` has laid them out
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return Search, (self.codebook, self.space, self.grid)

    @property
    def origin(self) -> Floats:
        """A point amid the units, from which sums of rows are measured."""
        return self.params.origin

    @property
    def row_cost(self) -> int:
        """About how many of a kernel's multiplications the search for one row is worth."""
        return self.codebook.size * (1 if self.space.has_kernel else _WITHOUT_A_KERNEL)

    def predict(self, source: Source) -> Units:
        """Each row's winner, or -1 for a row with no usable value."""
        if known := self._recall(source, slice(0, source.n_rows), 1):
            return known[0][:, 0]
        units = np.empty((source.n_rows, 1), np.intp)
        self._fill(source, units, None)
        return units[:, 0]

    def winners(self, source: Source, k: int = 1) -> Found:
        """Each row's `k` nearest units and their distances, nearest first; -1 and NaN where it has none."""
        found = self._results(source.n_rows, k)
        if known := self._recall(source, slice(0, source.n_rows), k):
            return known
        self._fill(source, *found)
        return found

    def accumulate(self, source: Source, has_missing: bool = True) -> UnitSums:
        """Sum the rows by winner."""
        add_up = partial(self._accumulate, error_step(source), has_missing)
        return source.add_up(add_up, self.row_cost)

    def normalized(self, block: Block) -> Block:
        """A block as `find` and `UnitSums` take it."""
        return block._replace(rows=self.space.normalize(block.rows))

    def find(self, block: Block, k: int = 1) -> Found:
        """`winners` of one `normalized` block, for use inside `total` or `add_up`."""
        if block.source and (known := self._recall(block.source, block.span, k)):
            return known
        found = self._results(len(block.rows), k)
        self._search(block, found, _EVERY_ROW)
        return found[0], np.divide(found[1], self._zoom, out=found[1])

    def rank_and_sum(
        self, block: Block, k: int, measure_every: int, has_missing: bool
    ) -> tuple[Units, UnitSums]:
        """The first `k` units of each row of a `normalized` block, and the rows summed by winner.

        The units are valid until this thread's next call.
        """
        shape = len(block.rows), min(k, len(self.codebook))
        units, distances = found = reused("units", shape, np.intp), reused("distances", shape, np.float64)
        if isinstance(block.rows, np.ndarray) and self.space.has_kernel:
            sums = UnitSums.zeros(len(self.codebook), self.origin, has_missing)
            self._search(block, found, measure_every, sums.totals_for(block))
        else:
            self._search(block, found, measure_every)
            sums = UnitSums.of(block, units[:, 0].copy(), len(self.codebook), self.origin, has_missing)
        sums.add_errors(distances[::measure_every, 0] / self._zoom, block.weights[::measure_every])
        return units, sums

    def _recall(self, source: Source, rows: slice, k: int) -> Found | None:
        memo = source.memo
        return memo.recall(source, rows, k) if memo and memo.serves(self, source, k) else None

    def _results(self, n_rows: int, k: int) -> Found:
        if not isinstance(k, int | np.integer) or not 1 <= k <= len(self.codebook):
            raise ValueError(f"k must be a whole number from 1 to the {len(self.codebook)} units, not {k!r}.")
        return np.empty((n_rows, k), np.intp), np.empty((n_rows, k))

    def _accumulate(self, measure_every: int, has_missing: bool, block: Block) -> UnitSums:
        return self.rank_and_sum(self.normalized(block), 1, measure_every, has_missing)[1]

    def _fill(self, source: Source, units: Units, distances: Floats | None) -> None:
        if type(source) is not Source:
            parts = source.add_up(partial(self._listed, units.shape[1]), self.row_cost, "Finding winners")
            np.concatenate([part[0] for part in parts], out=units)
            np.concatenate([part[1] for part in parts], out=distances)
            return

        def fill(block: Block) -> int:
            block, here = self.normalized(block), block.span
            if distances is None:
                self._search(block, (units[here], np.empty((len(block.rows), 1))), _NO_ROW)
            else:
                self._search(block, (units[here], distances[here]), _EVERY_ROW)
                distances[here] /= self._zoom
            return 0

        source.total(fill, self.row_cost, "Finding winners")

    def _listed(self, k: int, block: Block) -> list[Found]:
        return [self.find(self.normalized(block), k)]

    def _search(self, block: Block, found: Found, measure_every: int, totals: Totals = NO_TOTALS) -> None:
        self.space.check_width(block.rows.shape[1] if block.source is None else block.source.n_features)
        if not isinstance(block.rows, np.ndarray):
            return self._search_held(block.rows, found, measure_every)
        rows = block.rows
        if isinstance(self.space, BlockSpace):
            refuse_infinity(rows)
            self.space.search(rows, self.units, found)
            return np.copyto(found[1], found[1] * self._zoom)
        cost = plain.search_cost(
            len(rows), len(self.units), rows.shape[1], self.params.metric, found[0].shape[1]
        )
        if self.params.metric != COSINE and plain.budget.allows(cost):
            refuse_infinity(rows)
            plain.search(rows, self.units, self.params, found)
            return plain.add_to_units(rows, found[0], totals) if len(totals.sums) else None
        share = block.source.n_rows // thread_count(block.source.n_jobs) if block.source else 0
        has_far_rows = self._index.search(rows, max(len(rows), share), found, totals, measure_every)
        if has_far_rows or self.space.ignores_features:  # times 0, an infinity would pass for a missing cell
            refuse_infinity(rows)

    def _search_held(self, rows: HeldRows, found: Found, measure_every: int) -> None:
        """What the rows' own screen leaves in doubt is refined by the kernel that defines a winner."""
        units, distances = found
        is_tuned = self.space.has_kernel
        doubtful = rows.screen(self, units, distances, measure_every) if is_tuned else np.arange(len(units))
        step = max(1, _DOUBTFUL_CELLS // self.codebook.shape[1])
        for start in range(0, len(doubtful), step):
            some = doubtful[start : start + step]
            refined = self._results(len(some), units.shape[1])
            self._search(self.normalized(Block.of(rows.plain(some))), refined, _EVERY_ROW)
            units[some], distances[some] = refined

    @property
    def _index(self) -> Index:
        with self._lock:  # one for all the threads
            if Index not in self.layouts:
                self.layouts[Index] = Index(self.units, self.params, self.grid.shape[1] if self.grid else 1)
        return self.layouts[Index]
