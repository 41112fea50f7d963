"""The shifts with which a file may move pairs of small values off the lattice.

somkit 0.3.0 trained a map of 9 x 9 units for each orientation and stored how far its units had moved.
Storing that cost more than it gained, so the encoder now writes no shifts.
"""

import numpy as np

from ...types import Floats
from ..ranges import Coder
from .contexts import Integers

Shifts = dict[int, Floats]

_N_MAPS = 3
_REACH = 4
_SIDE = 2 * _REACH + 1
_LARGEST_SHIFT = 7
_SHIFT_UNIT = 1 / 24
_COUNTS = 4096 // (1 + np.abs(np.arange(-_LARGEST_SHIFT, _LARGEST_SHIFT + 1)[None])) ** 3


def code_shifts(coder: Coder) -> Shifts:
    """By orientation, the shift of each unit in steps, (9, 9, 2). A writer says that there are none."""
    found = {}
    for orientation in np.flatnonzero(coder.numbers([0] * _N_MAPS, 2)).tolist():
        symbols = np.empty(_SIDE**2 - 1, np.int32)
        coder.grouped(symbols, np.array([0, len(symbols)], np.int32), _COUNTS, _COUNTS.size)
        half = _SHIFT_UNIT * (symbols.reshape(-1, 2) - _LARGEST_SHIFT)
        found[orientation] = np.vstack([half, [0, 0], -half[::-1]]).reshape(_SIDE, _SIDE, 2)
    return found


def shifted(values: Integers, orientation: int, shifts: Floats) -> Floats:
    """A band's values, with each pair that names a unit moved by that unit's shift."""
    if orientation == 1:  # its pairs stand upright
        return shifted(values.T, 0, shifts).T
    height, width = values.shape
    pairs = np.pad(values, ((0, 0), (0, width % 2))).reshape(height, (width + 1) // 2, 2)
    rows, columns = (np.where(np.abs(pairs).max(axis=2) <= _REACH, pairs[..., i], 0) + _REACH for i in (0, 1))
    return values + shifts[rows, columns].reshape(height, width + width % 2)[:, :width]
