"""A classifier and a regressor that answer from the units of a map."""

from copy import deepcopy
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin, clone

from .. import checks
from ..columns.chunked import ChunkedColumn, derived, each
from ..data.dataset import Dataset
from ..engine.source import Source
from ..engine.threads import serial_blas
from ..migrations.models import State
from ..supervised import lvq, stored, targets
from ..supervised.examples import class_totals, gather
from ..supervised.fields import Fields, Scorer
from ..supervised.points import Points
from ..supervised.smooth import MOST_VOTERS, learn_fields
from ..supervised.votes import unit_votes
from ..training import fitting
from .lazy import lazy_on_dask
from .on_map import OnMap
from .som import SOM

Floats = NDArray[np.float64]


class _Predictor(OnMap):
    """Answers are rows of class probabilities, or of one number."""

    _METHODS: ClassVar[tuple[str, ...]]
    method: str
    random_state: Any

    fields_: Fields | None
    _unit_answers: Floats
    _prior: Floats
    _prepared: tuple[Points, Scorer] | None

    def _said_and_true(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
        self.require_fitted()
        data = self.som_.dataset(X, y, sample_weight)
        return self.predict(data), data.y[:] if isinstance(data.y, ChunkedColumn) else data.y, data.weights

    def _train(
        self, som: SOM, data: Dataset, wanted: Any, weights: Any, n_classes: int, calibrate: bool = False
    ) -> None:
        source = som.rows(data)
        examples = gather(som.search_, source, wanted, weights, n_classes)
        fields, prior = None, examples.mean()
        with serial_blas():
            if self.method == "smooth":
                points, n_jobs = Points(som.search_), examples.source.n_jobs
                fields = learn_fields(points.sample(examples), points.of_units, calibrate, n_jobs)
                units = Source(som.search_.codebook, n_jobs=n_jobs)
                answers = points.answers(
                    Scorer(fields, points.of_units), units, examples.n_classes > 0, prior
                )
            else:
                answers = unit_votes(examples, som.grid_)
            if self.method == "lvq":
                rng = checks.generator(som.random_state if self.random_state is None else self.random_state)
                som.move_units(lvq.tune(som.search_, answers.argmax(axis=1), examples, rng))
                examples = gather(som.search_, source, wanted, weights, n_classes)
                answers = unit_votes(examples, som.grid_)
        self.set_fitted(som, answers, prior, fields)

    def _map_for(self, data: Dataset) -> SOM:
        """A map of this predictor's own: a copy of a frozen one, or one trained on all the rows."""
        checks.one_of("method", self.method, self._METHODS)
        given, frozen = self._given_map()
        if frozen:
            return deepcopy(given)
        seed = given.random_state if self.random_state is None else self.random_state
        som = clone(given).set_params(random_state=seed)
        if self.method == "smooth":
            som.set_params(shape=_shape_for_voting(som, data))
        return som.fit(data, sample_weight=data.weights)

    def set_fitted(self, som: SOM, unit_answers: Floats, prior: Floats, fields: Fields | None) -> None:
        self._set_map(som)
        self.fields_, self._unit_answers, self._prior = fields, unit_answers, prior
        self._prepared = None if fields is None else _prepare(som, fields)

    def _parameter_state(self) -> State:
        """A frozen map comes back as the recipe for a new one."""
        parameters = self.get_params(deep=False)
        if self.som is not None:
            parameters["som"] = self._given_map()[0].storable_parameters()
        if hasattr(parameters.get("class_weight"), "items"):
            parameters["class_weight"] = dict(parameters["class_weight"])
        if not isinstance(self.random_state, Integral):
            parameters["random_state"] = None
        return {"parameters": parameters}

    @classmethod
    def _parameters_from(cls, state: State) -> State:
        recipe = state["parameters"]["som"]
        return state["parameters"] | {"som": None if recipe is None else SOM(**recipe)}

    def _fitted_state(self) -> State:
        fields = self.fields_ and stored.fields_state(self.fields_)
        return {"som": self.som_, "answers": self._unit_answers, "prior": self._prior, "fields": fields}

    def _restore_answers(self, state: State, n_outputs: int) -> None:
        som = self._set_map(state["som"])
        n_units, n_features = som.search_.codebook.shape
        answers = stored.numbers(state, "answers", (n_units, n_outputs))
        fields = state["fields"] and stored.fields_from(state["fields"], n_units, n_features, n_outputs)
        self.set_fitted(som, answers, stored.numbers(state, "prior", (n_outputs,)), fields)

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

    KIND = "SOMClassifier"
    _METHODS = ("smooth", "vote", "lvq")

    classes_: NDArray[Any]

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
        data = self._dataset(X, y, sample_weight)
        classes, codes = targets.read_labels(data.y, len(data))
        weights = _weights(data.weights, derived(lambda some: some >= 0, codes))
        by_class = targets.class_weights(
            self.class_weight, classes, class_totals(codes, weights, len(classes))
        )
        weights = derived(lambda weight, some: weight * by_class[some], weights, codes)
        self._train(self._map_for(data), data, codes, weights, len(classes), bool(self.calibrate))
        self.classes_ = classes
        return self

    @lazy_on_dask
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`. A row with no usable value gets the classes' shares."""
        return self._answers(X)

    @lazy_on_dask
    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self._answers(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on the rows that have a label."""
        said, y, sample_weight = self._said_and_true(X, y, sample_weight)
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

    def _fitted_state(self) -> State:
        return super()._fitted_state() | {"classes": self.classes_}

    def _restore(self, state: State) -> None:
        classes, codes = targets.read_labels(state["classes"], len(state["classes"]))
        if not np.array_equal(codes, np.arange(len(codes))):
            raise ValueError("Its classes are not distinct and in order.")
        self._restore_answers(state, len(classes))
        shares = np.vstack([self._unit_answers, self._prior])
        if (shares < 0).any() or not np.allclose(shares.sum(axis=1), 1):
            raise ValueError("Its probabilities do not add up to 1.")
        self.classes_ = classes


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

    KIND = "SOMRegressor"
    _METHODS = ("smooth", "vote")

    def __init__(self, som: Any = None, *, method: str = "smooth", random_state: Any = None) -> None:
        self.som = som
        self.method = method
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Train. A row whose target is None or NaN shapes the map and nothing else.

        `y` has a number for each row, or is the name of the column of `X` that has.
        """
        data = self._dataset(X, y, sample_weight)
        values = targets.read_values(data.y, len(data))
        weights = _weights(data.weights, derived(lambda some: ~np.isnan(some), values))
        self._train(self._map_for(data), data, values, weights, 0)
        return self

    @lazy_on_dask
    def predict(self, X: Any) -> Floats:
        """A number for each row. A row with no usable value gets the mean target."""
        return self._answers(X)[:, 0]

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """R^2 on the rows that have a target."""
        said, y, sample_weight = self._said_and_true(X, y, sample_weight)
        values = targets.read_values(y, len(said))
        known = ~np.isnan(values)
        return targets.r_squared(values[known], said[known], _weights(sample_weight, known)[known])

    @property
    def unit_values_(self) -> Floats:
        self.require_fitted()
        return self._unit_answers[:, 0]

    def _restore(self, state: State) -> None:
        self._restore_answers(state, 1)


def _prepare(som: SOM, fields: Fields) -> tuple[Points, Scorer]:
    with serial_blas():
        points = Points(som.search_)
        return points, Scorer(fields, points.of_units)


def _shape_for_voting(som: SOM, data: Dataset) -> Any:
    """The map's own shape, except that an automatic one gets no more units than can vote."""
    is_open = checks.is_auto(som.shape) and isinstance(som.init, str)
    if not is_open or len(data) <= (MOST_VOTERS / 5) ** 2:
        return som.shape
    with serial_blas():
        grid = fitting.set_out(som.training_parameters, data, np.random.default_rng(0)).plan.grid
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
