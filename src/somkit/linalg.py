"""Principal component analysis, for every part of somkit that needs it."""

from typing import TYPE_CHECKING

import numpy as np

from .types import Floats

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
