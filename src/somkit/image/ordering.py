"""A batch map on plain, unscaled rows, without the estimator and the time that its imports take."""

import numpy as np

from ..engine.source import Source
from ..engine.space import Space
from ..engine.statistics import measure
from ..grid import Grid
from ..schedules import Schedule
from ..training.batch import train_batch
from ..training.epochs import full_epochs
from ..training.plan import Plan
from ..training.start import principal_plane
from ..types import Floats


def train_map(source: Source, grid: Grid, last_radius: float, n_epochs: int) -> Floats:
    """The codebook after a start on the principal plane and a shrinking Gaussian neighbourhood."""
    space, moments = Space.unscaled(source.n_features), measure(source)
    radius = max(max(grid.shape) / 6, last_radius), last_radius
    plan = Plan(grid, space, "gaussian", Schedule(), radius, (0, 0), np.array([moments.low, moments.high]))
    codebook = principal_plane(source, space, moments.mean).codebook(grid)
    for epoch in train_batch(full_epochs(source, np.geomspace(*radius, n_epochs)), codebook, plan, False):
        codebook = epoch.codebook
    return codebook
