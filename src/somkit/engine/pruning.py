"""A codebook laid out in patches for the pruned search, and whether that search pays."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..types import Indices, Singles
from .buffers import aligned
from .kernels.exact import COSINE, MANHATTAN
from .kernels.patches import Chunk, Patches
from .kernels.tables import BIAS, Units
from .kernels.vector import LANES, PANEL

_STRIP = 4  # rows of the grid that a patch spans
_MOST_PATCHES = 1 << 16  # whose numbers leave a score enough digits
_MOST_ERROR = 1e-3
_NEVER = 1e37  # above every score, but with bits to spare, unlike infinity
_ROWS_TO_JUDGE = 32
_ROWS_IN_A_CHUNK = 512


def may_pay(n_rows: int, n_units: int, n_features: int, k: int, speedup: float, n_probes: float = 2) -> bool:
    """Whether rows that need `n_probes` patches each are searched sooner than with all the units.

    Costs are in multiplications of float32, of which the full search does `speedup` at a time.
    """
    n_patches = -(-n_units // LANES)
    centres, probes = n_patches * (n_features + 14), n_probes * LANES * (n_features + 9)
    pruned = (centres + probes + 4 * n_features + 120 * LANES) * (k + 3) / 4
    layout = (50 * n_units * n_features + 5e6) / max(n_rows, 1)
    fits = k <= min(n_patches, LANES // 2) and n_patches <= _MOST_PATCHES
    return fits and pruned + layout < n_units * (n_features / speedup + 3 + 2 * k)


def in_patches(units: Units, n_columns: int) -> Patches | None:
    """The units of a grid with `n_columns` in patches; None where the triangle inequality is of no use."""
    (n_units, n_features), metric = units.codebook.shape, units.params.metric
    if units.error > _MOST_ERROR or (metric == COSINE and not units.codebook.any(axis=1).all()):
        return None
    members = members_of(n_units, n_columns)
    table, everyone = units.table.take(members, axis=0), np.arange(len(members))
    table[-1, members[-1] == n_units] = table[-1, 0]
    points = table[..., :BIAS]
    central = _lengths(points - points.mean(axis=1, keepdims=True), metric).argmin(axis=1)
    centres: Singles = units.table[np.append(members[everyone, central], [n_units] * PANEL)]
    radii = _lengths(points - centres[:-PANEL, None, :BIAS], metric).max(axis=1)
    # For the rounding of these lengths, of the units, and of the scores that they are compared with.
    radii = (radii + 2.0**-21 * np.sqrt(n_features * centres[:-PANEL, BIAS])) * (1 + 9 * units.error)
    table[-1, members[-1] == n_units, BIAS:] = _NEVER
    in_lanes = aligned((len(members), n_features + 2, LANES))
    in_lanes[:] = table.transpose(0, 2, 1)
    return Patches(members, in_lanes, centres, radii, (1 << (len(members) - 1).bit_length()) - 1)


@lru_cache(maxsize=8)
def members_of(n_units: int, n_columns: int) -> Indices:
    """The units along strips of the grid, to and fro."""
    row, column = np.divmod(np.arange(n_units), n_columns)
    strip = row // _STRIP
    order = np.lexsort((row, np.where(strip % 2, -column, column), strip))
    return np.append(order, np.full(-n_units % LANES, n_units)).reshape(-1, LANES)


def _lengths(ways: Singles, metric: int) -> Singles:
    """Of differences between rows of a table, which holds -2 w."""
    if metric <= COSINE:
        return np.sqrt(np.einsum("...i,...i", ways, ways)) / 2
    return (np.abs(ways).sum(axis=-1) if metric == MANHATTAN else np.abs(ways).max(axis=-1)) / 2


def count_probes(
    patches: Patches, rows: NDArray[np.floating], frame: NDArray[np.floating], metric: int, k: int
) -> float:
    """About how many patches a row needs, judged on a few. The winners do not depend on it."""
    with np.errstate(all="ignore"):
        points = ((rows[:: len(rows) // _ROWS_TO_JUDGE + 1] - frame[0]) * frame[1]).astype(np.float32)
        ways = patches.centres[:-PANEL, :BIAS] + 2 * points[:, None]
        ways[np.isnan(ways)] = 0
        distances = _lengths(ways, metric)
        reaches = np.partition(distances, k - 1)[:, k - 1 : k]
        return np.count_nonzero(distances <= reaches + patches.radii) / len(points)


def new_chunk(n_patches: int, n_features: int) -> Chunk:
    """Working memory for the pruned search."""
    n_rows = _ROWS_IN_A_CHUNK
    probes, lows = np.zeros((n_patches, n_rows // 64), np.uint64), aligned((n_rows + 1, 2, LANES))
    return Chunk(
        points=aligned((n_rows + 1, n_features)),
        halves=aligned((n_rows + 1, n_features)),
        squares=aligned((n_rows + 1,)),
        margins=aligned((n_rows + 1,)),
        probes=probes,
        tile_probes=probes.view(f"u{LANES // 8}"),
        ways=np.zeros((2, n_rows // 64), np.uint64),
        listed=np.zeros(n_rows + PANEL, np.uint32),
        lows=lows,
        tags=lows.view(np.int32),
    )
