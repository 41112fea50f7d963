"""A classifier and a regressor that answer from the units of a map."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags

from ..columns.chunked import derived
from ..data.dataset import Data, Labels, Weights
from ..supervised import smooth, stored, targets
from ..supervised.examples import class_totals
from ..supervised.network import RBFNetwork
from ..supervised.sample import TrainingSet
from ..types import Floats, Indices, Mask, Seed, State
from .predicting import Predicting, target_weights
from .row_by_row import row_by_row
from .som import SOM


class SOMClassifier(ClassifierMixin, Predicting):
    """Predicts a class for each row, and shows on a map where the classes lie. `X` is whatever `SOM` takes.

    The default method is a radial basis function network (Broomhead and Lowe 1988) with a learned metric,
    whose centres start at the map's units. Its accuracy does not depend on the map's order.

    Parameters
    ----------
    som : SOM, FrozenEstimator of a fitted SOM, or None
        The map to train, or to use as it is. None is ``SOM()``.
    method : "smooth", "vote" or "lvq"
        "smooth": the network. Each centre counts by its nearness under a metric learned from the labels.
        "vote": the winner alone answers, with the classes of the training rows that it won.
        "lvq": the same, after Kohonen's LVQ1 has moved the units.
    class_weight : None, "balanced" or a mapping from class to weight
    calibrate : bool
        Fit the network's probabilities to rows held out of training. Without, a small table trains
        several times faster, and the probabilities are usually too timid.
    random_state : int, Generator, RandomState or None
        Replaces the map's own, unless it is None.

    Attributes
    ----------
    som_ : the fitted SOM; only "lvq" lets the labels change it
    classes_ : the labels, sorted
    unit_labels_ : (n_units,) array, the class at each unit
    unit_probabilities_ : (n_units, n_classes) array
    fields_ : the radial basis function network; None under the other methods
    """

    KIND = "SOMClassifier"
    _METHODS = ("smooth", "vote", "lvq")

    classes_: np.ndarray

    def __init__(
        self,
        som: SOM | FrozenEstimator | None = None,
        *,
        method: str = "smooth",
        class_weight: str | Mapping[Hashable, float] | None = None,
        calibrate: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.som = som
        self.method = method
        self.class_weight = class_weight
        self.calibrate = calibrate
        self.random_state = random_state

    def fit(self, X: Data, y: Labels, sample_weight: Weights | None = None) -> Self:
        """Train. A row whose label is None, NaN or blank shapes the map and nothing else.

        `y` has a label for each row, or is the name of the column of `X` that has.
        """
        data = self._dataset(X, y, sample_weight)
        classes, codes = targets.read_labels(data.y, len(data))
        weights = target_weights(data.weights, derived(lambda some: some >= 0, codes))
        by_class = targets.class_weights(
            self.class_weight, classes, class_totals(codes, weights, len(classes))
        )
        weights = derived(lambda weight, some: weight * by_class[some], weights, codes)
        self._train(data, codes, weights, len(classes))
        self.classes_ = classes
        return self

    def _learn(self, sample: TrainingSet, unit_points: Floats, n_jobs: int | None) -> RBFNetwork:
        return smooth.learn_classes(sample, unit_points, bool(self.calibrate), n_jobs)

    @row_by_row("probability", lambda self: {"class": self.classes_})
    def predict_proba(self, X: Data) -> Floats:
        """The probability of each of `classes_`. A row with no usable value gets the classes' shares."""
        return self._answers(X, "shares")

    @row_by_row("prediction")
    def predict(self, X: Data) -> np.ndarray:
        """The likeliest class of each row."""
        likeliest = self.class_numbers(X)
        return self.classes_[likeliest]

    def class_numbers(self, X: Data) -> Indices:
        """`predict` as places in `classes_`, which are quicker to count than text is."""
        return self._answers(X, "ranking").argmax(axis=1)

    def score(self, X: Data, y: Labels, sample_weight: Weights | None = None) -> float:
        """The accuracy on the rows that have a label."""
        data, y = self._scored(X, y, sample_weight)
        classes, codes = targets.read_labels(y, len(data))
        right = self.predict(data).astype(object) == classes.astype(object)[codes]
        return float(np.average(right, weights=target_weights(data.weights, codes >= 0)))

    @property
    def unit_probabilities_(self) -> Floats:
        self.require_fitted()
        return self._unit_answers

    @property
    def unit_labels_(self) -> np.ndarray:
        likeliest = self.unit_probabilities_.argmax(axis=1)
        return self.classes_[likeliest]

    def _fitted_state(self) -> State:
        return super()._fitted_state() | {"classes": self.classes_}

    def _restore(self, state: State) -> None:
        classes, codes = targets.read_labels(state["classes"], len(state["classes"]))
        if not np.array_equal(codes, np.arange(len(codes))):
            raise ValueError("Its classes are not distinct and in order.")
        self._restore_answers(state, len(classes), len(classes))
        shares = np.vstack([self._unit_answers, self._prior])
        if (shares < 0).any() or not np.allclose(shares.sum(axis=1), 1):
            raise ValueError("Its probabilities do not add up to 1.")
        self.classes_ = classes


class SOMRegressor(RegressorMixin, Predicting):
    """Predicts one or several numbers for each row, and their quantiles. `X` is whatever `SOM` takes.

    The default method is a radial basis function network, as in `SOMClassifier`. Quantiles are those of
    locally weighted conformal prediction (Lei et al. 2018).

    Parameters
    ----------
    som : SOM, FrozenEstimator of a fitted SOM, or None
        The map to train, or to use as it is. None is ``SOM()``.
    method : "smooth" or "vote"
        "smooth": the network. Each centre counts by its nearness under a metric learned from the targets.
        "vote": the winner alone answers, with the mean target of the training rows that it won.
    quantiles : None, or levels between 0 and 1 such as [0.05, 0.95]
        What `predict_quantiles` gives. They are calibrated on held-out rows, in up to eight more fits.
    random_state : int, Generator, RandomState or None
        Replaces the map's own, unless it is None.

    Attributes
    ----------
    som_ : the fitted SOM, which the targets do not change
    targets_ : the names of the targets; "y0", "y1" and so on for those that have none
    unit_values_ : the prediction at each unit, (n_units,) or with several targets (n_units, n_targets)
    fields_ : the radial basis function network; None under "vote"
    """

    KIND = "SOMRegressor"
    _METHODS = ("smooth", "vote")

    targets_: list[str]
    _multiples: Floats  # of each target's spread, for each quantile

    def __init__(
        self,
        som: SOM | FrozenEstimator | None = None,
        *,
        method: str = "smooth",
        quantiles: Sequence[float] | None = None,
        random_state: Seed = None,
    ) -> None:
        self.som = som
        self.method = method
        self.quantiles = quantiles
        self.random_state = random_state

    def fit(self, X: Data, y: Labels, sample_weight: Weights | None = None) -> Self:
        """Train. A target that is None or NaN is not known; a row without any only shapes the map.

        `y` has a number or a row of numbers for each row, or names the column or columns of `X` that have.
        """
        if targets.read_levels(self.quantiles) and self.method != "smooth":
            raise ValueError(f"Quantiles need the method 'smooth', not {self.method!r}.")
        data = self._dataset(*targets.set_apart(X, y), sample_weight)
        names, values = targets.read_targets(data.y, len(data))
        self._multiples = np.empty((len(names), 0))
        self._train(data, values, target_weights(data.weights, derived(_has_any, values)), 0)
        self.targets_ = names
        return self

    def _learn(self, sample: TrainingSet, unit_points: Floats, n_jobs: int | None) -> RBFNetwork:
        levels = targets.read_levels(self.quantiles)
        network, self._multiples = smooth.learn_numbers(sample, unit_points, levels, n_jobs)
        return network

    @row_by_row("prediction", lambda self: self._target_axis())
    def predict(self, X: Data) -> Floats:
        """A number for each row, or with several targets a row of them. With no usable value, the mean."""
        return self._by_target(self._answers(X)[:, : len(self.targets_)])

    @row_by_row("prediction", lambda self: self._target_axis() | {"quantile": np.ravel(self.quantiles)})
    def predict_quantiles(self, X: Data) -> Floats:
        """For each row and each of `quantiles`, the value under which the truth lies with that chance.

        The shape is (n_rows, n_quantiles), or with several targets (n_rows, n_targets, n_quantiles).
        A row with no usable value gets NaN.
        """
        self.require_fitted()
        if not self._multiples.size:
            raise ValueError("This model has no quantiles. Fit it with quantiles=[0.05, 0.95], for example.")
        said, log_spreads = np.hsplit(self._answers(X)[:, :, None], 2)
        return self._by_target(said + np.exp(log_spreads) * self._multiples)

    def score(self, X: Data, y: Labels, sample_weight: Weights | None = None) -> float:
        """R^2 on the rows that have a target; with several targets, the mean of theirs."""
        data, y = self._scored(*targets.set_apart(X, y), sample_weight)
        values = targets.read_targets(y, len(data), self.targets_)[1]
        weights = target_weights(data.weights, _has_any(values))
        return targets.r_squared(values, self.predict(data).reshape(values.shape), np.asarray(weights))

    @property
    def unit_values_(self) -> Floats:
        self.require_fitted()
        return self._by_target(self._unit_answers)

    def _target_axis(self) -> dict[str, list[str]]:
        return {"target": self.targets_} if len(self.targets_) > 1 else {}

    def _by_target(self, values: Floats) -> Floats:
        return values[:, 0] if len(self.targets_) == 1 else values

    def _parameter_state(self) -> State:
        state = super()._parameter_state()
        state["parameters"]["quantiles"] = targets.read_levels(self.quantiles) or None
        return state

    def _fitted_state(self) -> State:
        return super()._fitted_state() | {"targets": self.targets_, "multiples": self._multiples}

    def _restore(self, state: State) -> None:
        self.targets_, n_levels = list(map(str, state["targets"])), np.shape(state["multiples"])[-1]
        n_targets = len(self.targets_)
        self._multiples = stored.numbers(state, "multiples", (n_targets, n_levels))
        self._restore_answers(state, n_targets, n_targets * (2 if n_levels else 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _has_any(values: Floats) -> Mask:
    return np.count_nonzero(~np.isnan(values), axis=1) > 0
