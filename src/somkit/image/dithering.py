"""Floyd-Steinberg error diffusion, back and forth along the rows."""

import numpy as np
from numpy.typing import NDArray

from ..engine.kernels.jit import inlined, kernel
from ..engine.search import Search
from ..engine.source import Source
from ..engine.space import Space
from ..types import Indices, Singles
from .colors import Histogram, to_points
from .pictures import Pixels

# Each entry's point, its alpha, its nearest entries, and the most error that it passes on.
Palette = tuple[Singles, Pixels, Indices, Singles]

_NEIGHBORS = 16


def diffuse(
    histogram: Histogram, numbers: NDArray[np.int32], entries: Pixels, indices: Pixels, share: float
) -> None:
    """Change `indices`, the pixels' winners, so that their errors cancel. Clear and opaque pixels stay so."""
    points = to_points(entries, True)
    search = Search(points.astype(np.float64), Space.unscaled(4))
    neighbors, distances = search.winners(Source(points), min(_NEIGHBORS, len(points)))
    # No mixture reaches a colour outside the palette's range. Its error would grow and bleed into others.
    limits = np.maximum(distances[:, min(4, len(points) - 1)], 4).astype(np.float32)
    errors = np.zeros((2, numbers.shape[1] + 2, 4), np.float32)
    palette = points, entries[:, 3].copy(), neighbors, limits
    colors, alphas = to_points(histogram.colors, True), histogram.colors[:, 3].copy()
    _diffuse(colors, alphas, numbers, palette, share, errors, indices)


@kernel
def _diffuse(
    colors: Singles,
    alphas: Pixels,
    numbers: NDArray[np.int32],
    palette: Palette,
    share: float,
    errors: Singles,
    indices: Pixels,
) -> None:
    points, _, _, limits = palette
    height, width = numbers.shape
    for y in range(height):
        here, below, ahead = errors[y % 2], errors[1 - y % 2], 1 - 2 * (y % 2)
        for x in range(width + 2):
            for channel in range(4):
                below[x, channel] = 0
        for count in range(width):
            x = count if ahead > 0 else width - 1 - count
            color, wanted = numbers[y, x], here[x + 1]
            if alphas[color] == 0:
                continue
            for channel in range(4):
                wanted[channel] += colors[color, channel]
            indices[y, x] = index = _walk(wanted, alphas[color] == 255, np.intp(indices[y, x]), palette)
            for channel in range(4):
                error = wanted[channel] - points[index, channel]
                part = min(max(error, -limits[index]), limits[index]) * np.float32(share / 16)
                here[x + 1 + ahead, channel] += 7 * part
                below[x + 1 - ahead, channel] += 3 * part
                below[x + 1, channel] += 5 * part
                below[x + 1 + ahead, channel] += part


@inlined
def _walk(wanted: Singles, opaque: bool, index: int, palette: Palette) -> int:
    """From a pixel's own winner, step to the neighbour nearest to `wanted` until none is nearer."""
    points, alphas, neighbors, _ = palette
    least, start = np.float32(np.inf), -1
    while index != start:
        start = index
        for other in neighbors[start]:
            distance = np.float32(0 if alphas[other] == 255 or not opaque else np.inf)
            for channel in range(4):
                distance += (wanted[channel] - points[np.uintp(other), channel]) ** 2
            if distance < least:
                least, index = distance, other
    return index
