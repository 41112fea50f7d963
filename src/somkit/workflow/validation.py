"""A quick estimate of how well a predictor does on rows that it has not seen."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from ..columns.chunked import counts, derived, nth_rows, part
from ..data import adapters
from ..data.dataset import Data, Dataset, Labels, Weights
from ..estimators.model import Predictor
from ..estimators.predictors import SOMClassifier
from ..estimators.summary import CrossValidation
from ..novelty import history
from ..sampling import stratified
from ..supervised import targets

_FOLDS = 3
_PARTS_FOR_A_HOLD_OUT = 5
_FEWEST_ROWS = 10
_MOST_ROWS = 10_000
_MOST_ROWS_FOR_ALL_FOLDS = 1000
_MOST_SERIAL_ROWS_FOR_ALL_FOLDS = 5000  # one fold of those has few blocks, so its score is unsure


def cross_validated_score(
    model: Predictor, X: Data, y: Labels, weights: Weights | None = None, *, serial: bool = False
) -> CrossValidation | None:
    """Train copies of `model` without some rows, and score them on those.

    Its map should be frozen: that has seen the features of all rows, but none of their answers.
    None where fewer than ten rows have an answer. A large table is sampled, which makes the score a cautious
    one. Weights count in both the training and the score. Rows that follow each other in time are `serial`,
    and are held out in blocks, since their neighbours would give the answer away.
    """
    data, trainee = _with_answers(adapters.read(X, None, y, weights)), clone(model)
    if len(data) < _FEWEST_ROWS:
        return None
    measure: Literal["accuracy", "r2"]
    if isinstance(model, SOMClassifier):
        classes, order = targets.read_labels(data.y, len(data))
        truth, measure = classes[order], "accuracy"
        trainee.set_params(calibrate=False)  # much faster, and seldom changes which class is likeliest
    else:
        truth, measure = targets.read_targets(data.y, len(data))[1], "r2"
        if (np.count_nonzero(~np.isnan(truth), axis=0) < _FEWEST_ROWS).any():
            return None
        order = np.lexsort((truth[:, 0], *np.isnan(truth).T)).argsort()
        trainee.set_params(quantiles=None)
    data = data.beside(truth, None if weights is None else np.asarray(data.weights))
    is_short = len(data) <= (_MOST_SERIAL_ROWS_FOR_ALL_FOLDS if serial else _MOST_ROWS_FOR_ALL_FOLDS)
    n_parts, n_folds = (_FOLDS, _FOLDS) if is_short else (_PARTS_FOR_A_HOLD_OUT, 1)
    if serial:
        parts = history.folds(len(data), n_parts, serial)
    else:
        rows = np.random.default_rng(0).permutation(len(data))
        rows = rows[np.argsort(order[rows], kind="stable")]  # so each fold has its share of each answer
        parts = [rows[fold::n_parts] for fold in range(n_parts)]
    rests = [np.delete(np.arange(len(data)), held) for held in parts[:n_folds]]
    said = np.concatenate(
        [
            _predict(trainee, data.take(rest), data.take(held))
            for rest, held in zip(rests, parts, strict=False)
        ]
    )
    scored = np.concatenate(parts[:n_folds])
    wanted, counted = truth[scored], part(data.weights, scored)
    if measure == "r2":
        score, guessing = targets.r_squared(wanted.astype(float), said.reshape(wanted.shape), counted), 0.0
    else:
        sizes = np.bincount(order, data.weights)
        score, guessing = float(np.average(said == wanted, 0, counted)), float(sizes.max() / sizes.sum())
    return CrossValidation(
        measure=measure, score=score, folds=n_folds, rows=len(said), guessing=guessing, in_blocks=serial
    )


def _with_answers(data: Dataset) -> Dataset:
    """A sample of the rows that count and have an answer."""

    def mark(answers: ArrayLike, weights: ArrayLike | None) -> NDArray[np.int8]:
        unknown = np.asarray(pd.isna(answers))
        unknown = unknown.all(axis=1) if unknown.ndim == 2 else unknown
        return -(unknown | np.asarray(weights == 0)).view(np.int8)

    usable = derived(mark, data.y, data.weights)
    if not (n_usable := counts(usable, 1)[0]):
        raise ValueError("Every row that has an answer to learn from has the weight 0.")
    return data.take(nth_rows(usable, stratified(n_usable, _MOST_ROWS)))


def _predict(model: Predictor, training: Dataset, held: Dataset) -> np.ndarray:
    return model.fit(training, training.y, training.weights).predict(held)
