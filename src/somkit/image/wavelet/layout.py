"""Where each band of a stripe lies in one flat array, so that a neighbour is a fixed offset away."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .transform import Shape

MARGIN = 3
LOW_PASS = 3


class Band(NamedTuple):
    """A band, with a margin of zeros around it. The bands of a level share one stride.

    Orientation 0 holds horizontal edges, 1 vertical ones, 2 corners; LOW_PASS is the coarsest picture.
    """

    origin: int
    height: int
    width: int
    stride: int
    plane: int
    level: int
    orientation: int

    def of[T: np.generic](self, flat: NDArray[T]) -> NDArray[T]:
        """This band's part of a flat array, as a (height, width) view."""
        rows = flat[self.origin : self.origin + self.height * self.stride]
        return rows.reshape(self.height, self.stride)[:, : self.width]


class BandLayout:
    """The bands in the order of coding: by level, then plane, then orientation."""

    def __init__(self, shapes: list[list[Shape]], n_planes: int) -> None:
        self.bands: list[Band] = []
        self.size = 0
        for level, level_shapes in enumerate(shapes):
            n_rows, stride = (max(sides) + 2 * MARGIN for sides in zip(*level_shapes, strict=True))
            for plane in range(n_planes):
                for number, shape in enumerate(level_shapes):
                    origin = self.size + MARGIN * stride + MARGIN
                    self.bands.append(
                        Band(origin, *shape, stride, plane, level, number if level else LOW_PASS)
                    )
                    self.size += n_rows * stride

    def parent(self, band: Band) -> Band | None:
        """The band that shows the same thing at half the size."""
        wanted = (band.plane, band.level - 1, band.orientation)
        found = (other for other in self.bands if (other.plane, other.level, other.orientation) == wanted)
        return next(found, None)

    def relatives(self, band: Band) -> list[Band]:
        """The earlier bands of the same level that share its plane or its orientation."""
        return [
            other
            for other in self.bands[: self.bands.index(band)]
            if other.level == band.level
            and (other.plane == band.plane or other.orientation == band.orientation)
        ]
