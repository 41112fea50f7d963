"""A last filter against ringing. Its weights are fitted to the picture and stored with it.

Each pixel moves by a weighted sum of its differences from twelve neighbours. The differences are clipped,
at two limits, so that a true edge pulls no harder than the quantiser's noise does.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...engine.kernels.jit import inlined, kernel
from .transform import Plane

_OFFSETS = ((0, 1), (1, 0), (1, 1), (1, -1), (0, 2), (2, 0))
_MARGIN = 2
_LIMITS = np.array([0.2, 1.0], np.float32)  # in steps
_WEIGHT_ONE = 256
_FITTED_PIXELS = 1 << 17

SHAPE = (len(_OFFSETS), len(_LIMITS))


def fitted_rows(height: int, width: int) -> slice:
    """The rows of the original that `fit` needs."""
    return slice(0, height, height * width // _FITTED_PIXELS | 1)


def fit(plane: Plane, wanted: Plane, step: float) -> NDArray[np.int8]:
    """The weights that bring `plane` closest to `wanted`, the fitted rows of the original."""
    padded, rows = np.pad(plane, _MARGIN, "edge"), fitted_rows(*plane.shape)
    trials = np.eye(math.prod(SHAPE), dtype=np.float32).reshape(-1, *SHAPE)
    pulls = np.zeros((len(trials), *wanted.shape), np.float32)
    for weights, pull in zip(trials, pulls, strict=True):
        _add_pulls(padded, rows.step, weights, _LIMITS * np.float32(step), pull)
    flat = pulls.reshape(len(trials), -1).astype(np.float64)
    best = np.linalg.solve(flat @ flat.T + step**2 * np.eye(len(flat)), flat @ (wanted - plane[rows]).ravel())
    return np.rint(best * _WEIGHT_ONE).clip(-128, 127).astype(np.int8).reshape(SHAPE)


def smooth(plane: Plane, weights: NDArray[np.int8], step: float) -> None:
    """Filter `plane` in place."""
    scaled = weights.astype(np.float32) / _WEIGHT_ONE
    _add_pulls(np.pad(plane, _MARGIN, "edge"), 1, scaled, _LIMITS * np.float32(step), plane)


@kernel
def _add_pulls(padded: Plane, spacing: int, weights: Plane, limits: Plane, out: Plane) -> None:
    near, far = limits[0], limits[1]
    for number in range(len(out)):
        y, row = number * spacing + _MARGIN, out[number]
        centre = padded[y][_MARGIN:]
        for slot, (down, right) in enumerate(_OFFSETS):
            near_weight, far_weight = weights[slot, 0], weights[slot, 1]
            if near_weight == 0 and far_weight == 0:
                continue
            before, after = padded[y - down][_MARGIN - right :], padded[y + down][_MARGIN + right :]
            for x in range(len(row)):
                one, other = before[x] - centre[x], after[x] - centre[x]
                pull = near_weight * (_clip(one, near) + _clip(other, near))
                row[x] += pull + far_weight * (_clip(one, far) + _clip(other, far))


@inlined
def _clip(value: float, limit: float) -> float:
    value = value if value < limit else limit
    return value if value > -limit else -limit
