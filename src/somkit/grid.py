"""The geometry of a map: positions, neighbours, wrapping, and smoothing over the grid."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from .types import Floats, Indices, Mask, Numbers

MAX_UNITS = 4_000_000
TOPOLOGIES = ("hexagonal", "rectangular")
WRAPS = {False: False, True: True, "columns": "columns", "none": False, "torus": True, "cylinder": "columns"}

# Past this side length a side x side matrix costs more than a Fourier transform.
_LONGEST_MATRIX_SIDE = 1024
_FOURIER_BATCH_CELLS = 1 << 17  # what the cache holds


@dataclass(frozen=True)
class Grid:
    """A lattice of units, numbered row by row: ``unit = row * n_columns + column``.

    Parameters
    ----------
    shape : (rows, columns)
    topology : "hexagonal" or "rectangular"
        On hexagons odd rows shift right by 0.5, and rows are sqrt(3)/2 apart.
    wrap : False, True or "columns"
        A flat sheet, a torus, or a cylinder whose first and last columns touch. The command line's
        "none", "torus" and "cylinder" mean the same.
    """

    __module__ = "somkit"  # pickles name it, so it goes by the name that will not move

    shape: tuple[int, int]
    topology: str = "hexagonal"
    wrap: bool | str = False

    def __post_init__(self) -> None:
        sides = tuple(self.shape) if np.iterable(self.shape) else ()
        if len(sides) != 2 or not all(isinstance(side, Integral) and side >= 1 for side in sides):
            raise ValueError(f"shape must be (rows, columns), both whole and at least 1, not {self.shape!r}.")
        object.__setattr__(self, "shape", (int(sides[0]), int(sides[1])))
        if self.n_units > MAX_UNITS:
            raise ValueError(f"A map of {sides[0]} x {sides[1]} is past the limit of {MAX_UNITS:,} units.")
        if self.topology not in TOPOLOGIES:
            raise ValueError(f"topology must be 'hexagonal' or 'rectangular', not {self.topology!r}.")
        if self.wrap not in tuple(WRAPS):
            raise ValueError(f"wrap must be False, True or 'columns', not {self.wrap!r}.")
        object.__setattr__(self, "wrap", WRAPS[self.wrap])
        if self.hexagonal and self.wrap is True and self.shape[0] % 2:
            raise ValueError(
                f"A hexagonal torus needs an even number of rows, not {self.shape[0]}: "
                "odd rows are shifted, so the last row would not fit against the first."
            )

    def __reduce__(self) -> tuple[object, ...]:
        return Grid, (self.shape, self.topology, self.wrap)

    @property
    def n_units(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def hexagonal(self) -> bool:
        return self.topology == "hexagonal"

    @property
    def joined(self) -> tuple[bool, bool]:
        """Whether the edges join along x (left to right), and along y (top to bottom)."""
        return bool(self.wrap), self.wrap is True

    @property
    def row_period(self) -> int:
        """After how many rows the lattice repeats."""
        return 2 if self.hexagonal else 1

    def resized(self, factor: float) -> Grid:
        """A grid of the same kind and proportions with about `factor` times the units."""
        n_rows, n_columns = self.shape
        if n_columns == 1:  # a chain changes only in length
            n_rows = max(1, round(n_rows * factor))
        elif n_rows > 1:
            n_rows = max(1, round(n_rows * factor**0.5))
        n_rows += n_rows % self.row_period if self.wrap is True else 0
        return replace(self, shape=(n_rows, max(1, round(self.n_units * factor / n_rows))))

    @property
    def row_spacing(self) -> float:
        return 3**0.5 / 2 if self.hexagonal else 1.0

    @property
    def odd_row_shift(self) -> float:
        return 0.5 if self.hexagonal else 0.0

    @cached_property
    def positions(self) -> Floats:
        """The (x, y) of each unit on the plane, shape (n_units, 2). Touching units are 1 apart."""
        row, column = self.cells(np.arange(self.n_units))
        return np.column_stack([column + self.odd_row_shift * (row % 2), row * self.row_spacing])

    @property
    def outline(self) -> Floats:
        """The corners of a cell around its position, in order, shape (6 or 4, 2)."""
        n_corners = 6 if self.hexagonal else 4
        angles = (2 * np.arange(n_corners) - 1) * np.pi / n_corners
        return np.column_stack([np.cos(angles), np.sin(angles)]) * 0.5 / np.cos(np.pi / n_corners)

    @cached_property
    def neighbors(self) -> Indices:
        """The unit across each side of each cell, shape (n_units, 6 or 4); -1 where there is none.

        Side ``i`` runs from corner ``i`` to corner ``i + 1`` of `outline`. On a wrapped grid so narrow
        that two sides meet the same unit, that unit is listed once, and no unit is its own neighbour.
        """
        across = self.outline + np.roll(self.outline, -1, axis=0)
        x, y = np.moveaxis(self.positions[:, None] + across, -1, 0)
        row = np.rint(y / self.row_spacing).astype(np.intp)
        column = np.rint(x - self.odd_row_shift * (row % 2)).astype(np.intp)
        n_rows, n_columns = self.shape
        row = row % n_rows if self.wrap is True else row
        column = column % n_columns if self.wrap else column
        inside = (row >= 0) & (row < n_rows) & (column >= 0) & (column < n_columns)
        units = np.where(inside, row * n_columns + column, -1)
        units[units == np.arange(self.n_units)[:, None]] = -1
        for side in range(1, len(across)):
            units[(units[:, :side] == units[:, [side]]).any(axis=1), side] = -1
        return units

    def cells(self, units: ArrayLike) -> tuple[Indices, Indices]:
        """The (row, column) of each of the `units`; both are -1 for unit -1, which means no winner."""
        units = np.asarray(units)
        row, column = np.divmod(units, self.shape[1])
        return row, np.where(units < 0, -1, column)

    def distances(self, first: ArrayLike, second: ArrayLike) -> Floats:
        """Distances on the grid from the units `first` to `second`, the short way round. They broadcast."""
        return self._pair_table[2].take(self.offset_places(first, second))

    def offset_places(self, first: ArrayLike, second: ArrayLike) -> Indices:
        """Where each pair of units stands in the flattened table of `offset_distances`."""
        as_first, as_second, _ = self._pair_table
        return as_first.take(np.asarray(first)) + as_second.take(np.asarray(second))

    def touching(self, first: ArrayLike, second: ArrayLike) -> Mask:
        """Whether the units `first` and `second` share a side or a corner: 6 do on hexagons, 8 on squares."""
        return self._touching_offsets.take(self.offset_places(first, second))

    def regions(self, values: Numbers) -> Indices:
        """A number for each unit, shared by the connected units whose `values` are equal."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        unit, side = np.nonzero((self.neighbors >= 0) & (values[self.neighbors] == values[:, None]))
        links = coo_array((np.ones(len(unit)), (unit, self.neighbors[unit, side])), shape=(self.n_units,) * 2)
        return connected_components(links, directed=False)[1]

    @cached_property
    def offset_distances(self) -> tuple[Floats, Indices]:
        """The distinct distances on the grid, and a table that says which one each offset has.

        From a unit at (r, c), the unit at (r', c') has the entry
        ``table[r % 2, r' - r + rows - 1, c' - c + columns - 1]``.
        """
        lengths = self._pair_table[2]
        distinct, table = np.unique(lengths, return_inverse=True)
        return distinct, table.reshape(lengths.shape)

    def blur(self, values: Floats, sigma: float) -> Floats:
        """Sum `values`, shape (n_units, k), around each unit with Gaussian weights that peak at 1."""
        n_rows, n_columns = self.shape

        def bell(squares: Floats) -> Floats:
            # Cut off before products of two factors become denormal, which is slow and inexact.
            weights = np.exp(squares * (-0.5 / sigma**2))
            weights[squares >= 400 * sigma**2] = 0
            return weights

        if max(self.shape) > _LONGEST_MATRIX_SIDE:
            return self.convolve(values, lambda distances: bell(distances**2))
        down, right = map(bell, self._axis_squares)
        sheet = values.reshape(n_rows, n_columns, -1)
        if not self.hexagonal:
            return (down @ (right[0] @ sheet).reshape(n_rows, -1)).reshape(values.shape)
        blurred, along_rows = np.empty((n_rows, sheet[0].size)), np.empty(sheet.shape)
        for parity in (0, 1):
            # Seen from rows of this parity, the others are shifted half a cell.
            for other in (0, 1):
                np.matmul(right[other - parity], sheet[other::2], out=along_rows[other::2])
            blurred[parity::2] = down[parity::2] @ along_rows.reshape(n_rows, -1)
        return blurred.reshape(values.shape)

    def convolve(self, values: Floats, weight: Callable[[Floats], Floats]) -> Floats:
        """Sum `values`, shape (n_units, k), around each unit with any function of the grid distance.

        A Fourier transform does the work, so each sum is off by about 1e-15 of the largest one.
        """
        from scipy import fft

        # Hexagons are every second cell of a rectangular lattice with half the column spacing.
        split = 2 if self.hexagonal else 1
        row, column = self.cells(np.arange(self.n_units))
        column = column * split + row % split
        distinct, _ = self.offset_distances
        reach = distinct[np.abs(weight(distinct)) > 1e-17].max(initial=0)
        if reach == 0:
            return values * weight(distinct[:1])

        def offsets(n_cells: int, spacing: float, wraps: bool) -> Indices:
            margin = min(int(reach / spacing) + 1, n_cells)
            size = n_cells if wraps else fft.next_fast_len(n_cells + margin, real=True)
            return np.minimum(np.arange(size), size - np.arange(size))

        down = offsets(self.shape[0], self.row_spacing, self.wrap is True)
        right = offsets(self.shape[1] * split, 1 / split, bool(self.wrap))
        stencil = weight(self._length(down[:, None], right / split))
        spectrum = fft.rfft2(stencil).real[:, :, None]
        sums = np.empty(values.shape)
        batch = max(1, _FOURIER_BATCH_CELLS // stencil.size)
        for start in range(0, values.shape[1], batch):
            part = values[:, start : start + batch]
            sheet = np.zeros((*stencil.shape, part.shape[1]))
            sheet[row, column] = part
            sheet = fft.irfft2(fft.rfft2(sheet, axes=(0, 1)) * spectrum, stencil.shape, axes=(0, 1))
            sums[:, start : start + batch] = sheet[row, column]
        return sums

    @cached_property
    def _pair_table(self) -> tuple[Indices, Indices, Floats]:
        """Two numbers for each unit, whose sum over a pair is the place of its offset; and their lengths."""
        (n_rows, n_columns), (row, column) = self.shape, self.cells(np.arange(self.n_units))
        parity, down = np.arange(2)[:, None, None], np.arange(1 - n_rows, n_rows)[:, None]
        shifts = self.odd_row_shift * ((parity + down) % 2 - parity)
        lengths = self._length(down, np.arange(1 - n_columns, n_columns) + shifts)
        as_second = row * lengths.shape[2] + column
        return row % 2 * lengths[0].size + as_second[-1] - as_second, as_second, lengths

    @cached_property
    def _touching_offsets(self) -> Mask:
        return self._pair_table[2] < 1.5

    @cached_property
    def _axis_squares(self) -> tuple[Floats, Floats]:
        """Squared distances between rows, and between columns shifted by 0, +1 or -1 half cells."""
        rows, columns = np.arange(self.shape[0]), np.arange(self.shape[1])
        shifts = np.array([0, 0.5, -0.5] if self.hexagonal else [0])[:, None, None]
        down, right = rows - rows[:, None], columns - columns[:, None] + shifts
        return self._length(down, 0) ** 2, self._length(0, right) ** 2

    def _length(self, rows_apart: ArrayLike, columns_apart: ArrayLike) -> Floats:
        down, right = np.abs(rows_apart), np.abs(columns_apart)
        if self.wrap is True:
            down = np.minimum(down, self.shape[0] - down)
        if self.wrap:
            right = np.minimum(right, self.shape[1] - right)
        # 3/4 is exact where sqrt(3)/2 squared is not, and a bubble tests `distance < radius` strictly.
        return np.sqrt((0.75 if self.hexagonal else 1.0) * down**2 + right**2)
