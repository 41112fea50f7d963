"""A quick estimate of how well a predictor does on rows that it has not seen."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier

from . import targets

_FOLDS = 3
_PARTS_FOR_A_HOLD_OUT = 5
_FEWEST_ROWS = 10
_MOST_ROWS = 10_000
_MOST_ROWS_FOR_ALL_FOLDS = 1000


def cross_validated_score(model: Any, X: pd.DataFrame, y: Any) -> dict[str, Any] | None:
    """Train copies of `model`, map and all, without some rows, and score them on those.

    Returns "measure" ("accuracy" or "r2"), "score", "folds" (1 is a single hold-out) and "rows" (how many
    were scored), or None where fewer than ten rows have a target. A large table is sampled, which makes
    the score a cautious one.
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
    rows = np.random.default_rng(0).permutation(np.flatnonzero(has_target))[:_MOST_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return None
    rows = rows[np.argsort(truth[rows], kind="stable")]
    X, wanted = X.iloc[rows], wanted[rows]
    is_short = len(rows) <= _MOST_ROWS_FOR_ALL_FOLDS
    n_parts, n_folds = (_FOLDS, _FOLDS) if is_short else (_PARTS_FOR_A_HOLD_OUT, 1)
    folds = np.arange(len(rows)) % n_parts
    said = np.concatenate([_predict_fold(trainee, X, wanted, folds == fold) for fold in range(n_folds)])
    wanted = np.concatenate([wanted[folds == fold] for fold in range(n_folds)])
    return {
        "measure": "accuracy" if classifies else "r2",
        "score": float(np.mean(said == wanted)) if classifies else targets.r_squared(wanted, said),
        "folds": n_folds,
        "rows": len(said),
    }


def _predict_fold(model: Any, X: pd.DataFrame, y: NDArray[Any], held: NDArray[np.bool_]) -> NDArray[Any]:
    # A sparse column may have all its values outside the training rows, and a map refuses an empty one.
    X = X.copy(deep=False)
    for place in np.flatnonzero(X[~held].isna().all()):
        X.isetitem(place, np.zeros(len(X)))
    return model.fit(X[~held], y[~held]).predict(X[held])
