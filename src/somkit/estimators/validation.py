"""A quick estimate of how well a predictor does on rows that it has not seen."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from . import targets

_FOLDS = 5
_MOST_ROWS = 20_000
_MOST_ROWS_FOR_ALL_FOLDS = 2_000


def cross_validated_score(model: Any, X: pd.DataFrame, y: Any) -> dict[str, Any] | None:
    """Train copies of `model` without some rows, and score them on those; None for too few rows.

    Returns "measure" ("accuracy" or "r2"), "score", "folds" (1 is a single hold-out) and "rows" (scored).
    """
    classifies = is_classifier(model)
    truth: Any = targets.read_labels(y, len(X))[1] if classifies else targets.read_values(y, len(X))
    known = np.flatnonzero(truth >= 0 if classifies else ~np.isnan(truth))
    if len(known) < 2 * _FOLDS:
        return None
    known = np.random.default_rng(0).permutation(known)[:_MOST_ROWS]
    known = known[np.argsort(truth[known], kind="stable")]
    n_folds = _FOLDS if len(known) <= _MOST_ROWS_FOR_ALL_FOLDS else 1
    tests = [known[fold::_FOLDS] for fold in range(n_folds)]
    trains = [np.setdiff1d(known, test) for test in tests]
    said = np.concatenate(
        [clone(model).fit(X.iloc[a], truth[a]).predict(X.iloc[b]) for a, b in zip(trains, tests, strict=True)]
    )
    truth = truth[np.concatenate(tests)]
    score = np.mean(said == truth) if classifies else 1 - np.mean((said - truth) ** 2) / (truth.var() or 1)
    measure = "accuracy" if classifies else "r2"
    return {"measure": measure, "score": float(score), "folds": n_folds, "rows": len(truth)}
