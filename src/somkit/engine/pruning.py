"""A codebook laid out in patches, for the pruned screen."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..types import Indices, Singles
from .buffers import aligned
from .kernels.exact import COSINE, MANHATTAN
from .kernels.probes import PROBES_AT_ONCE, Probes
from .kernels.tables import BIAS, Units
from .kernels.vector import LANES, PANEL

_STRIP = 4  # rows of the grid that a patch spans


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


def balls_around(floats: Singles, members: Indices, units: Units) -> tuple[Singles, Singles]:
    """The table of the patches' centres, from the table of the units; and the radii."""
    n_units, n_features = units.codebook.shape
    points = floats.take(np.where(members < n_units, members, members[-1, 0]).T, axis=0)[..., :BIAS]
    means = points.mean(axis=0)
    squares = np.einsum("ij,ij->i", means, means) / 4  # a table holds -2 w
    centres = np.zeros((len(members) + PANEL, n_features + 2), np.float32)
    centres[:-PANEL, :BIAS], centres[:-PANEL, BIAS], centres[-PANEL:, BIAS:] = means, squares, np.inf
    ways = points - means
    if units.params.metric <= COSINE:
        radii = np.sqrt(np.einsum("...i,...i", ways, ways).max(axis=0))
    else:
        radii = np.linalg.norm(ways, 1 if units.params.metric == MANHATTAN else np.inf, axis=2).max(axis=0)
    # For the rounding of these lengths, of the units, and of the scores that they are compared with.
    return centres, (radii / 2 + 2.0**-21 * np.sqrt(n_features * squares)) * (1 + 9 * units.error)


def new_probes(n_patches: int) -> Probes:
    """Working memory for the pruned screen."""
    most = n_patches * LANES + PROBES_AT_ONCE
    marks = np.zeros(-(-n_patches * LANES // 64), np.int64)
    return Probes(
        marks=marks,
        patch_marks=marks.view(f"u{LANES // 8}"),
        listed=np.zeros(most, np.uint32),
        scores=aligned((most, LANES)),
        near=np.empty(most, np.int64),
        lows=aligned((LANES, LANES)),
        each=aligned((LANES,)),
    )
