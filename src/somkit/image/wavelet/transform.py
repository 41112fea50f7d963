"""From pixels to wavelet bands and back. Both steps nearly keep lengths, so errors carry over as they are."""

from functools import cache

import numpy as np
import pywt
from numpy.typing import NDArray

from ...engine import threads
from ...engine.kernels.jit import kernel
from ...linalg import principal_axes
from ...types import Indices

Plane = NDArray[np.float32]
Shape = tuple[int, int]

AXIS_ONE = 127
_WAVELET = pywt.Wavelet("bior4.4")
MOST_LEVELS = 6
_STRIP_PIXELS = 1 << 17
_SHORTEST_SPLIT_SIDE = 16
# PyWavelets returns this many coefficients before the first that is needed; they only mirror others.
_MIRRORED = 2


def color_axes(pixels: NDArray[np.uint8]) -> NDArray[np.int8]:
    """Two directions, times AXIS_ONE, along which neighbouring colours differ most: luma, then chroma."""
    stride = 1 + int((pixels.size / 100_000) ** 0.5)
    sample = pixels[::stride, ::stride].astype(np.float64)
    changes = np.vstack([np.diff(sample, axis=axis).reshape(-1, 3) for axis in (0, 1)])
    directions = principal_axes(changes, 2)[1]
    return np.rint(directions * AXIS_ONE).astype(np.int8)


def color_basis(axes: NDArray[np.int8]) -> Plane:
    """The orthonormal basis, one vector a row, that begins with `axes`; for grey, which has none, 1."""
    if not len(axes):
        return np.ones((1, 1), np.float32)
    first, second = axes.astype(np.float64)
    third = np.cross(first, second)
    if not third.any():
        raise ValueError("its colour axes are parallel")
    basis = np.array([first, np.cross(third, first), third])
    return (basis / np.linalg.norm(basis, axis=1, keepdims=True)).astype(np.float32)


def to_plane(pixels: NDArray[np.uint8], direction: Plane) -> Plane:
    """How far each colour lies from middle grey along one vector of the basis."""
    plane = np.empty(pixels.shape[:2], np.float32)
    pixels = np.ascontiguousarray(pixels).view()
    pixels.flags.writeable = False  # one compiled version serves both kinds
    _project(pixels, direction, plane)
    return plane


def to_pixels(planes: list[Plane], basis: Plane) -> NDArray[np.uint8]:
    pixels = np.empty((*planes[0].shape, len(planes)), np.uint8)
    _combine(tuple(plane.reshape(-1) for plane in planes), basis, pixels.reshape(-1))
    return pixels


def band_shapes(height: int, width: int) -> list[list[Shape]]:
    """Coarse to fine: the low-pass band alone, then the three bands of each level."""
    levels: list[list[Shape]] = []
    while (
        len(levels) < MOST_LEVELS and min(height, width) >= 2 and max(height, width) >= _SHORTEST_SPLIT_SIDE
    ):
        low_height, low_width = (height + 1) // 2, (width + 1) // 2
        levels.append([(height // 2, low_width), (low_height, width // 2), (height // 2, width // 2)])
        height, width = low_height, low_width
    return [[(height, width)], *levels[::-1]]


def analyze(pixels: NDArray[np.uint8], basis: Plane) -> list[list[list[Plane]]]:
    """The bands of (height, width, channels) pixels, as ``bands[plane][level][orientation]``."""
    shapes = band_shapes(*pixels.shape[:2])

    def split(plane: int) -> list[list[list[Plane]]]:
        low, levels = to_plane(pixels, basis[plane]), []
        for depth, level in enumerate(shapes[:0:-1], 1):
            low, details = pywt.dwt2(low, _WAVELET, "reflect")
            low = _needed(low, (level[1][0], level[0][1]))
            levels.append(list(map(_needed, details, level, strict=False)))
            for band, gain in zip(levels[-1], _gains(depth)[1:], strict=True):
                band *= gain
        return [[[low * _gains(len(levels))[0]], *levels[::-1]]]

    return threads.total(split, len(basis), None)


def synthesize(levels: list[list[Plane]]) -> Plane:
    """The plane that `analyze` would turn into `levels`, which this uses up."""
    low = levels.pop(0)[0]
    low /= _gains(len(levels))[0]
    while levels:
        gains, details = _gains(len(levels))[1:], levels.pop(0)
        for band, gain in zip(details, gains, strict=True):
            band /= gain
        low = _double(low, details)
    return low


def _needed(band: Plane, shape: Shape) -> Plane:
    return band[_MIRRORED : _MIRRORED + shape[0], _MIRRORED : _MIRRORED + shape[1]]


def _double(low: Plane, details: list[Plane]) -> Plane:
    """Undo one level, in strips that stay in the cache."""
    height, width = np.add(low.shape, details[2].shape).tolist()
    rows, columns = ([_mirror(length, parity) for parity in (0, 1)] for length in (height, width))
    doubled = np.empty((height, width), np.float32)
    n_rows = max(_STRIP_PIXELS // width // 2, 16)
    for top in range(0, len(low), n_rows):
        here = [numbers[top : top + n_rows + 2 * _MIRRORED] for numbers in rows]
        halves = _merge(low, details[0], here, 0), _merge(details[1], details[2], here, 0)
        strip = doubled[2 * top : 2 * (top + n_rows)]
        strip[:] = _merge(*halves, columns, 1)[: len(strip), :width]
    return doubled


def _merge(low: Plane, high: Plane, taken: list[Indices], axis: int) -> Plane:
    """Undo one split along an axis. Fine bands are often empty, and then cost nothing."""
    low, high = low.take(taken[0], axis), high.take(taken[1], axis)
    if high.any():
        return pywt.idwt(low, high, _WAVELET, "reflect", axis)
    shape = [2 * (side - 2 * _MIRRORED) if along == axis else side for along, side in enumerate(low.shape)]
    return pywt.idwt(low, None, _WAVELET, "reflect", axis) if low.any() else np.zeros(shape, np.float32)


def _mirror(length: int, parity: int) -> Indices:
    """Low-pass coefficients stand on the even samples and high-pass on the odd, and mirror as those do."""
    samples = (2 * np.arange(-_MIRRORED, (length + 1) // 2 + _MIRRORED) + parity) % (2 * length - 2)
    return np.minimum(samples, 2 * length - 2 - samples) // 2


@cache
def _gains(depth: int) -> tuple[float, ...]:
    """How long the pattern is that one coefficient of the low-pass band, and of each other, stands for."""
    if depth == 0:
        return (1.0,)
    low, high = (float(np.linalg.norm(pywt.upcoef(part, [1.0], _WAVELET, depth))) for part in "ad")
    return low * low, low * high, low * high, high * high


@kernel
def _project(pixels: NDArray[np.uint8], direction: Plane, plane: Plane) -> None:
    for y in range(plane.shape[0]):
        for x in range(plane.shape[1]):
            total = np.float32(0)
            for channel in range(len(direction)):
                total += direction[channel] * (np.float32(pixels[y, x, channel]) - np.float32(128))
            plane[y, x] = total


@kernel
def _combine(planes: tuple[Plane, ...], basis: Plane, pixels: NDArray[np.uint8]) -> None:
    for pixel in range(len(planes[0])):
        for channel in range(len(planes)):
            total = np.float32(128.5)
            for plane in range(len(planes)):
                total += basis[plane, channel] * planes[plane][pixel]
            pixels[pixel * len(planes) + channel] = min(max(total, np.float32(0)), np.float32(255))
