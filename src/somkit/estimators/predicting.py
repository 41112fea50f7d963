"""What the classifier and the regressor share: their map, training by each method, and their state."""

from copy import deepcopy
from numbers import Integral
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from .. import checks
from ..columns.chunk_file import Values
from ..columns.chunked import ChunkedColumn, Column, derived, each
from ..data.dataset import Data, Dataset, Labels, Weights
from ..engine.source import Source
from ..engine.threads import serial_blas
from ..supervised import lvq, stored
from ..supervised.examples import gather
from ..supervised.network import RBFNetwork, Scorer
from ..supervised.points import Form, Points
from ..supervised.sample import TrainingSet
from ..supervised.smooth import MOST_CENTRES
from ..supervised.votes import unit_votes
from ..training import fitting
from ..types import Floats, Seed, State
from .on_map import OnMap
from .som import SOM


class Predicting(OnMap):
    """An answer is a row of class probabilities, or of one number for each target."""

    _METHODS: ClassVar[tuple[str, ...]]
    method: str
    random_state: Seed

    fields_: RBFNetwork | None
    _unit_answers: Floats
    _prior: Floats
    _prepared: tuple[Points, Scorer] | None

    def _learn(self, sample: TrainingSet, unit_points: Floats, n_jobs: int | None) -> RBFNetwork:
        raise NotImplementedError

    def _scored(self, X: Data, y: Labels, sample_weight: Weights | None) -> tuple[Dataset, Values]:
        """Rows to score, and their true answers in memory."""
        self.require_fitted()
        data = self.som_.dataset(X, y, sample_weight)
        return data, data.y[:] if isinstance(data.y, ChunkedColumn) else data.y

    def _train(self, data: Dataset, wanted: Column, weights: Column, n_classes: int) -> None:
        som = self._map_for(data)
        source, network = som.rows(data), None
        examples = gather(source, wanted, weights, n_classes)
        with serial_blas():
            if self.method == "smooth":
                points, units = Points(som.search_), Source(som.search_.codebook, n_jobs=source.n_jobs)
                sample = points.sample(examples)
                network, prior = self._learn(sample, points.of_units, source.n_jobs), sample.mean()
                form: Form = "shares" if n_classes else "scores"
                answers = points.answers(Scorer(network, points.of_units), units, form, prior)
            else:
                answers, prior = unit_votes(som.search_, som.grid_, source, wanted, weights, examples)
            if self.method == "lvq":
                rng = checks.generator(som.random_state if self.random_state is None else self.random_state)
                som.move_units(lvq.tune(som.search_, answers.argmax(axis=1), examples, rng))
                answers, prior = unit_votes(som.search_, som.grid_, source, wanted, weights, examples)
        self._set_fitted(som, answers[:, : len(prior)], prior, network)

    def _map_for(self, data: Dataset) -> SOM:
        """A map of this predictor's own: a copy of a frozen one, or one trained on all the rows."""
        checks.one_of("method", self.method, self._METHODS)
        given, frozen = self._given_map()
        if frozen:
            own = deepcopy(given)
            own.search_ = given.search_  # it never changes, and may know these rows' winners already
            return own
        seed = given.random_state if self.random_state is None else self.random_state
        som = clone(given).set_params(random_state=seed)
        if self.method == "smooth":
            som.set_params(shape=_limited_shape(som, data))
        return som.fit(data, sample_weight=data.weights)

    def _set_fitted(self, som: SOM, unit_answers: Floats, prior: Floats, network: RBFNetwork | None) -> None:
        self._set_map(som)
        self.fields_, self._unit_answers, self._prior = network, unit_answers, prior
        self._prepared = None if network is None else _prepare(som, network)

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
        network = self.fields_ and stored.network_state(self.fields_)
        return {"som": self.som_, "answers": self._unit_answers, "prior": self._prior, "network": network}

    def _restore_answers(self, state: State, n_answers: int, n_scores: int) -> None:
        n_units, n_features = self._set_map(state["som"]).search_.codebook.shape
        answers = stored.numbers(state, "answers", (n_units, n_answers))
        network = state["network"] and stored.network_from(state["network"], n_units, n_features, n_scores)
        self._set_fitted(self.som_, answers, stored.numbers(state, "prior", (n_answers,)), network)

    def _answers(self, X: Data, form: Form = "scores") -> Floats:
        self.require_fitted()
        if self.fields_ is None:
            return np.vstack([self._unit_answers, self._prior])[self.som_.predict(X)]
        source = self.som_.rows(X)
        points, score = self._prepared or (None, None)
        # The user may have moved the units since the fit.
        if not (points and score and points.search is self.som_.search_ and score.network is self.fields_):
            points, score = _prepare(self.som_, self.fields_)
        with serial_blas():
            return points.answers(score, source, form, self._prior)


def _prepare(som: SOM, network: RBFNetwork) -> tuple[Points, Scorer]:
    with serial_blas():
        points = Points(som.search_)
        return points, Scorer(network, points.of_units)


def _limited_shape(som: SOM, data: Dataset) -> object:
    """The map's own shape, except that an automatic one gets no more units than there can be centres."""
    is_open = checks.is_auto(som.shape) and isinstance(som.init, str)
    if not is_open or len(data) <= (MOST_CENTRES / 5) ** 2:
        return som.shape
    with serial_blas():
        grid = fitting.set_out(som.training_parameters, data, np.random.default_rng(0)).plan.grid
    if grid.n_units <= MOST_CENTRES:
        return grid.shape
    n_rows = max(round(grid.shape[0] * (MOST_CENTRES / grid.n_units) ** 0.5), 1)
    n_rows += n_rows % 2 if grid.wrap is True else 0
    return n_rows, MOST_CENTRES // n_rows


def target_weights(sample_weight: ArrayLike | None, has_target: Column) -> Column:
    """A column with each row's weight, which is 0 where it has no target."""
    given = checks.sample_weights(sample_weight, len(has_target))
    weights = derived(
        np.multiply, has_target, np.broadcast_to(1.0, len(has_target)) if given is None else given
    )
    if not any(each(np.any, weights)):
        raise ValueError("sample_weight is zero for every row that has a target.")
    return weights
