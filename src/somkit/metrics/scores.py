"""How well a classifier or a regressor answers. Rows whose true answer is missing are left out."""

from itertools import compress
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..checks import sample_weights
from ..columns.chunked import Column, counts, derived, each, factorized, kept_together, looked_up, part, total
from ..columns.names import spelled_as
from ..data.dataset import Data, Labels, Weights
from ..engine.chunks import SourceChunks
from ..estimators.model import AnyModel, Model
from ..supervised.targets import MAX_CLASSES, read_targets
from ..types import Floats, Indices
from .cells import as_texts, column_of

type Scores = dict[str, Any]  # numbers; for classes also their names and a matrix

_NO_WEIGHT = "Every row that has a true answer has the weight 0."


def prediction_scores(model: AnyModel, X: Data, y: Labels, sample_weight: Weights | None = None) -> Scores:
    """The usual scores of a model's predictions, with "rows", the number that were scored.

    A classifier gets "accuracy", "balanced_accuracy", "classes" and "confusion", in which row i counts
    what the rows of class i were taken for. Labels are matched to classes in spite of letter case, and
    1.0 is 1; one that the model never saw becomes an extra class. A regressor gets "r2", "rmse" and "mae";
    with several targets those stand under "targets" by name, and "r2" is their mean.
    `sample_weight` bears on the scores; "rows" and "confusion" count each row once, unless its weight is 0.
    """
    if (predictor := (whole := Model.of(model)).predictor_) is None:
        raise ValueError("This model predicts nothing. Train it with a label or a target.")
    data = whole.som_.dataset(X, y, sample_weight)
    predict = whole.classifier.class_numbers if whole.classifier else predictor.predict
    answers = derived(predict, SourceChunks(whole.som_.rows(data)))
    weights = sample_weights(data.weights, len(data))
    if whole.classifier:
        return _class_scores(predictor.classes_, answers, column_of(data.y, len(data), "labels"), weights)
    names, truth = read_targets(data.y, len(data), predictor.targets_)
    if len(names) == 1:
        return _number_scores(answers, derived(np.ravel, truth), weights)
    answers = kept_together(lambda some: list(some.T), answers, task="Predicting")
    scores = {
        name: _number_scores(answers[place], derived(itemgetter((..., place)), truth), weights)
        for place, name in enumerate(names)
    }
    rows, r2 = ([own[key] for own in scores.values()] for key in ("rows", "r2"))
    return {"rows": max(rows), "r2": float(np.mean(r2)), "targets": scores}


def _number_scores(answers: Column, truth: Column, weights: Floats | None) -> Scores:
    """From sums over chunks, since scikit-learn's scores need all rows in memory."""

    def add(said: Floats, true: Floats, weight: Floats | None) -> Floats:
        known = ~np.isnan(true)
        errors, spreads = (said - true)[known], true[known] - first
        weight = np.ones(len(errors)) if weight is None else weight[known]
        sums = [(terms * weight).sum() for terms in (errors**2, np.abs(errors), spreads, spreads**2)]
        return np.array([*sums, weight.sum(), np.count_nonzero(weight)])

    # Measured from one of the values, so that a large offset costs the variance no digits.
    first = next(known[0] for known in each(lambda true: true[~np.isnan(true)], truth) if len(known))
    *sums, weight, n_rows = total(add, answers, truth, weights, task="Predicting")
    if not weight:
        raise ValueError(_NO_WEIGHT)
    squared, absolute, shift, spread = np.array(sums) / weight
    return {
        "rows": int(n_rows),
        "r2": float(1 - squared / (spread - shift**2)) if spread else np.nan,
        "rmse": float(squared**0.5),
        "mae": float(absolute),
    }


def _class_scores(
    classes: NDArray[np.generic], answers: Column, labels: Column, weights: Floats | None
) -> Scores:
    codes, distinct = factorized(labels, sort=True)
    if not len(distinct):
        raise ValueError("No row has a label.")
    if len(distinct) > 2 * MAX_CLASSES:
        raise ValueError(f"There are {len(distinct):,} different labels, too many to be classes.")
    names = as_texts(classes)
    spelled = spelled_as(as_texts(distinct), names)
    if weights is not None:
        codes = derived(lambda some, weight: np.where(weight > 0, some, -1), codes, weights)
    names = list(dict.fromkeys([*names, *compress(spelled, counts(codes, len(spelled)))]))
    places = pd.Index(names).get_indexer(spelled)

    def count(true: Indices, said: Indices, weight: Floats | None) -> Floats:
        known = np.flatnonzero(true >= 0)
        pairs = (true * len(names) + said)[known]
        return np.array([np.bincount(pairs, by, len(names) ** 2) for by in (None, part(weight, known))])

    counted = total(count, looked_up(places, codes), answers, weights, task="Predicting")
    confusion, weighed = counted.reshape(2, len(names), len(names))
    right, totals = weighed.diagonal(), weighed.sum(axis=1)
    if not totals.any():
        raise ValueError(_NO_WEIGHT)
    return {
        "rows": int(confusion.sum()),
        "accuracy": float(right.sum() / totals.sum()),
        "balanced_accuracy": float(np.mean(right[totals > 0] / totals[totals > 0])),
        "classes": names,
        "confusion": confusion.astype(np.intp),
    }
