"""Dynamic programming over time: warping one word onto another, and the likeliest run of phones."""

import numpy as np

from ..engine.kernels.jit import kernel
from ..types import Floats, Indices


@kernel
def warp(distances: Floats, units: Indices, bounds: Indices, scratch: Floats, totals: Floats) -> None:
    """Dynamic time warping of an utterance onto each trajectory ``units[bounds[t]:bounds[t + 1]]``.

    `distances` is (units, frames). A diagonal step counts twice, as in Sakoe and Chiba's symmetric form,
    so every path has the same weight and `totals` are mean distances. `scratch` has one place a frame.
    """
    for template in range(len(totals)):
        for frame in range(len(scratch)):
            scratch[frame] = np.inf
        for step in range(bounds[template], bounds[template + 1]):
            left, diagonal = np.inf, 0.0 if step == bounds[template] else np.inf
            for frame in range(len(scratch)):
                here, above = distances[units[step], frame], scratch[frame]
                left = min(min(above, diagonal + here), left) + here
                scratch[frame], diagonal = left, above
        totals[template] = scratch[-1] / (len(scratch) + bounds[template + 1] - bounds[template])


@kernel
def best_path(scores: Floats, penalty: float, path: Indices) -> None:
    """Viterbi's search for the column of each row, where a change costs `penalty`. It overwrites `scores`."""
    for frame in range(len(scores)):
        best = 0
        for phone in range(scores.shape[1]):
            if frame:
                scores[frame, phone] += max(
                    scores[frame - 1, phone], scores[frame - 1, path[frame - 1]] - penalty
                )
            if scores[frame, phone] > scores[frame, best]:
                best = phone
        path[frame] = best
    for frame in range(len(scores) - 2, -1, -1):
        if scores[frame, path[frame + 1]] >= scores[frame, path[frame]] - penalty:
            path[frame] = path[frame + 1]
