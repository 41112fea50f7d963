"""A map once it is trained: its attributes, how it reads rows, and its stored state."""

from collections.abc import Callable
from dataclasses import asdict, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import checks, notebook
from ..columns import Schema
from ..columns.embedding import Embedding
from ..data import adapters
from ..data.dataset import Data, Dataset, Errors, Labels, Weights
from ..data.errors import read_with_errors, with_errors
from ..data.torch import on_device
from ..data.transformed import refuse_transformed
from ..engine.block_space import space_from_state
from ..engine.search import Search
from ..engine.source import Source
from ..engine.space import Space
from ..grid import Grid
from ..training.parameters import Parameters, storable
from ..training.plan import History, empty_history
from ..types import Floats, Indices, State
from .base import Estimator
from .summary import Summary
from .training_rows import TrainingRows


class FittedMap(Estimator):
    """The base of `SOM`, which describes the attributes. `placing` and `novelty` add its answers."""

    KIND = "SOM"

    device: str
    feature_weights: Any
    n_jobs: int | None

    features_: Schema
    grid_: Grid
    search_: Search  # its codebook is among the transformed features
    history_: History
    n_steps_: int | None
    training_rows_: TrainingRows | None
    summary_: Summary | None
    metadata_: State
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def dataset(
        self,
        X: Data,
        y: Labels | None = None,
        sample_weight: Weights | None = None,
        *,
        errors: Errors | None = None,
    ) -> Dataset:
        """`X` read once, as this map reads it. Every method takes the result in place of `X`."""
        self.require_fitted()
        data = read_with_errors(X, self.features_, y, sample_weight, errors)
        if self.features_.reading and not isinstance(X, Dataset) and adapters.adapter_name(X) != "scans":
            refuse_transformed(data, self.search_)
        return data

    def rows(self, X: Data, sample_weight: Weights | None = None, *, device: str | None = None) -> Source:
        """`X` as the engine reads it: columns matched by name, transformed, and categories one-hot coded."""
        if not isinstance(X, Source):
            data = self.dataset(X, None, sample_weight)
            if data.errors is not None:
                return with_errors(data.source(self.n_jobs), data, self.space_, self.feature_weights)
            return on_device(data.source(self.n_jobs), device or self.device)
        self.space_.check_width(X.n_features)
        if sample_weight is not None:
            X = X.for_job(checks.sample_weights(sample_weight, X.n_rows), X.n_jobs)
        return on_device(X, device or self.device)

    @property
    def codebook_(self) -> Floats:
        self.require_fitted()
        return self.features_.to_own_units(self.search_.codebook)

    @codebook_.setter
    def codebook_(self, codebook: ArrayLike) -> None:
        self.features_.require_columns("Setting the codebook")
        codebook = checks.given_codebook(codebook, self.grid_.shape, "The codebook")
        self.space_.check_width(codebook.shape[1])
        self.move_units(self.features_.transformed(codebook))

    @property
    def medoids_(self) -> Indices:
        return np.asarray(self._embedding.medoids)

    @property
    def medoid_names_(self) -> list[str]:
        return list(self._embedding.names or ())

    @property
    def _embedding(self) -> Embedding:
        self.require_fitted()
        if self.features_.embedding is None:
            raise AttributeError("Only a map of the precomputed or dtw metric has medoids.")
        return self.features_.embedding

    def move_units(self, codebook: Floats) -> None:
        """Put the units at these points among the transformed features."""
        self.search_ = Search(codebook, self.space_, self.grid_)

    @property
    def space_(self) -> Space:
        self.require_fitted()
        return self.search_.space

    @property
    def training_parameters(self) -> Parameters:
        """The parameters as the training functions take them."""
        return Parameters(*(getattr(self, parameter.name) for parameter in fields(Parameters)))

    def set_fitted(
        self,
        schema: Schema,
        grid: Grid,
        search: Search,
        history: History | None = None,
        n_steps: int | None = None,
    ) -> Self:
        """Set every fitted attribute at once, so that a failed fit leaves the earlier map whole."""
        if search.codebook.shape != (grid.n_units, len(schema.axes.owners)):
            raise ValueError("The codebook does not fit the grid and the columns.")
        self.features_, self.grid_, self.search_, self.n_steps_ = schema, grid, search, n_steps
        self.history_ = history or empty_history()
        self._forget_rows()
        if schema.reading:
            self.metadata_ |= {"missing": list(schema.missing), "arcsinh": schema.reading.get("arcsinh")}
        checks.declare_columns(self, schema)
        return self

    def _forget_rows(self) -> None:
        self.training_rows_, self.summary_, self.metadata_ = None, None, {}

    def __sklearn_is_fitted__(self) -> bool:
        return "search_" in vars(self)

    def own_map(self) -> Self:
        """Itself, once it is fitted, as a model that is built on a map gives that map."""
        self.require_fitted()
        return self

    def with_map(self, som: Self) -> Self:
        return som

    def _repr_mimebundle_(self, **options: object) -> dict[str, object]:
        """A notebook shows a picture of the fitted map, in place of scikit-learn's diagram."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "image/png": notebook.draw_png(self)}

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """Absent once fitted, or a notebook would prefer the diagram to the picture."""
        if self.__sklearn_is_fitted__():
            raise AttributeError("_repr_html_")
        return super()._repr_html_

    def storable_parameters(self) -> State:
        """The parameters in forms that a file can hold."""
        parameters = storable(self.get_params(deep=False))
        layers = parameters["layers"].values() if isinstance(parameters["layers"], dict) else ()
        if any(isinstance(one, dict) and callable(one.get("metric")) for one in (parameters, *layers)):
            raise ValueError(
                "A map whose metric is a Python function cannot be saved, as a model file holds no code. "
                "Choose a metric by name, or pickle the map."
            )
        return parameters

    def _parameter_state(self) -> State:
        return {"parameters": self.storable_parameters()}

    def _fitted_state(self) -> State:
        return {
            "grid": asdict(self.grid_),
            "schema": self.features_.to_state(),
            **self.space_.to_state(),
            "codebook": self.search_.codebook,
            "history": {name: np.array(values) for name, values in self.history_.items()},
            "n_steps": self.n_steps_,
            "training_rows": self.training_rows_ and asdict(self.training_rows_),
            "summary": self.summary_ and asdict(self.summary_),
            "metadata": self.metadata_,
        }

    def _restore(self, state: State) -> None:
        grid, schema = Grid(**state["grid"]), Schema.from_state(state["schema"])
        codebook = checks.given_codebook(state["codebook"], grid.shape, "The codebook")
        if schema.axes.n_columns > codebook.shape[1]:
            raise ValueError("Its columns do not fit its codebook.")
        history = {name: np.array(state["history"][name], np.float64).tolist() for name in empty_history()}
        n_steps = None if state["n_steps"] is None else checks.whole_number("n_steps", state["n_steps"], 0)
        self.set_fitted(schema, grid, Search(codebook, space_from_state(state), grid), history, n_steps)
        rows = state["training_rows"]
        self.training_rows_ = rows and TrainingRows.from_state(rows, codebook.shape[1])
        self.summary_ = state["summary"] and Summary(**state["summary"])
        self.metadata_ = dict(state["metadata"])
