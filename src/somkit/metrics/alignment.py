"""Turning a map the same way round as another."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import product

import numpy as np

from ..columns import Schema
from ..data.dataset import Data
from ..engine.statistics import measure
from ..engine.threads import serial_blas
from ..estimators.som import SOM
from ..grid import Grid
from ..sampling import stratified
from ..training import fitting
from ..training.batch import train_batch
from ..training.epochs import AutomaticEpochs, full_epochs
from ..types import Floats, Units

_MOST_ROWS = 5000
_RETRAINING_EPOCHS = 8
_RETRAINING_RADIUS = 0.3


def align(som: SOM, reference: SOM, X: Data) -> SOM:
    """A copy of `som`, mirrored, turned or rolled so that the rows `X` lie where they do on `reference`.

    The maps may differ in size. Where the grid has that symmetry the units are only renumbered. Where it
    has not (hexagonal rows mirrored, or sides swapped) the units are then trained for a few epochs on `X`.
    """
    if not (isinstance(som, SOM) and isinstance(reference, SOM)):
        raise TypeError("align takes two fitted SOMs. Build a classifier or a clustering on the aligned map.")
    grid, own, theirs = som.grid_, som.predict(X), reference.predict(X)
    placed = np.flatnonzero((own >= 0) & (theirs >= 0))
    if not len(placed):
        raise ValueError("No row has a usable value.")
    placed = placed[stratified(len(placed), _MOST_ROWS)]
    here, there = _fractions(grid)[own[placed]], _fractions(reference.grid_)[theirs[placed]]
    _, origins = min(_arrangements(grid, here, there), key=lambda arrangement: arrangement[0])
    aligned = deepcopy(som)
    aligned.move_units(som.search_.codebook[origins])
    is_renumbered = _keeps_neighbors(grid, origins)
    for key in {"hits", "weighted_hits", "unit_labels"} & som.metadata_.keys():
        by_unit = aligned.metadata_.pop(key)
        if is_renumbered or key == "unit_labels":
            aligned.metadata_[key] = [by_unit[unit] for unit in origins]
    if not is_renumbered:
        with serial_blas():
            _retrain(aligned, X)
    if aligned.features_.embedding:
        aligned.features_ = _with_moved_medoids(aligned, origins)
    return aligned


def _with_moved_medoids(som: SOM, origins: Units) -> Schema:
    embedding = som.features_.embedding
    assert embedding and embedding.medoids is not None and embedding.names
    moved = replace(
        embedding, medoids=embedding.medoids[origins], names=[embedding.names[unit] for unit in origins]
    )
    if embedding.series is not None:
        moved = replace(moved, series=embedding.series[origins], points=np.array(som.search_.codebook))
    return replace(som.features_, embedding=moved)


def _keeps_neighbors(grid: Grid, origins: Units) -> bool:
    unit, side = np.nonzero(grid.neighbors >= 0)
    return bool((grid.distances(origins[unit], origins[grid.neighbors[unit, side]]).round(6) == 1).all())


def _fractions(grid: Grid) -> Floats:
    """Each unit's (row, column) as a share of the sides."""
    return (np.column_stack(grid.cells(np.arange(grid.n_units))) + 0.5) / grid.shape


def _arrangements(grid: Grid, here: Floats, there: Floats) -> Iterator[tuple[float, Units]]:
    """For each way round, how far the rows end up from `there`, and which unit moves to each cell."""
    wraps, sides = np.array(grid.joined[::-1]), np.array(grid.shape)
    can_swap = wraps[0] == wraps[1] and sides.max() <= 1.5 * sides.min()
    # Rolling hexagons by an odd number of rows would shift the wrong ones.
    notches = sides / [grid.row_period, 1]
    for axes, signs in product([[0, 1], [1, 0]][: 1 + can_swap], product((1, -1), repeat=2)):
        residuals = there - (0.5 + (here[:, axes] - 0.5) * signs)
        turns = np.angle(np.exp(2j * np.pi * residuals).mean(axis=0)) / (2 * np.pi)
        roll = np.round(turns * notches) / notches * wraps
        residuals = np.where(wraps, (residuals - roll + 0.5) % 1 - 0.5, residuals)
        origin = (0.5 + ((_fractions(grid) - roll) % 1 - 0.5) * signs)[:, axes]
        row, column = (origin * sides).astype(np.intp).T
        yield float((residuals**2).mean()), row * grid.shape[1] + column


def _retrain(som: SOM, X: Data) -> None:
    """Repeat the end of training, from a radius small enough to leave the layout as it is."""
    source, codebook = som.rows(X), som.search_.codebook
    moments = measure(source)
    plan = fitting.plan_for(
        som.training_parameters, som.grid_, som.space_, np.array([moments.low, moments.high])
    )
    last = plan.radius[1]
    radii = np.linspace(last + _RETRAINING_RADIUS, last, _RETRAINING_EPOCHS)
    epochs = full_epochs(source, radii)
    if fitting.finishes(som.training_parameters, som.grid_):
        epochs += AutomaticEpochs(source, plan).finishing()
    for snapshot in train_batch(epochs, codebook, plan, moments.has_missing):
        codebook = snapshot.codebook
    som.move_units(codebook)
