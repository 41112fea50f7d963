"""Sammon's projection of the units onto a plane."""

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from ..columns.embedding import PRECOMPUTED, Embedding
from ..estimators.model import AnyModel, map_of
from ..types import Floats
from .distances import between_rows

MOST_UNITS = 2500
_MOST_STEPS = 200


def sammon(model: AnyModel) -> tuple[Floats, float]:
    """Points on a plane that lie as far apart as the units do, (n_units, 2), and Sammon's stress.

    Short distances count most (Sammon 1969). The stress is 0 where the plane holds them all exactly. The
    points are turned to lie as the units do on the grid.
    """
    som = map_of(model)
    if (n_units := som.grid_.n_units) > MOST_UNITS:
        raise ValueError(f"A Sammon projection of {n_units:,} units is past the limit of {MOST_UNITS:,}.")
    apart = between_rows(som, som.search_.codebook)
    np.fill_diagonal(apart, 0)
    if not (size := apart.max()):
        return np.zeros((n_units, 2)), 0.0
    apart /= size
    weights = np.divide(1 / apart.sum(), apart, out=np.zeros_like(apart), where=apart > 1e-6)

    def stress(flat: Floats) -> tuple[float, Floats]:
        points = flat.reshape(-1, 2)
        shown = cdist(points, points)
        pulls = (errors := shown - apart) * weights
        value = np.vdot(pulls, errors)
        pulls /= np.maximum(shown, 1e-12, out=shown)
        return value, 4 * (pulls.sum(axis=1, keepdims=True) * points - pulls @ points).ravel()

    limits = {"maxiter": _MOST_STEPS, "gtol": 0, "ftol": 1e-8}
    start = Embedding.learn(PRECOMPUTED, np.arange(n_units), apart).forward(apart)[:, :2]  # classical scaling
    best = minimize(stress, start.ravel(), jac=True, method="L-BFGS-B", options=limits)
    points = (points := best.x.reshape(-1, 2)) - points.mean(axis=0)
    return size * points @ orthogonal_procrustes(points, som.grid_.positions)[0], float(best.fun)
