"""A quick estimate of how well a predictor does on rows that it has not seen."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from ..columns.chunked import counts, derived, nth_rows, part, sampled_places
from ..data import adapters
from ..data.dataset import Dataset
from ..engine.statistics import measure
from ..estimators.model import Predictor
from ..estimators.predictors import SOMClassifier
from ..estimators.summary import CrossValidation
from ..supervised import targets

_FOLDS = 3
_PARTS_FOR_A_HOLD_OUT = 5
_FEWEST_ROWS = 10
_MOST_ROWS = 10_000
_MOST_ROWS_FOR_ALL_FOLDS = 1000


def cross_validated_score(model: Predictor, X: Any, y: Any, weights: Any = None) -> CrossValidation | None:
    """Train copies of `model`, map and all, without some rows, and score them on those.

    None where fewer than ten rows have an answer. A large table is sampled, which makes the score a cautious
    one. Weights count in both the training and the score.
    """
    data, trainee, classifies = (
        _with_answers(adapters.read(X, None, y, weights)),
        clone(model),
        isinstance(model, SOMClassifier),
    )
    if len(data) < _FEWEST_ROWS:
        return None
    if classifies:
        classes, truth = targets.read_labels(data.y, len(data))
        trainee.set_params(calibrate=False)  # much faster, and seldom changes which class is likeliest
    else:
        truth = targets.read_values(data.y, len(data))
    rows = np.random.default_rng(0).permutation(len(data))
    rows = rows[np.argsort(truth[rows], kind="stable")]  # so each fold has its share of each answer
    data = data.beside(
        classes[truth] if classifies else truth, None if weights is None else np.asarray(data.weights)
    )
    n_parts, n_folds = (
        (_FOLDS, _FOLDS) if len(rows) <= _MOST_ROWS_FOR_ALL_FOLDS else (_PARTS_FOR_A_HOLD_OUT, 1)
    )
    folds = [np.arange(len(rows)) % n_parts == fold for fold in range(n_folds)]
    said = np.concatenate(
        [_predict_fold(trainee, data.take(rows[~held]), data.take(rows[held])) for held in folds]
    )
    scored = np.concatenate([rows[held] for held in folds])
    wanted, counted = data.y[scored], part(data.weights, scored)
    if not classifies:
        score = targets.r_squared(wanted, said, counted)
        return CrossValidation(measure="r2", score=float(score), folds=n_folds, rows=len(said), guessing=0.0)
    sizes, score = np.bincount(truth, data.weights), float(np.average(said == wanted, 0, counted))
    commonest = float(sizes.max() / sizes.sum())
    return CrossValidation(measure="accuracy", score=score, folds=n_folds, rows=len(said), guessing=commonest)


def _with_answers(data: Dataset) -> Dataset:
    """A sample of the rows that count and have an answer."""
    usable = derived(
        lambda some, weights: np.where(pd.isna(some) | (weights == 0), -1, 0), data.y, data.weights
    )
    if not (n_usable := counts(usable, 1)[0]):
        raise ValueError("Every row that has an answer to learn from has the weight 0.")
    return data.take(nth_rows(usable, sampled_places(n_usable, _MOST_ROWS)))


def _predict_fold(model: Predictor, training: Dataset, held: Dataset) -> NDArray[Any]:
    # A sparse column may have all its values outside the training rows, and a map refuses an empty one.
    if (empty := measure(training.values()).weight == 0).any():
        training, held = (
            replace(data, raw=data.raw.mapped(lambda rows: np.where(empty, 0, rows)))
            for data in (training, held)
        )
    return model.fit(training, training.y, training.weights).predict(held)
