"""A stripe is the part of every band that lies over the same rows of pixels.

Stripes have their own streams, so they are coded side by side in bounded memory.
The transform spans the whole picture, so they leave no seams.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..ranges import Reader, Writer
from .entropy import code_values
from .layout import LOW_PASS, Band, BandLayout
from .shifts import Shifts, code_shifts, shifted
from .transform import MOST_LEVELS, Plane, Shape

Bands = list[list[list[Plane]]]
Values = NDArray[np.signedinteger]

STRIPE_PIXELS = 1 << 21  # part of the format


@dataclass(frozen=True)
class Stripe:
    """`tops` holds the stripe's first row in the bands of each level."""

    layout: BandLayout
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

    def restore(self, values: Values, step: float, bands: Bands, shifts: Shifts | None = None) -> None:
        """Write the coefficients that the values stand for into `bands`, which hold zeros."""
        for band in self.layout.bands:
            whole, moves = band.of(values), shifts.get(band.orientation) if shifts else None
            steps = whole if moves is None else shifted(whole, band.orientation, moves)
            if steps.any():
                np.multiply(steps, step, out=self.part(bands, band))

    def write(self, values: Values) -> bytes:
        writer, values = Writer(), values.astype(np.int32)
        for low in self._low_passes(values):
            low[:, 1:] = np.diff(low, axis=1)
            low[1:, 0] = np.diff(low[:, 0])
        code_values(writer, self.layout, values)
        code_shifts(writer)
        return writer.finish()

    def read(self, data: bytes) -> tuple[Values, Shifts]:
        reader, values = Reader(data), np.zeros(self.layout.size, np.int32)
        code_values(reader, self.layout, values)
        shifts = code_shifts(reader)
        reader.finish()
        for low in self._low_passes(values):
            low[:, 0] = np.cumsum(low[:, 0])
            low[:] = np.cumsum(low, axis=1)
        return values, shifts

    def _low_passes(self, values: Values) -> list[Values]:
        return [band.of(values) for band in self.layout.bands if band.orientation == LOW_PASS]


def cut(height: int, width: int, shapes: list[list[Shape]], n_planes: int) -> list[Stripe]:
    """Stripes of about equal height, each a whole number of the coarsest band's rows."""
    n_units = -(-height >> MOST_LEVELS)
    n_stripes = min(-(-height * width // STRIPE_PIXELS), n_units)
    edges = [number * n_units // n_stripes << MOST_LEVELS for number in range(n_stripes + 1)]
    depths = [len(shapes) - 1, *range(len(shapes) - 1, 0, -1)]
    stripes = []
    for top, bottom in pairwise(edges):
        parts = [
            [(min(rows, bottom >> depth) - (top >> depth), columns) for rows, columns in level]
            for level, depth in zip(shapes, depths, strict=True)
        ]
        stripes.append(Stripe(BandLayout(parts, n_planes), [top >> depth for depth in depths]))
    return stripes
