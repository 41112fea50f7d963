"""How close a picture is to its original."""

import math

import numpy as np
from numpy.typing import NDArray

from ..engine import threads
from ..engine.kernels.jit import inlined, kernel
from .pictures import PictureLike, Pixels, as_picture

_PIXELS_AT_ONCE = 1 << 18
_WINDOW = 7


def psnr(original: PictureLike, result: PictureLike) -> float:
    """How close two pictures are: the peak signal-to-noise ratio in decibels, infinite if they are equal.

    Each is a path, a Pillow image or a uint8 array. All colour channels count, and alpha does not.
    """
    first, second = _colors(original, result)
    error = 0
    for rows in _strips(first, overlap=0):
        residuals = np.subtract(first[rows], second[rows], dtype=np.int32)
        error += int(np.square(residuals, out=residuals).sum(dtype=np.int64))
    return 10 * math.log10(255**2 * first.size / error) if error else math.inf


def ssim(original: PictureLike, result: PictureLike) -> float:
    """How alike two pictures look, up to 1: the structural similarity of Wang et al. (2004).

    They are given as for `psnr`. It is the mean over all 7 x 7 windows and colour channels.
    """
    first, second = _colors(original, result)
    side = min(_WINDOW, *first.shape[:2])
    strips, n_channels = _strips(first, overlap=side - 1), first.shape[2]

    def score(number: int) -> float:
        # One compiled version serves writable and read-only pixels, since these are copies.
        a, b = (x[strips[number]].copy().reshape(-1, x[0].size) for x in (first, second))
        return _sum_of_scores(a, b, side, n_channels, *np.zeros((2, 4, a.shape[1]), np.int32))

    n_windows = (len(first) - side + 1) * (first.shape[1] - side + 1) * n_channels
    return threads.total(score, len(strips), None) / n_windows


def _colors(original: PictureLike, result: PictureLike) -> list[Pixels]:
    first, second = as_picture(original).color, as_picture(result).color
    if first.shape[:2] != second.shape[:2]:
        raise ValueError(f"The pictures differ in size: {first.shape[1::-1]} and {second.shape[1::-1]}.")
    return list(np.broadcast_arrays(first, second))


def _strips(pixels: Pixels, overlap: int) -> list[slice]:
    n_rows = max(_PIXELS_AT_ONCE // pixels.shape[1], 32)
    return [slice(top, top + n_rows + overlap) for top in range(0, len(pixels) - overlap, n_rows)]


@kernel
def _sum_of_scores(
    a: Pixels, b: Pixels, side: int, n_channels: int, columns: NDArray[np.int32], windows: NDArray[np.int32]
) -> float:
    """`columns` holds the sums of a, b, their squares and their product over the last `side` rows."""
    n, n_across, total = side * side, a.shape[1] - (side - 1) * n_channels, 0.0
    dim, flat = (0.01 * 255 * n) ** 2, (0.03 * 255) ** 2 * n * max(n - 1, 1)
    for y in range(len(a)):
        _add_row(a[y], b[y], 1, columns)
        if y < side - 1:
            continue
        for kind in range(4):
            window = windows[kind]
            window[:] = 0
            for shift in range(side):
                column = columns[kind][shift * n_channels :]
                for x in range(n_across):
                    window[x] += column[x]
        for x in range(n_across):
            sum_a, sum_b = np.float64(windows[0, x]), np.float64(windows[1, x])
            product, powers = sum_a * sum_b, sum_a * sum_a + sum_b * sum_b
            likeness = (2 * product + dim) * (2 * (n * np.float64(windows[3, x]) - product) + flat)
            total += likeness / ((powers + dim) * (n * np.float64(windows[2, x]) - powers + flat))
        _add_row(a[y - side + 1], b[y - side + 1], -1, columns)
    return total


@inlined
def _add_row(a: Pixels, b: Pixels, sign: int, columns: NDArray[np.int32]) -> None:
    for x in range(len(a)):
        one, other = np.int32(a[x]), np.int32(b[x])
        columns[0, x] += sign * one
        columns[1, x] += sign * other
        columns[2, x] += sign * (one * one + other * other)
        columns[3, x] += sign * one * other
