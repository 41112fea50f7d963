"""Uses rows that were held out of training to turn scores into probabilities, and errors into quantiles."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from ..types import Floats, Indices, Mask
from .sample import TrainingSet

_INVERSE_TEMPERATURES = 0.002, 20.0
_ROWS_THAT_CAN_SPARE_SOME = 12_000
_SPARED_ROWS = 1800


def can_spare(sample: TrainingSet) -> bool:
    """Whether one part can be held out for good. A shorter sample is trained on again, whole."""
    return len(sample) >= _ROWS_THAT_CAN_SPARE_SOME


def folds(sample: TrainingSet, n_folds: int, enough: int) -> Iterator[Mask]:
    """Which rows to hold out, part after part, until there have been `enough`."""
    n_parts = len(sample) // max(enough, _SPARED_ROWS) if can_spare(sample) else n_folds
    parts = np.arange(len(sample)) % n_parts
    if sample.n_classes:  # a tiny class could not be learned without each of its rows
        parts[np.bincount(sample.targets)[sample.targets] <= (n_parts if can_spare(sample) else 1)] = -1
    for part in range(1 if can_spare(sample) else n_parts):
        held = parts == part
        if enough > 0 and 0 < held.sum() < len(sample):
            enough -= int(held.sum())
            yield held


def inverse_temperature(scores: Floats, classes: Indices, weights: Floats) -> tuple[float, float]:
    """The least log loss of the softmax of a multiple of the scores, and that multiple (Guo et al. 2017).

    As in Platt's method one imagined row is wrong, so that a faultless sample does not give certainty.
    """
    doubt = 1 / (len(scores) + 2)
    wanted = np.full(scores.shape, doubt / scores.shape[1])
    wanted[np.arange(len(scores)), classes] += 1 - doubt
    wanted *= (weights / weights.sum())[:, None]
    found = minimize_scalar(
        lambda log_factor: -np.vdot(wanted, log_softmax(np.exp(log_factor) * scores, axis=1)),
        bounds=np.log(_INVERSE_TEMPERATURES),
        options={"xatol": 0.01},
    )
    return float(found.fun), float(np.exp(found.x))


def conformal_quantiles(errors: Floats, weights: Floats, levels: Sequence[float]) -> Floats:
    """For each level, the value under which the error of a new row falls with that chance (Lei et al. 2018).

    The new row is one more among these, so the k-th of n errors stands at the level k / (n + 1).
    """
    order = np.argsort(errors)[: np.count_nonzero(~np.isnan(errors))]
    running = np.cumsum(weights[order])
    return np.interp(levels, running / running[-1] * len(order) / (len(order) + 1), errors[order])
