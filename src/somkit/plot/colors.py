"""Colours that stay apart for colour-blind readers, and that never pass for an empty cell."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, to_rgba_array
from numpy.typing import ArrayLike

from ..grid import Grid
from ..types import Floats


def _part(name: str, start: float, stop: float) -> ListedColormap:
    return ListedColormap(colormaps[name](np.linspace(start, stop, 256)), f"somkit_{name}")


VALUES = colormaps["viridis"]
DISTANCES = _part("magma", 0.97, 0.12)
COUNTS = _part("Blues", 0.25, 1)
CHANGES = _part("RdBu_r", 0.05, 0.95)
INK = "#1a1a1a"
EMPTY_EDGE = "#cfcfcf"

# The palette of Okabe and Ito, then colours from Paul Tol's muted and light schemes.
_CLASSES = to_rgba_array(
    [
        *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#332288"),
        *("#882255", "#999933", "#FFAABB", "#555555", "#44BB99", "#EEDD88", "#117733", "#AA4499"),
    ]
)
N_CLASS_COLORS = len(_CLASSES)
# The map's corners, row by row. They differ in lightness too, for colour-blind readers.
_CORNERS = np.array([[0.99, 0.87, 0.25], [0.84, 0.24, 0.12], [0.3, 0.78, 0.85], [0.16, 0.1, 0.5]])


def class_colors(n_classes: int) -> Floats:
    """An RGBA colour for each class. Past sixteen they repeat, so plots also write the names on the map."""
    return _CLASSES[np.arange(n_classes) % N_CLASS_COLORS]


def paler(colors: Floats, strength: ArrayLike) -> Floats:
    """Colours mixed with white; a `strength` of 1 leaves them as they are."""
    return 1 - (1 - colors) * np.asarray(strength, np.float64)[..., None]


def ink_on(colors: Floats) -> list[str]:
    """Black or white, whichever is easier to read on each colour."""
    luminance = colors[:, :3] ** 2.2 @ [0.2126, 0.7152, 0.0722]
    return [INK if light else "white" for light in luminance > 0.22]


def place_colors(grid: Grid) -> Floats:
    """A colour for each unit, which changes smoothly over the map and across any joined edges."""
    shares = grid.positions / np.maximum(grid.positions.max(axis=0), 1e-9)
    x, y = np.where(grid.joined, 1 - np.abs(2 * shares - 1), shares).T
    return np.column_stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y]) @ _CORNERS
