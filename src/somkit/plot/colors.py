"""Colours that stay apart for colour-blind readers, and that never pass for an empty cell."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, to_rgba_array
from numpy.typing import ArrayLike, NDArray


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


def class_colors(n_classes: int) -> NDArray[np.float64]:
    """An RGBA colour for each class. Past sixteen they repeat, so plots also write the names on the map."""
    return _CLASSES[np.arange(n_classes) % N_CLASS_COLORS]


def paler(colors: NDArray[np.float64], strength: ArrayLike) -> NDArray[np.float64]:
    """Colours mixed with white; a `strength` of 1 leaves them as they are."""
    return 1 - (1 - colors) * np.asarray(strength, np.float64)[..., None]


def ink_on(colors: NDArray[np.float64]) -> list[str]:
    """Black or white, whichever is easier to read on each colour."""
    luminance = colors[:, :3] ** 2.2 @ [0.2126, 0.7152, 0.0722]
    return [INK if light else "white" for light in luminance > 0.22]
