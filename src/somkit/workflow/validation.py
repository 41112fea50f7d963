"""A quick estimate of how well a predictor does on rows that it has not seen."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone, is_classifier

from .. import checks
from ..supervised import targets

_FOLDS = 3
_PARTS_FOR_A_HOLD_OUT = 5
_FEWEST_ROWS = 10
_MOST_ROWS = 10_000
_MOST_ROWS_FOR_ALL_FOLDS = 1000


def cross_validated_score(
    model: Any, X: pd.DataFrame, y: Any, sample_weight: ArrayLike | None = None
) -> dict[str, Any] | None:
    """Train copies of `model`, map and all, without some rows, and score them on those.

    Returns "measure" ("accuracy" or "r2"), "score", "folds" (1 is a single hold-out) and "rows" (how many
    were scored), or None where fewer than ten rows have a target. A large table is sampled, which makes
    the score a cautious one. Weights count in both the training and the score.
    """
    classifies, trainee = is_classifier(model), clone(model)
    truth: NDArray[Any]
    if classifies:
        classes, truth = targets.read_labels(y, len(X))
        has_target, wanted = truth >= 0, classes[truth]
        trainee.set_params(calibrate=False)  # much faster, and seldom changes which class is likeliest
    else:
        wanted = truth = targets.read_values(y, len(X))
        has_target = ~np.isnan(truth)
    if (weights := checks.sample_weights(sample_weight, len(X))) is not None:
        has_target &= weights > 0
    rows = np.random.default_rng(0).permutation(np.flatnonzero(has_target))[:_MOST_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return None
    rows = rows[np.argsort(truth[rows], kind="stable")]
    X, wanted, weights = X.iloc[rows], wanted[rows], None if weights is None else weights[rows]
    is_short = len(rows) <= _MOST_ROWS_FOR_ALL_FOLDS
    n_parts, n_folds = (_FOLDS, _FOLDS) if is_short else (_PARTS_FOR_A_HOLD_OUT, 1)
    folds = [np.arange(len(rows)) % n_parts == fold for fold in range(n_folds)]
    said = np.concatenate([_predict_fold(trainee, X, wanted, weights, held) for held in folds])
    scored = np.concatenate([np.flatnonzero(held) for held in folds])
    wanted, weights = wanted[scored], None if weights is None else weights[scored]
    score = np.average(said == wanted, 0, weights) if classifies else targets.r_squared(wanted, said, weights)
    return {
        "measure": "accuracy" if classifies else "r2",
        "score": float(score),
        "folds": n_folds,
        "rows": len(said),
    }


def _predict_fold(
    model: Any, X: pd.DataFrame, y: NDArray[Any], weights: Any, held: NDArray[np.bool_]
) -> NDArray[Any]:
    # A sparse column may have all its values outside the training rows, and a map refuses an empty one.
    X = X.copy(deep=False)
    for place in np.flatnonzero(X[~held].isna().all()):
        X.isetitem(place, np.zeros(len(X)))
    return model.fit(X[~held], y[~held], None if weights is None else weights[~held]).predict(X[held])
