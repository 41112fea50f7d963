"""The distinct colours of a picture, and the space in which their distances are measured."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..engine.kernels.jit import kernel
from ..engine.source import Source
from ..engine.statistics import UnitSums
from ..types import Floats, Mask, Rows, Singles
from .pictures import Picture, Pixels

Keys = NDArray[np.uint32]
Numbers = NDArray[np.int32]

# With this scale a squared distance is the mean of the squared errors over black and over white.
_ALPHA_SCALE = 3**0.5 / 2
_MIDDLE = 127.5
# Green is the last to lose each of its bits.
_BITS_BY_WORTH = [8 * channel + bit for bit in range(8) for channel in (3, 2, 0, 1)]


def to_points(colors: Pixels, with_alpha: bool) -> Singles:
    """RGBA colours as rows for the engine: their distance from middle grey times opacity, then alpha."""
    points = colors[:, :3] - np.float32(_MIDDLE)
    if not with_alpha:
        return points
    alpha = colors[:, 3:].astype(np.float32)
    return np.hstack([points * (alpha / 255), alpha * _ALPHA_SCALE])


def from_points(points: Rows) -> Pixels:
    """The RGBA colours nearest to `points`, none of them clear."""
    alpha = (
        np.rint(points[:, 3:] / _ALPHA_SCALE).clip(1, 255)
        if points.shape[1] > 3
        else np.full((len(points), 1), 255)
    )
    return np.hstack([np.rint(points[:, :3] * 255 / alpha + _MIDDLE).clip(0, 255), alpha]).astype(np.uint8)


@dataclass(frozen=True)
class Histogram:
    """Distinct RGBA colours, shape (n, 4), with how many pixels have each."""

    colors: Pixels
    counts: Floats
    has_alpha: bool

    @classmethod
    def of(cls, pixels: Pixels) -> tuple[Histogram, Numbers]:
        """The histogram, and the number of each pixel's colour in it."""
        image = Picture(pixels).to_image()
        keys = np.frombuffer(image.convert("RGBA").tobytes(), "<u4")
        most = 1 << 17
        while (found := _number(keys, 0xFFFFFFFF, min(most, len(keys)))) is None:
            most *= 8
        distinct, counts, numbers = found
        colors = distinct.astype("<u4").view(np.uint8).reshape(-1, 4)
        return cls(colors, counts, bool(colors[:, 3].min() < 255)), numbers.reshape(pixels.shape[:2])

    @cached_property
    def source(self) -> Source:
        return Source(to_points(self.colors, self.has_alpha), self.counts)

    def only(self, chosen: Mask) -> Histogram:
        return self if chosen.all() else Histogram(self.colors[chosen], self.counts[chosen], self.has_alpha)

    def coarsened(self, most: int) -> Source:
        """The mean colours of at most `most` boxes, as small as can be, weighted by their pixels."""
        if len(self.colors) <= most:
            return self.source
        keys, mask = np.frombuffer(self.colors.tobytes(), "<u4"), 0xFFFFFFFF
        for bit in _BITS_BY_WORTH:
            mask -= 1 << bit
            if found := _number(keys, mask, most):
                break
        assert found is not None
        rows, origin = self.source.block(0, len(keys)), np.zeros(self.source.n_features)
        sums = UnitSums.of(rows, found[2].astype(np.intp), len(found[0]), origin, has_missing=False)
        return Source((sums.sums[:, :-1] / sums.weights).astype(np.float32), sums.sums[:, -1].copy())


def _number(keys: Keys, mask: int, most: int) -> tuple[Keys, Floats, Numbers] | None:
    """The distinct masked keys, their counts and each key's number; None if they are more than `most`.

    A hash table takes a tenth of the time of numpy.unique, and gives up early.
    """
    slots = np.zeros(2 << most.bit_length(), np.int32)
    distinct, counts, numbers = np.empty(most, np.uint32), np.zeros(most), np.empty(len(keys), np.int32)
    n_distinct = _hash(keys, mask, slots, distinct, counts, numbers)
    return None if n_distinct < 0 else (distinct[:n_distinct], counts[:n_distinct], numbers)


@kernel
def _hash(keys: Keys, mask: int, slots: Numbers, distinct: Keys, counts: Floats, numbers: Numbers) -> int:
    n_distinct, last_slot = 0, len(slots) - 1
    for place in range(len(keys)):
        key = keys[place] & mask
        slot = key * 0x1E3779B97F4A7C15 >> 32 & last_slot
        while slots[slot] and distinct[slots[slot] - 1] != key:
            slot = slot + 1 & last_slot
        if not slots[slot]:
            if n_distinct == len(distinct):
                return -1
            distinct[n_distinct] = key
            slots[slot] = n_distinct = n_distinct + 1
        numbers[place] = slots[slot] - 1
        counts[slots[slot] - 1] += 1
    return n_distinct
