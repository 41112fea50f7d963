"""From scores to probabilities."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

Floats = NDArray[np.float64]

_STANDARD_ERRORS = 3


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def best_sharpness(scores: Floats, classes: NDArray[np.intp], weights: Floats) -> float:
    """The factor on the scores of unseen rows under which `softmax` has the least log loss.

    As in Platt's method one imagined row is wrong, so that a faultless sample does not give certainty.
    """
    if not len(scores):
        return 1.0
    shares, doubt = weights / weights.sum(), 1 / (len(scores) + 2)
    wanted = shares @ ((1 - doubt) * scores[np.arange(len(scores)), classes] + doubt * scores.mean(axis=1))
    # The loss is least where the expected score equals the observed one, and that rises with the factor.
    low, high = 0.002, 20.0
    for _ in range(14):
        middle = (low * high) ** 0.5
        too_sharp = shares @ (softmax(middle * scores) * scores).sum(axis=1) > wanted
        low, high = (low, middle) if too_sharp else (middle, high)
    return middle


def first_blend_to_hold(
    blends: Sequence[Floats], classes: NDArray[np.intp], weights: Floats
) -> tuple[int, float]:
    """The first of these sets of scores that is not clearly worse than the best, and its sharpness.

    Rows often come in groups, and held-out rows then have near kin among the others, which flatters a close
    fit. So the order of preference gives way only to a difference of several standard errors; the fewer,
    the less of the classes' entropy the scores explain, since kin would have given those away.
    """
    if not len(classes):
        return 0, 1.0
    shares, own = weights / weights.sum(), (np.arange(len(classes)), classes)
    factors = [best_sharpness(scores, classes, weights) for scores in blends]
    losses = -np.log(
        np.array([softmax(f * scores)[own] for f, scores in zip(factors, blends, strict=True)]) + 1e-15
    )
    excess = losses - losses[(losses @ shares).argmin()]
    means = excess @ shares
    errors = np.sqrt((excess - means[:, None]) ** 2 @ shares**2)
    entropy = entr(np.bincount(classes, shares)).sum()
    explained = max(1 - (losses @ shares).min() / max(entropy, 1e-9), 0)
    first = int((means <= _STANDARD_ERRORS * explained * errors).argmax())
    return first, factors[first]
