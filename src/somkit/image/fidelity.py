"""How close a picture is to its original."""

import math
from typing import Any

import numpy as np

from .pictures import Pixels, as_picture

_PIXELS_AT_ONCE = 1 << 18
_WINDOW = 7


def psnr(original: Any, result: Any) -> float:
    """The peak signal-to-noise ratio in decibels, over all colour channels; infinite for equal pictures."""
    first, second = _colors(original, result)
    error = 0
    for rows in _strips(first, overlap=0):
        gaps = np.subtract(first[rows], second[rows], dtype=np.int32)
        error += int(np.square(gaps, out=gaps).sum(dtype=np.int64))
    return 10 * math.log10(255**2 * first.size / error) if error else math.inf


def ssim(original: Any, result: Any) -> float:
    """The structural similarity of Wang et al. (2004), in 7 x 7 windows, averaged over colour channels."""
    first, second = _colors(original, result)
    side = min(_WINDOW, *first.shape[:2])
    n, total, n_windows = side * side, 0.0, 0
    for rows in _strips(first, overlap=side - 1):
        a, b = first[rows].astype(np.int32), second[rows].astype(np.int32)
        sum_a, sum_b, squares, cross = (_window_sums(x, side) for x in (a, b, a * a + b * b, a * b))
        product, powers = sum_a * sum_b, sum_a * sum_a + sum_b * sum_b
        dim, flat = (0.01 * 255 * n) ** 2, (0.03 * 255) ** 2 * n * max(n - 1, 1)
        scores = (2 * product + dim) / (powers + dim) * (2 * (n * cross - product) + flat)
        scores /= n * squares - powers + flat
        total, n_windows = total + scores.sum(), n_windows + scores.size
    return float(total / n_windows)


def _colors(original: Any, result: Any) -> list[Pixels]:
    first, second = as_picture(original).color, as_picture(result).color
    if first.shape[:2] != second.shape[:2]:
        raise ValueError(f"The pictures differ in size: {first.shape[1::-1]} and {second.shape[1::-1]}.")
    return list(np.broadcast_arrays(first, second))


def _strips(pixels: Pixels, overlap: int) -> list[slice]:
    n_rows = max(_PIXELS_AT_ONCE // pixels.shape[1], 32)
    return [slice(top, top + n_rows + overlap) for top in range(0, len(pixels) - overlap, n_rows)]


def _window_sums(values: Any, side: int) -> Any:
    rows: Any = sum(values[shift : len(values) - side + 1 + shift] for shift in range(side))
    return sum(rows[:, shift : rows.shape[1] - side + 1 + shift] for shift in range(side))
