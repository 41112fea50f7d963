"""Principal components, and distances as matrix products, for every part of somkit that needs them."""

from typing import TYPE_CHECKING

import numpy as np

from .types import Floats, Rows

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator


MOST_FEATURES_FOR_A_FULL_SOLUTION = 100
_SPARE_PROBES = 8
_POWER_STEPS = 2


def principal_axes(centred: Floats | LinearOperator, n_axes: int) -> tuple[Floats, Floats]:
    """The sums of squares along the first principal axes, largest first, and those axes as rows.

    `centred` holds rows less their mean, each times the root of its weight. There are at most as many axes
    as features, and their signs are arbitrary. The axes of long rows are approximate but the same every time
    (randomized range finding; Halko, Martinsson and Tropp 2011).
    """
    n_features, n_probes = centred.shape[1], n_axes + _SPARE_PROBES
    if n_features <= max(MOST_FEATURES_FOR_A_FULL_SOLUTION, 2 * n_probes):
        basis = np.eye(n_features)
        scores = centred if isinstance(centred, np.ndarray) else centred @ basis
    else:
        basis = np.random.default_rng(0).standard_normal((n_features, n_probes))
        basis = basis.astype(np.result_type(centred.dtype, np.float32))
        for _ in range(_POWER_STEPS):
            basis = np.linalg.qr(((centred @ basis).T @ centred).T)[0]
        scores = centred @ basis
    sums, mixtures = np.linalg.eigh(scores.T @ scores)
    return sums[::-1][:n_axes].clip(0), (basis @ mixtures[:, ::-1][:, :n_axes]).T


def terms_of(points: Rows) -> Rows:
    """(p, |p|^2, 1) for each point, in which any squared distance is linear."""
    terms = np.empty((len(points), points.shape[1] + 2), points.dtype)
    terms[:, :-2], terms[:, -1] = points, 1
    np.einsum("ij,ij->i", terms[:, :-2], terms[:, :-2], out=terms[:, -2])
    return terms


def distance_factors(centres: Rows) -> Rows:
    """(-2 c, 1, |c|^2) for each centre, whose product with `terms_of` a point is their squared distance."""
    squares = np.einsum("ij,ij->i", centres, centres)
    return np.column_stack([-2 * centres, np.ones_like(squares), squares])
