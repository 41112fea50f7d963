"""A codebook projected on the axes along which its units differ most, for the screen of long rows."""

from collections.abc import Iterator

import numpy as np

from ..sampling import scattered
from ..types import Floats, Singles
from .kernels.projection import Projection
from .kernels.screen import relative_error
from .kernels.tables import BIAS, Table, Units
from .kernels.vector import PANEL

_FAINTEST = 1e-7  # of the strongest axis' sum of squares: fainter ones could not be made orthogonal


def projections(floats: Singles, units: Units, n_axes: int) -> Iterator[tuple[Table, Projection]]:
    """From the table of the units, their projections on `n_axes` axes, then on half as many, and so on."""
    axes = _leading_axes(floats[:-PANEL, :BIAS], n_axes)
    points = floats[:-PANEL, :BIAS].astype(np.float64)  # -2 w, and so is all that comes of it
    coordinates, squares = points @ axes.T, np.einsum("ij,ij->i", points, points)
    longest, slant = np.sqrt(squares.max()) / 2, np.linalg.norm(axes @ axes.T - np.eye(len(axes))) + 1e-12
    n_panels = -(-len(axes) // PANEL) if slant < 2.0**-24 else 0
    while n_panels:
        n_axes = n_panels * PANEL
        kept = coordinates[:, :n_axes]
        left = np.sqrt(np.maximum(squares * (1 + 2 * slant) - np.einsum("ij,ij->i", kept, kept), 0))
        table = np.zeros((len(floats), n_axes + 3), np.float32)
        table[:-PANEL, : kept.shape[1]], table[:-PANEL, n_axes], table[:, BIAS:] = (
            kept,
            -left,
            floats[:, BIAS:],
        )
        padded = np.zeros((n_axes, floats.shape[1]), np.float32)
        padded[: len(axes), :BIAS] = axes[:n_axes]
        # Each coordinate of a row is a rounded sum over the features, and a score one over the axes.
        error = relative_error(n_axes + 1)
        errors = error * longest**2, 2 * error * longest + units.error * np.abs(kept).sum(axis=1).max() / 2
        yield Table(table), Projection(padded, left.max() / 2, errors)
        n_panels //= 2


def _leading_axes(points: Singles, n_axes: int) -> Floats:
    """Orthonormal rows, the strongest first: a step of the power method from points all over the map."""
    some = points[(scattered(n_axes) * len(points)).astype(np.intp)]
    products = _orthonormal(some @ points.T, _FAINTEST**2)
    return _orthonormal(products.astype(np.float32) @ points, _FAINTEST)


def _orthonormal(vectors: Singles, faintest: float) -> Floats:
    wide = vectors.astype(np.float64)
    sizes, mixtures = np.linalg.eigh(wide @ wide.T)
    clear = np.flatnonzero(sizes > faintest * sizes.max(initial=0))[::-1]
    return (mixtures[:, clear] / np.sqrt(sizes[clear])).T @ wide
