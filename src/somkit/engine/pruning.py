"""A codebook laid out in patches, for the pruned screen."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..types import Indices, Singles
from .buffers import aligned
from .kernels.exact import COSINE
from .kernels.probes import PROBES_AT_ONCE, Probes
from .kernels.tables import BIAS
from .kernels.vector import LANES, PANEL

_STRIP = 4  # rows of the grid that a patch spans
_HANDICAP = 1 / 32  # of a box's size; anything from 1/100 to 1/5 does about as well


@lru_cache(maxsize=8)
def members_of(n_units: int, n_columns: int) -> Indices:
    """The units along strips of the grid, to and fro, (patches, LANES). `n_units` fills up the last patch."""
    row, column = np.divmod(np.arange(n_units), n_columns)
    strip = row // _STRIP
    order = np.lexsort((row, np.where(strip % 2, -column, column), strip))
    return np.append(order, np.full(-n_units % LANES, n_units)).reshape(-1, LANES)


def in_lanes[T: np.number](table: NDArray[T], members: Indices) -> NDArray[T]:
    """The members' rows of a table, (patches, columns, LANES)."""
    patches = aligned((len(members), table.shape[1], LANES), table.dtype)
    patches[:] = table.take(members, axis=0).transpose(0, 2, 1)
    return patches


def boxes_around(floats: Singles, members: Indices, metric: int) -> Singles:
    """`Patches.boxes`, from the table of the units, which holds -2 w."""
    units = np.where(members < len(floats) - PANEL, members, members[-1, 0])
    points = floats.take(np.vstack([units, units[: len(units) % 2]]).T, axis=0)[..., :BIAS]
    least, greatest = points.min(axis=0), points.max(axis=0)
    halves = (greatest - least) / 4 + np.maximum(-least, greatest) * 2.0**-21  # with room for rounding
    sizes = np.linalg.norm(halves, axis=1, keepdims=True) ** (2 if metric <= COSINE else 1)
    sizes[len(members) :] = np.inf  # of a box that only makes their number even
    return np.hstack([(least + greatest) / -4, halves, _HANDICAP * sizes])


def new_probes(n_units: int) -> Probes:
    """Working memory for the pruned screen."""
    n_patches = -(-n_units // LANES)
    most = n_patches * LANES + PROBES_AT_ONCE
    marks = np.zeros(-(-n_patches * LANES // 64), np.int64)
    return Probes(
        distances=aligned((n_patches + 1, LANES)),
        marks=marks,
        patch_marks=marks.view(f"u{LANES // 8}"),
        listed=np.zeros(most, np.uint32),
        scores=aligned((most, LANES)),
        near=np.empty(most, np.int64),
        near_units=aligned((most, LANES), np.int32),
        near_scores=aligned((most, LANES)),
        counts=aligned((LANES,), np.int32),
        lows=aligned((LANES, LANES)),
        each=aligned((LANES,)),
    )
