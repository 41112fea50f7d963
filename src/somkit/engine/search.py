"""The winner search as the rest of somkit uses it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .index import grouped_index, plain_index, scratch_for
from .kernels.search import Index, Scratch, search
from .kernels.vector import LANES
from .source import Block, HeldRows, Source, as_kernel_rows, refuse_infinity
from .space import Space
from .statistics import UnitSums

Floats = NDArray[np.float64]
Units = NDArray[np.intp]
Finder = Callable[[NDArray[Any], int], tuple[Units, Floats]]

_EVERY_ROW = 0
_NO_ROW = -1
_ERROR_SAMPLE = 4096
_LEAST_CONTRAST = 1.4
_DOUBTFUL_CELLS = 1 << 21


class Search:
    """Finds the winners of one codebook, (n_units, n_features) in the user's own units, in one space."""

    def __init__(self, codebook: Floats, space: Space) -> None:
        if codebook.ndim != 2 or codebook.size == 0 or codebook.shape[1:] != space.scale.shape:
            raise ValueError(
                f"A codebook of shape {codebook.shape} does not fit {len(space.scale)} features."
            )
        if not np.isfinite(codebook).all():
            raise ValueError("The codebook holds NaN or infinity.")
        self.codebook = as_kernel_rows(np.asarray(codebook, np.float64))
        self.space = space
        self._spare_scratch: defaultdict[tuple[int, ...], list[Scratch]] = defaultdict(list)
        self.units = as_kernel_rows(space.normalize_units(self.codebook))
        self.ruler, self._zoom = space.ruler_around(self.units)
        self.layouts: dict[Any, Any] = {}  # the units as each kind of `HeldRows` has laid them out

    def __reduce__(self) -> tuple[Any, ...]:
        return Search, (self.codebook, self.space)

    @property
    def origin(self) -> Floats:
        """A point amid the units, from which sums of rows are measured."""
        return self.ruler.origin

    def predict(self, source: Source) -> Units:
        """Each row's winner, or -1 for a row with no usable value."""
        units = np.empty((source.n_rows, 1), np.intp)
        self._fill(source, units, None)
        return units[:, 0]

    def winners(self, source: Source, k: int = 1) -> tuple[Units, Floats]:
        """Each row's `k` nearest units and their distances, nearest first; -1 and NaN where it has none."""
        units, distances = self._results(source.n_rows, k)
        self._fill(source, units, distances)
        distances /= self._zoom
        return units, distances

    def accumulate(self, source: Source, has_gaps: bool = True) -> UnitSums:
        """Sum the rows by winner. The error is measured on a few thousand rows, evenly spread."""
        unmeasured = (1 << (source.n_rows // (2 * _ERROR_SAMPLE)).bit_length()) - 1
        return source.add_up(
            partial(self._accumulate, self._plan(source), unmeasured, has_gaps), self.codebook.size
        )

    def finder(self, source: Source) -> Finder:
        """`winners` for use inside `total` or `add_up`, on one block's rows after `Space.normalize`."""
        plan = self._plan(source)

        def find(rows: NDArray[Any], k: int) -> tuple[Units, Floats]:
            units, distances = self._results(len(rows), k)
            self._search(plan, rows, units, distances, _EVERY_ROW)
            return units, distances / self._zoom

        return find

    def _results(self, n_rows: int, k: int) -> tuple[Units, Floats]:
        if not isinstance(k, int | np.integer) or not 1 <= k <= len(self.codebook):
            raise ValueError(f"k must be a whole number from 1 to the {len(self.codebook)} units, not {k!r}.")
        return np.empty((n_rows, k), np.intp), np.empty((n_rows, k))

    def _accumulate(self, plan: list[Index], unmeasured: int, has_gaps: bool, block: Block) -> UnitSums:
        block = block._replace(rows=self.space.normalize(block.rows))
        units, distances = self._results(len(block.rows), 1)
        self._search(plan, block.rows, units, distances, unmeasured)
        sums = UnitSums.of(block, units[:, 0], len(self.codebook), self.origin, has_gaps)
        sums.add_errors(distances[:: unmeasured + 1, 0] / self._zoom, block.weights[:: unmeasured + 1])
        return sums

    def _fill(self, source: Source, units: Units, distances: Floats | None) -> None:
        plan = self._plan(source)
        if type(source) is not Source:
            found = source.add_up(
                partial(self._found, plan, units.shape[1]), self.codebook.size, "Finding winners"
            )
            np.concatenate([pair[0] for pair in found], out=units)
            np.concatenate([pair[1] for pair in found], out=distances)
            return

        def fill(block: Block) -> int:
            rows, here = self.space.normalize(block.rows), slice(block.start, block.start + len(block.rows))
            if distances is None:
                self._search(plan, rows, units[here], np.empty((len(rows), 1)), _NO_ROW)
            else:
                self._search(plan, rows, units[here], distances[here], _EVERY_ROW)
            return len(rows)

        source.total(fill, self.codebook.size, "Finding winners")

    def _found(self, plan: list[Index], k: int, block: Block) -> list[tuple[Units, Floats]]:
        units, distances = self._results(len(block.rows), k)
        self._search(plan, self.space.normalize(block.rows), units, distances, _EVERY_ROW)
        return [(units, distances)]

    def _plan(self, source: Source) -> list[Index]:
        """The index to begin with. Both give the same winners, so threads may swap it as they go."""
        n_units, n_features = self.codebook.shape
        if source.n_features != n_features:
            raise ValueError(
                f"The rows have {source.n_features} features, but the codebook has {n_features}."
            )
        if source.holds_rows:
            return []  # few rows, if any, will need one
        worth_grouping = (
            n_units >= 96 and source.n_rows >= 2048 and source.n_rows * self.codebook.size > 1 << 26
        )
        return [self._grouped if worth_grouping and self._has_contrast(source) else self._plain]

    def _has_contrast(self, source: Source) -> bool:
        """Whether most of the map is well beyond a row's nearest part; if not, no group can be skipped."""
        if type(source) is not Source:
            return True  # rows that live elsewhere are not fetched for this
        few = replace(source, matrix=source.block(0, 32).rows, weights=None)
        distances = Search(self._seeds, self.space).winners(few, len(self._seeds) // 2)[1]
        return bool(np.mean(distances[:, -1] < _LEAST_CONTRAST * distances[:, 0]) < 0.6)

    def _search(self, plan: list[Index], rows: Any, units: Units, distances: Floats, unmeasured: int) -> None:
        if not isinstance(rows, np.ndarray):
            return self._search_held(rows, units, distances, unmeasured)
        index, k = plan[0] if plan else self._plain, units.shape[1]
        spare = self._spare_scratch[len(index.weights), len(index.radii), k]
        try:
            scratch = spare.pop()
        except IndexError:
            scratch = scratch_for(index, k)
        n_scored, has_far_rows = search(rows, self.ruler, index, scratch, units, distances, unmeasured)
        spare.append(scratch)
        if has_far_rows:
            refuse_infinity(rows)
        # Sorting scores the centres once more and costs about as much as four panels.
        if index.bounds[0] and n_scored * LANES / len(rows) + index.bounds[0] + 4 > len(self.codebook) / 6:
            plan[0] = self._plain

    def _search_held(self, rows: HeldRows, units: Units, distances: Floats, unmeasured: int) -> None:
        """What the rows' own screen leaves in doubt is settled by the kernel that defines a winner."""
        doubtful = rows.screen(self, units, distances, unmeasured)
        step = max(1, _DOUBTFUL_CELLS // self.codebook.shape[1])
        for start in range(0, len(doubtful), step):
            some = doubtful[start : start + step]
            found = self._results(len(some), units.shape[1])
            self._search([], self.space.normalize(as_kernel_rows(rows.plain(some))), *found, _EVERY_ROW)
            units[some], distances[some] = found

    @property
    def _points(self) -> Floats:
        """The units as the screen sees them: under the cosine, one with no direction lies far off."""
        if self.space.metric != "cosine":
            return self.units
        points, scale = self.units.astype(np.float64), self.space.scale
        points[~points.any(axis=1), scale.argmax()] = 3 / scale.max()
        return points

    @cached_property
    def _plain(self) -> Index:
        return plain_index(self.units, self.ruler, self._points)

    @cached_property
    def _seeds(self) -> Floats:
        """One unit a group. The golden ratio keeps them from falling into a few columns of the grid."""
        n_units = len(self.units)
        steps = np.arange(6 * round(n_units**0.5 / 4))
        return self._points[((steps + steps * 0.618034 % 1) * n_units / len(steps)).astype(np.intp)]

    @cached_property
    def _grouped(self) -> Index:
        """Group the units by a step of k-means, itself a search, from seeds spread over the map."""
        points, centres = self._points, self._seeds
        space = replace(self.space, metric="euclidean") if self.space.metric == "cosine" else self.space
        units = Source(points, n_jobs=1)
        centres = Search(centres, space).accumulate(units, has_gaps=False).means(keep=centres)
        groups, gaps = Search(centres, space).winners(units)
        return grouped_index(self.units, self.ruler, points, centres, groups[:, 0], gaps[:, 0] * self._zoom)
