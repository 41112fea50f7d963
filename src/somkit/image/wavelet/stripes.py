"""A stripe is the part of every band that lies over the same rows of pixels.

Stripes have their own maps and their own streams, so they are coded side by side in bounded memory.
The transform spans the whole picture, so they leave no seams.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..ranges import Coder, Reader, Writer
from . import maps
from .entropy import code_values
from .layout import LOW_PASS, Band, Layout
from .transform import MOST_LEVELS, Plane, Shape

Bands = list[list[list[Plane]]]

_STRIPE_PIXELS = 1 << 21


@dataclass(frozen=True)
class Stripe:
    """`tops` holds the stripe's first row in the bands of each level."""

    layout: Layout
    tops: list[int]

    def part(self, bands: Bands, band: Band) -> Plane:
        whole = bands[band.plane][band.level][band.orientation % LOW_PASS]
        return whole[self.tops[band.level] : self.tops[band.level] + band.height]

    def gather(self, bands: Bands) -> Plane:
        """The stripe's coefficients in one flat array."""
        flat = np.zeros(self.layout.size, np.float32)
        for band in self.layout.bands:
            band.of(flat)[:] = self.part(bands, band)
        return flat

    def restore(self, winners: maps.Winners, step: float, bands: Bands) -> None:
        """Write the winners' weights into `bands`, which hold zeros."""
        values = winners.values.astype(np.int32, copy=False)
        for band in self.layout.bands:
            codebook = maps.LATTICE if band.orientation == LOW_PASS else winners.codebook(band.orientation)
            maps.look_up(values, band, maps.partner(band), codebook, step, self.part(bands, band))

    def write(self, winners: maps.Winners) -> bytes:
        writer, values = Writer(), winners.values.astype(np.int32)
        for low in self._low_passes(values):
            low[:, 1:] = np.diff(low, axis=1)
            low[1:, 0] = np.diff(low[:, 0])
        code_values(writer, self.layout, values)
        _code_shifts(writer, winners.shifts)
        return writer.finish()

    def read(self, data: bytes) -> maps.Winners:
        reader, values = Reader(data), np.zeros(self.layout.size, np.int32)
        code_values(reader, self.layout, values)
        shifts = _code_shifts(reader, np.zeros(maps.SHIFTS_SHAPE, np.int32))
        reader.finish()
        for low in self._low_passes(values):
            low[:, 0] = np.cumsum(low[:, 0])
            low[:] = np.cumsum(low, axis=1)
        return maps.Winners(values, shifts)

    def _low_passes(self, values: NDArray[np.int32]) -> list[NDArray[np.int32]]:
        return [band.of(values) for band in self.layout.bands if band.orientation == LOW_PASS]


def cut(height: int, width: int, shapes: list[list[Shape]], n_planes: int) -> list[Stripe]:
    """Stripes of about equal height, each a whole number of the coarsest band's rows."""
    n_units = -(-height >> MOST_LEVELS)
    n_stripes = min(-(-height * width // _STRIPE_PIXELS), n_units)
    edges = [number * n_units // n_stripes << MOST_LEVELS for number in range(n_stripes + 1)]
    depths = [len(shapes) - 1, *range(len(shapes) - 1, 0, -1)]
    stripes = []
    for top, bottom in pairwise(edges):
        parts = [
            [(min(rows, bottom >> depth) - (top >> depth), columns) for rows, columns in level]
            for level, depth in zip(shapes, depths, strict=True)
        ]
        stripes.append(Stripe(Layout(parts, n_planes), [top >> depth for depth in depths]))
    return stripes


def _code_shifts(coder: Coder, shifts: NDArray[np.int32]) -> NDArray[np.int32]:
    """Most shifts are zero or nearly. A map begins with whether it has any."""
    sizes = np.abs(np.arange(-maps.LARGEST_SHIFT, maps.LARGEST_SHIFT + 1))
    counts = 4096 // (1 + sizes[None]) ** 3
    symbols = (shifts.reshape(len(shifts), -1) + maps.LARGEST_SHIFT).astype(np.int32)
    for number in np.flatnonzero(coder.numbers(shifts.any(axis=(1, 2)), 2)):
        coder.grouped(symbols[number], np.array([0, symbols.shape[1]], np.int32), counts, len(sizes))
    return symbols.reshape(shifts.shape) - maps.LARGEST_SHIFT
