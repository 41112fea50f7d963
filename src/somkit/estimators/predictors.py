"""A classifier and a regressor that answer from the units of a map."""

from copy import deepcopy
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin, clone

from .. import checks
from ..columns.chunked import ChunkedColumn, derived, each
from ..engine.source import Source
from ..engine.threads import serial_blas
from ..supervised import lvq, targets
from ..supervised.examples import class_totals, gather
from ..supervised.fields import Fields, Scorer
from ..supervised.points import Points
from ..supervised.smooth import MOST_VOTERS, learn_fields
from ..supervised.votes import unit_votes
from ..training import fitting
from . import inputs
from .on_map import OnMap
from .som import SOM

Floats = NDArray[np.float64]


class _Predictor(OnMap):
    """Answers are rows of class probabilities, or of one number."""

    _METHODS: ClassVar[tuple[str, ...]]
    method: str
    random_state: Any

    _prepared: Any = None  # made when first needed, if a pickle lacks it

    def _said_and_true(self, X: Any, y: Any) -> tuple[Any, Any]:
        self.require_fitted()
        X, y = inputs.read_once(X, y, self.som_.features_)
        return np.asarray(self.predict(X)), y[:] if isinstance(y, ChunkedColumn) else y

    def _train(
        self, som: SOM, X: Any, wanted: Any, weights: Any, n_classes: int, calibrate: bool = False
    ) -> None:
        source = som.rows(X)
        examples = gather(som.search_, source, wanted, weights, n_classes)
        fields, prior = None, examples.mean()
        with serial_blas():
            if self.method == "smooth":
                points, n_jobs = Points(som.search_), examples.source.n_jobs
                fields = learn_fields(points.sample(examples), points.of_units, calibrate, n_jobs)
                units = Source(som.codebook_, n_jobs=n_jobs)
                answers = points.answers(
                    Scorer(fields, points.of_units), units, examples.n_classes > 0, prior
                )
            else:
                answers = unit_votes(examples, som.grid_)
            if self.method == "lvq":
                rng = checks.generator(som.random_state if self.random_state is None else self.random_state)
                som.codebook_ = lvq.tune(som.search_, answers.argmax(axis=1), examples, rng)
                examples = gather(som.search_, source, wanted, weights, n_classes)
                answers = unit_votes(examples, som.grid_)
        self.set_fitted(som, answers, prior, fields)

    def _map_for(self, X: Any, sample_weight: Any) -> SOM:
        """A map of this predictor's own: a copy of a frozen one, or one trained on all the rows."""
        checks.one_of("method", self.method, self._METHODS)
        given, frozen = self._given_map()
        if frozen:
            return deepcopy(given)
        seed = given.random_state if self.random_state is None else self.random_state
        som = clone(given).set_params(random_state=seed)
        if self.method == "smooth":
            som.set_params(shape=_shape_for_voting(som, X, sample_weight))
        return som.fit(X, sample_weight=sample_weight)

    def set_fitted(self, som: SOM, unit_answers: Floats, prior: Floats, fields: Fields | None) -> None:
        self.som_, self.fields_, self._unit_answers, self._prior = som, fields, unit_answers, prior
        self._prepared = fields and _prepare(som, fields)
        checks.declare_columns(self, som.features_)

    def _answers(self, X: Any) -> Floats:
        self.require_fitted()
        if self.fields_ is None:
            return np.vstack([self._unit_answers, self._prior])[self.som_.predict(X)]
        source, as_shares = self.som_.rows(X), isinstance(self, ClassifierMixin)
        points, score = self._prepared or (None, None)
        # The user may have moved the units since the fit.
        if not (points and score and points.search is self.som_.search_ and score.fields is self.fields_):
            points, score = _prepare(self.som_, self.fields_)
        with serial_blas():
            return points.answers(score, source, as_shares, self._prior)


class SOMClassifier(ClassifierMixin, _Predictor):
    """Predicts a class from the units of a map. `X` is whatever `SOM` takes.

    Parameters
    ----------
    som : SOM, FrozenEstimator of a fitted SOM, or None
        The map to train, or to use as it is. None is ``SOM()``.
    method : "smooth", "vote" or "lvq"
        "smooth": every unit votes, the more the nearer it is under a metric learned from the labels.
        "vote": the winner alone answers, with the classes of the training rows that it won.
        "lvq": the same, after Kohonen's LVQ1 has moved the units.
    class_weight : None, "balanced" or a mapping from class to weight
    calibrate : bool
        Fit the smooth vote's probabilities to rows held out of training. Without, a small table trains
        several times faster, and the probabilities are usually too timid.
    random_state : int, Generator, RandomState or None
        Replaces the map's own, unless it is None.

    Attributes
    ----------
    som_ : the fitted SOM; only "lvq" lets the labels change it
    classes_ : the labels, sorted
    unit_labels_ : (n_units,) array, the class at each unit
    unit_probabilities_ : (n_units, n_classes) array
    fields_ : the smooth vote's metric, centres and votes; None under the other methods
    """

    _METHODS = ("smooth", "vote", "lvq")

    def __init__(
        self,
        som: Any = None,
        *,
        method: str = "smooth",
        class_weight: Any = None,
        calibrate: bool = True,
        random_state: Any = None,
    ) -> None:
        self.som = som
        self.method = method
        self.class_weight = class_weight
        self.calibrate = calibrate
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Train. A row whose label is None, NaN or blank shapes the map and nothing else.

        `y` has a label for each row, or is the name of the column of `X` that has.
        """
        X, y = self._read_once(X, y)
        classes, codes = targets.read_labels(y, inputs.count_rows(X))
        weights = _weights(sample_weight, derived(lambda some: some >= 0, codes))
        by_class = targets.class_weights(
            self.class_weight, classes, class_totals(codes, weights, len(classes))
        )
        weights = derived(lambda weight, some: weight * by_class[some], weights, codes)
        self._train(self._map_for(X, sample_weight), X, codes, weights, len(classes), bool(self.calibrate))
        self.classes_ = classes
        return self

    @inputs.lazy_on_dask
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`. A row with no usable value gets the classes' shares."""
        return self._answers(X)

    @inputs.lazy_on_dask
    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self._answers(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on the rows that have a label."""
        said, y = self._said_and_true(X, y)
        classes, codes = targets.read_labels(y, len(said))
        right = said.astype(object) == classes.astype(object)[codes]
        return float(np.average(right, weights=_weights(sample_weight, codes >= 0)))

    @property
    def unit_probabilities_(self) -> Floats:
        self.require_fitted()
        return self._unit_answers

    @property
    def unit_labels_(self) -> NDArray[Any]:
        likeliest = self.unit_probabilities_.argmax(axis=1)
        return self.classes_[likeliest]


class SOMRegressor(RegressorMixin, _Predictor):
    """Predicts a number from the units of a map. `X` is whatever `SOM` takes.

    Parameters
    ----------
    som : SOM, FrozenEstimator of a fitted SOM, or None
        The map to train, or to use as it is. None is ``SOM()``.
    method : "smooth" or "vote"
        "smooth": every unit votes, the more the nearer it is under a metric learned from the targets.
        "vote": the winner alone answers, with the mean target of the training rows that it won.
    random_state : int, Generator, RandomState or None
        Replaces the map's own, unless it is None.

    Attributes
    ----------
    som_ : the fitted SOM, which the targets do not change
    unit_values_ : (n_units,) array, the prediction at each unit
    fields_ : the smooth vote's metric, centres and votes; None under "vote"
    """

    _METHODS = ("smooth", "vote")

    def __init__(self, som: Any = None, *, method: str = "smooth", random_state: Any = None) -> None:
        self.som = som
        self.method = method
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Train. A row whose target is None or NaN shapes the map and nothing else.

        `y` has a number for each row, or is the name of the column of `X` that has.
        """
        X, y = self._read_once(X, y)
        values = targets.read_values(y, inputs.count_rows(X))
        weights = _weights(sample_weight, derived(lambda some: ~np.isnan(some), values))
        self._train(self._map_for(X, sample_weight), X, values, weights, 0)
        return self

    @inputs.lazy_on_dask
    def predict(self, X: Any) -> Floats:
        """A number for each row. A row with no usable value gets the mean target."""
        return self._answers(X)[:, 0]

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """R^2 on the rows that have a target."""
        said, y = self._said_and_true(X, y)
        values = targets.read_values(y, len(said))
        known = ~np.isnan(values)
        return targets.r_squared(values[known], said[known], _weights(sample_weight, known)[known])

    @property
    def unit_values_(self) -> Floats:
        self.require_fitted()
        return self._unit_answers[:, 0]


def _prepare(som: SOM, fields: Fields) -> tuple[Points, Scorer]:
    with serial_blas():
        points = Points(som.search_)
        return points, Scorer(fields, points.of_units)


def _shape_for_voting(som: SOM, X: Any, sample_weight: Any) -> Any:
    """The map's own shape, except that an automatic one gets no more units than can vote."""
    is_open = checks.is_auto(som.shape) and isinstance(som.init, str)
    if not is_open or inputs.count_rows(X) <= (MOST_VOTERS / 5) ** 2:
        return som.shape
    with serial_blas():
        grid = fitting.set_out(som, X, sample_weight, np.random.default_rng(0)).plan.grid
    if grid.n_units <= MOST_VOTERS:
        return grid.shape
    n_rows = max(round(grid.shape[0] * (MOST_VOTERS / grid.n_units) ** 0.5), 1)
    n_rows += n_rows % 2 if grid.wrap is True else 0
    return n_rows, MOST_VOTERS // n_rows


def _weights(sample_weight: Any, has_target: Any) -> Any:
    """A column with each row's weight, which is 0 where it has no target."""
    given = checks.sample_weights(sample_weight, len(has_target))
    weights = derived(
        np.multiply, has_target, np.broadcast_to(1.0, len(has_target)) if given is None else given
    )
    if not any(each(np.any, weights)):
        raise ValueError("sample_weight is zero for every row that has a target.")
    return weights
