"""From scores to probabilities."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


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
