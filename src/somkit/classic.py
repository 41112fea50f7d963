"""Kohonen's algorithm as the textbooks give it. Each preset is an ordinary `SOM`, set up for you."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .engine.learner import Learner
from .engine.source import as_kernel_rows
from .engine.space import Space
from .estimators.som import SOM
from .grid import Grid
from .schedules import Schedule
from .types import Floats

__all__ = ["conscience_step", "epochwise", "stepwise"]

_WINNERS = {"euclidean": "euclidean", "dot": "cosine"}


def epochwise(
    shape: tuple[int, int],
    *,
    presentations: int = 500,
    constant: float = 0.1,
    gain: tuple[float, float] = (1.0, 0.01),
    radius: tuple[float, float] | None = None,
    winner: str = "euclidean",
    neighborhood: str = "bubble",
    **parameters: Any,
) -> SOM:
    """Gain and radius stay constant at first, then fall geometrically after each epoch.

    Parameters
    ----------
    presentations
        Rows presented for each unit; 500 to 5000 is the usual advice. The run is rounded up to whole
        epochs, ten at least.
    constant
        The share of the run before the values start to fall.
    gain, radius
        Their (start, end). The radius goes from half the grid's longer side to 1 by default, at which
        a bubble holds the winner alone.
    winner
        "euclidean", or "dot" for the largest dot product of vectors of length 1.
    neighborhood
        "bubble", or "cone" or "gaussian" to weight the step by the distance from the winner.
    parameters
        Any other parameter of `SOM`, such as `random_state`.
    """
    radius = (max(max(Grid(shape).shape) / 2, 1.0), 1.0) if radius is None else radius
    decay = Schedule("geometric", constant, per_epoch=True, steps_per_unit=presentations)
    return _textbook(shape, decay, gain, radius, winner, neighborhood, parameters)


def stepwise(
    shape: tuple[int, int],
    *,
    presentations: int = 500,
    constant: float = 0.0,
    gain: tuple[float, float] | None = None,
    radius: tuple[float, float] | None = None,
    winner: str = "euclidean",
    neighborhood: str = "bubble",
    **parameters: Any,
) -> SOM:
    """Gain and radius fall in a straight line after each row. The parameters are those of `epochwise`.

    By default step t of T has the gain 1 - t / (T + 1), and the neighbourhood shrinks from the whole
    grid to the winner alone.
    """
    grid, decay = Grid(shape), Schedule("linear", constant, steps_per_unit=presentations)
    gain = (1.0, 2 / (presentations * grid.n_units + 1)) if gain is None else gain
    radius = (math.hypot(*grid.shape), 0.0) if radius is None else radius
    return _textbook(shape, decay, gain, radius, winner, neighborhood, parameters)


def _textbook(
    shape: tuple[int, int],
    decay: Schedule,
    gain: tuple[float, float],
    radius: tuple[float, float],
    winner: str,
    neighborhood: str,
    parameters: dict[str, Any],
) -> SOM:
    checks.one_of("winner", winner, _WINNERS)
    som = SOM(
        shape,
        topology="rectangular",
        algorithm="online",
        metric=_WINNERS[winner],
        neighborhood=neighborhood,
        radius=checks.ends("radius", radius, radius, 1e9, decay),
        learning_rate=checks.ends("gain", gain, gain, 1, decay),
        decay=decay,
        init="uniform",
        scale="range",
    )
    return som.set_params(**parameters)


def conscience_step(
    codebook: ArrayLike, wins: ArrayLike, x: ArrayLike, *, gain: float, memory: float, bias: float
) -> tuple[Floats, Floats]:
    """One step of DeSieno's rule, as `SOM(conscience=True)` takes it; returns the new codebook and wins.

    The shares of `wins` move by `memory` (B) towards the plain winner. Then the unit with the least
    ``|x - w|^2 - bias * (1 / n_units - wins)`` learns; `bias` is C.
    """
    weights = np.asarray(codebook, np.float64).reshape(np.size(wins), -1)
    row = as_kernel_rows(np.asarray(x, np.float64).reshape(1, -1))
    grid = Grid((1, len(weights)))
    learner = Learner(
        weights, Space.unscaled(weights.shape[1]), grid, np.vstack([row, row]), False, np.float64
    )
    learner.wake_conscience(np.asarray(wins, np.float64), memory, bias)
    winner_alone = 1.0 * (grid.offset_distances[0] == 0)
    learner.present(row, np.array([gain]), np.zeros(1, np.intp), winner_alone[None])
    return learner.codebook().reshape(np.shape(codebook)), learner.wins
