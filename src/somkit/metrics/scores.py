"""How well a classifier or a regressor answers. Rows whose true answer is missing are left out."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..engine.spans import Spans
from ..estimators.inputs import read_once
from ..estimators.parts import parts_of
from ..estimators.targets import MAX_CLASSES, read_values
from ..features.long_columns import derived, each, factorized, looked_up, pair_counts, total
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
    X, y = read_once(X, y, predictor.som_.features_)
    answers = derived(predictor.predict, Spans(predictor.som_.rows(X)))
    if hasattr(predictor, "classes_"):
        return _class_scores(predictor.classes_, answers, column_of(y, len(answers), "labels"))
    return _number_scores(answers, read_values(y, len(answers)))


def _number_scores(answers: Any, truth: Any) -> dict[str, Any]:
    def add(said: NDArray[Any], true: NDArray[Any]) -> NDArray[Any]:
        known = ~np.isnan(true)
        errors, spreads = (said - true)[known], true[known] - first
        return np.array([terms.sum() for terms in (errors**2, np.abs(errors), spreads, spreads**2, known)])

    # Measured from one of the values, so that a large offset costs the variance no digits.
    first = next(known[0] for known in each(lambda true: true[~np.isnan(true)], truth) if len(known))
    *sums, n_rows = total(add, answers, truth, task="Predicting")
    squared, absolute, shift, spread = np.array(sums) / n_rows
    return {
        "rows": int(n_rows),
        "r2": float(1 - squared / (spread - shift**2)) if spread else np.nan,
        "rmse": float(squared**0.5),
        "mae": float(absolute),
    }


def _class_scores(classes: NDArray[Any], answers: Any, labels: Any) -> dict[str, Any]:
    codes, distinct = factorized(labels, sort=True)
    if not len(distinct):
        raise ValueError("No row has a label.")
    if len(distinct) > 2 * MAX_CLASSES:
        raise ValueError(f"There are {len(distinct):,} different labels, too many to be classes.")
    names = as_texts(classes)
    spelled = spelled_as(as_texts(distinct), names)
    names = list(dict.fromkeys([*names, *spelled]))
    places = pd.Index(names).get_indexer(spelled)
    guessed = derived(pd.Index(classes).get_indexer, answers)
    truths, guesses, sizes = pair_counts(looked_up(places, codes), guessed, len(names))
    confusion = np.zeros((len(names), len(names)), np.intp)
    confusion[truths, guesses] = sizes
    right, totals = confusion.diagonal(), confusion.sum(axis=1)
    return {
        "rows": int(sizes.sum()),
        "accuracy": float(right.sum() / sizes.sum()),
        "balanced_accuracy": float(np.mean(right[totals > 0] / totals[totals > 0])),
        "classes": names,
        "confusion": confusion,
    }
