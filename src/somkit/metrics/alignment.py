"""Turning a map the same way round as another."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import product
from typing import Any

import numpy as np

from ..engine.statistics import measure
from ..engine.threads import serial_blas
from ..estimators.som import SOM
from ..grid import Grid
from ..training import fitting
from ..training.batch import train_batch
from ..training.epochs import AutomaticEpochs, full_epochs
from ..types import Floats, Units

_MOST_ROWS = 5000
_SETTLING_EPOCHS = 8
_SETTLING_RADIUS = 0.3


def align(som: SOM, reference: SOM, X: Any) -> SOM:
    """A copy of `som`, mirrored, turned or rolled so that the rows `X` lie where they do on `reference`.

    The maps may differ in size. Where the grid has that symmetry the units are only renumbered. Where it
    has not (hexagonal rows mirrored, or sides swapped) the units then settle for a few epochs on `X`.
    """
    if not (isinstance(som, SOM) and isinstance(reference, SOM)):
        raise TypeError("align takes two fitted SOMs. Build a classifier or a clustering on the aligned map.")
    grid, own, theirs = som.grid_, som.predict(X), reference.predict(X)
    placed = np.flatnonzero((own >= 0) & (theirs >= 0))
    if not len(placed):
        raise ValueError("No row has a usable value.")
    placed = np.random.default_rng(0).permutation(placed)[:_MOST_ROWS]
    here, there = _fractions(grid)[own[placed]], _fractions(reference.grid_)[theirs[placed]]
    _, origins = min(_arrangements(grid, here, there), key=lambda arrangement: arrangement[0])
    aligned = deepcopy(som)
    aligned.move_units(som.search_.codebook[origins])
    for key in {"hits", "weighted_hits", "unit_labels"} & som.metadata_.keys():
        aligned.metadata_[key] = [som.metadata_[key][unit] for unit in origins]
    if not _keeps_neighbors(grid, origins):
        with serial_blas():
            _settle(aligned, X)
        aligned.metadata_.pop("hits", None)
        aligned.metadata_.pop("weighted_hits", None)
    return aligned


def _keeps_neighbors(grid: Grid, origins: Units) -> bool:
    unit, side = np.nonzero(grid.neighbors >= 0)
    return bool((grid.distances(origins[unit], origins[grid.neighbors[unit, side]]).round(6) == 1).all())


def _fractions(grid: Grid) -> Floats:
    """Each unit's (row, column) as a share of the sides."""
    return (np.column_stack(grid.cells(np.arange(grid.n_units))) + 0.5) / grid.shape


def _arrangements(grid: Grid, here: Floats, there: Floats) -> Iterator[tuple[float, Units]]:
    """For each way round, how far the rows end up from `there`, and which unit moves to each cell."""
    wraps, sides = np.array([grid.wrap is True, bool(grid.wrap)]), np.array(grid.shape)
    can_swap = wraps[0] == wraps[1] and sides.max() <= 1.5 * sides.min()
    # Rolling hexagons by an odd number of rows would shift the wrong ones.
    notches = sides / [2 if grid.hexagonal else 1, 1]
    for axes, signs in product([[0, 1], [1, 0]][: 1 + can_swap], product((1, -1), repeat=2)):
        residuals = there - (0.5 + (here[:, axes] - 0.5) * signs)
        turns = np.angle(np.exp(2j * np.pi * residuals).mean(axis=0)) / (2 * np.pi)
        roll = np.round(turns * notches) / notches * wraps
        residuals = np.where(wraps, (residuals - roll + 0.5) % 1 - 0.5, residuals)
        origin = (0.5 + ((_fractions(grid) - roll) % 1 - 0.5) * signs)[:, axes]
        row, column = (origin * sides).astype(np.intp).T
        yield float((residuals**2).mean()), row * grid.shape[1] + column


def _settle(som: SOM, X: Any) -> None:
    """Repeat the end of training, from a radius small enough to leave the layout as it is."""
    source, codebook = som.rows(X), som.search_.codebook
    moments = measure(source)
    plan = fitting.plan_for(
        som.training_parameters, som.grid_, som.space_, np.array([moments.low, moments.high])
    )
    last = plan.radius[1]
    radii = np.linspace(last + _SETTLING_RADIUS, last, _SETTLING_EPOCHS)
    epochs = full_epochs(source, radii)
    if fitting.finishes(som.training_parameters, som.grid_):
        epochs += AutomaticEpochs(source, plan).finishing()
    for snapshot in train_batch(epochs, codebook, plan, moments.has_missing):
        codebook = snapshot.codebook
    som.move_units(codebook)
