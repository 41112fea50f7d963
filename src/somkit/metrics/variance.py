"""How much of the rows' spread a map accounts for."""

import numpy as np
from numpy.typing import NDArray

from ..engine.search import Search
from ..engine.source import Source
from ..engine.space import Space

Floats = NDArray[np.float64]


def squared(space: Space, distances: Floats) -> Floats:
    """Under the cosine the distance is half the square of the chord already, so it is only doubled."""
    return 2 * distances if space.metric == "cosine" else distances**2


def share_explained(search: Search, source: Source, distances: Floats) -> float:
    """One minus the ratio of the mean squared `distances` to that of a map with one unit, at the mean."""
    space, anywhere = search.space, search.codebook[:1]
    left = source.mean_of(squared(space, distances))
    mean = Search(anywhere, space).accumulate(source).means(keep=anywhere)
    total = source.mean_of(squared(space, Search(mean, space).winners(source)[1][:, 0]))
    return 1 - left / total if total else float(left == 0)
