"""A classifier and a regressor that answer from the units of a map."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from ..engine.threads import serial_blas
from ..features.tables import Table
from ..training.examples import Examples
from ..training.votes import unit_votes
from . import checks, targets
from .som import SOM

Floats = NDArray[np.float64]


class _Predictor(BaseEstimator):
    som: Any
    method: str
    random_state: Any

    def require_fitted(self) -> None:
        check_is_fitted(self)

    def _train(self, X: Any, sample_weight: Any, wanted: Any, weights: Floats, n_classes: int) -> None:
        checks.one_of("method", self.method, ("vote",))
        som = SOM() if self.som is None else clone(self.som)
        if not isinstance(som, SOM):
            som = som.estimator
        else:
            if self.random_state is not None:
                som.set_params(random_state=self.random_state)
            som.fit(X, sample_weight=sample_weight)
        source = som.rows(X)
        units = som.search_.predict(source)
        rows = np.flatnonzero((units >= 0) & (weights > 0))
        if not len(rows):
            raise ValueError("No row has a usable value, a target and a weight above zero.")
        examples = Examples(source.take(rows), units[rows], wanted[rows], weights[rows], n_classes)
        sums, won = examples.totals(som.grid_.n_units)
        with serial_blas():
            self._adopt(som, unit_votes(examples, som.grid_), sums.sum(axis=0) / won.sum())

    def _adopt(self, som: SOM, answers: Floats, prior: Floats) -> None:
        self.som_, self._answers, self._prior = som, answers, prior
        self.n_features_in_ = som.n_features_in_
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(som, "feature_names_in_"):
            self.feature_names_in_ = som.feature_names_in_

    def _answer(self, X: Any) -> Floats:
        self.require_fitted()
        return np.vstack([self._answers, self._prior])[self.som_.predict(X)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class SOMClassifier(ClassifierMixin, _Predictor):
    """Predicts a class from the units of a map. A row whose label is missing only shapes the map."""

    def __init__(
        self, som: Any = None, *, method: str = "vote", class_weight: Any = None, random_state: Any = None
    ) -> None:
        self.som = som
        self.method = method
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Train the map on all the rows, and its answers on those that have a label."""
        n_rows = Table.of(X).data.shape[0]
        classes, codes = targets.read_labels(y, n_rows)
        weights = _weights(sample_weight, codes >= 0)
        totals = np.bincount(codes.clip(0), weights, len(classes))
        weights *= targets.class_weights(self.class_weight, classes, totals)[codes]
        self._train(X, sample_weight, codes, weights, len(classes))
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`. A row with no usable value gets the classes' shares."""
        return self._answer(X)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self._answer(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def unit_labels_(self) -> NDArray[Any]:
        return self.classes_[self._answers.argmax(axis=1)]


class SOMRegressor(RegressorMixin, _Predictor):
    """Predicts a number from the units of a map. A row whose target is missing only shapes the map."""

    def __init__(self, som: Any = None, *, method: str = "vote", random_state: Any = None) -> None:
        self.som = som
        self.method = method
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Train the map on all the rows, and its answers on those that have a target."""
        values = targets.read_values(y, Table.of(X).data.shape[0])
        self._train(X, sample_weight, values, _weights(sample_weight, ~np.isnan(values)), 0)
        return self

    def predict(self, X: Any) -> Floats:
        """A number for each row. A row with no usable value gets the mean target."""
        return self._answer(X)[:, 0]

    @property
    def unit_values_(self) -> Floats:
        return self._answers[:, 0]


def _weights(sample_weight: Any, has_target: NDArray[np.bool_]) -> Floats:
    weights = checks.sample_weights(sample_weight, len(has_target))
    return np.where(has_target, 1.0 if weights is None else weights, 0.0)
