"""How well a classifier or a regressor answers. Rows whose true answer is missing are left out."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..estimators.parts import parts_of
from ..estimators.targets import MAX_CLASSES, read_values
from ..features.names import spelled_as
from .cells import as_texts, column_of


def prediction_scores(model: Any, X: Any, y: ArrayLike) -> dict[str, Any]:
    """The usual scores of a model's predictions, with "rows", the number that were scored.

    A classifier gets "accuracy", "balanced_accuracy", "classes" and "confusion", in which row i counts
    what the rows of class i were taken for. Labels are matched to classes in spite of letter case, and
    1.0 is 1; one that the model never saw becomes an extra class. A regressor gets "r2", "rmse" and "mae".
    """
    if (predictor := parts_of(model).predictor_) is None:
        raise ValueError("This model predicts nothing. Train it with a label or a target.")
    answers = predictor.predict(X)
    if hasattr(predictor, "classes_"):
        return _class_scores(predictor.classes_, answers, column_of(y, len(answers), "labels"))
    truth = read_values(y, len(answers))
    errors, truth = (answers - truth)[~np.isnan(truth)], truth[~np.isnan(truth)]
    return {
        "rows": len(truth),
        "r2": float(1 - np.mean(errors**2) / truth.var()) if np.ptp(truth) else np.nan,
        "rmse": float(np.mean(errors**2) ** 0.5),
        "mae": float(np.abs(errors).mean()),
    }


def _class_scores(classes: NDArray[Any], answers: NDArray[Any], labels: pd.Series) -> dict[str, Any]:
    codes, distinct = pd.factorize(labels, sort=True)
    if not len(distinct):
        raise ValueError("No row has a label.")
    if len(distinct) > 2 * MAX_CLASSES:
        raise ValueError(f"There are {len(distinct):,} different labels, too many to be classes.")
    names = as_texts(classes)
    spelled = spelled_as(as_texts(distinct), names)
    names = list(dict.fromkeys([*names, *spelled]))
    places = pd.Index(names).get_indexer(spelled)
    truth, guesses = places[codes[codes >= 0]], pd.Index(classes).get_indexer(answers)[codes >= 0]
    confusion = np.bincount(truth * len(names) + guesses, minlength=len(names) ** 2).reshape(len(names), -1)
    right, totals = confusion.diagonal(), confusion.sum(axis=1)
    return {
        "rows": len(truth),
        "accuracy": float(right.sum() / len(truth)),
        "balanced_accuracy": float(np.mean(right[totals > 0] / totals[totals > 0])),
        "classes": names,
        "confusion": confusion,
    }
