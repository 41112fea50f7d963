"""The whole of a model: its map, and what has been built on that map."""

from dataclasses import dataclass
from typing import Any

from .. import notebook
from ..columns import Schema
from ..data.dataset import Data
from ..types import State
from .clustering import SOMClustering
from .predictors import SOMClassifier, SOMRegressor
from .som import SOM
from .summary import Summary

Predictor = SOMClassifier | SOMRegressor
type AnyModel = Model | SOM | Predictor | SOMClustering  # each is a fitted map, or is built on one


@dataclass(frozen=True)
class Model:
    """A fitted map, with any predictor and any clusters on it. `somkit.train` makes one.

    It answers as its `estimator` does: `predict` gives the class or the number if it has a predictor, else
    the cluster if it has clusters, else the unit. Any other method or attribute of the three is at hand too,
    such as `predict_proba`, `describe` and `novelty`.

    Attributes
    ----------
    som_ : SOM
    predictor_ : SOMClassifier, SOMRegressor or None
    clustering_ : SOMClustering or None
    """

    __module__ = "somkit"  # pickles name it, so it goes by the name that will not move

    som_: SOM
    predictor_: Predictor | None = None
    clustering_: SOMClustering | None = None

    def __post_init__(self) -> None:
        if not (
            isinstance(self.som_, SOM)
            and isinstance(self.predictor_, Predictor | None)
            and isinstance(self.clustering_, SOMClustering | None)
        ):
            raise TypeError("A Model takes a SOM, and then a predictor and a clustering or None for either.")

    @classmethod
    def of(cls, model: object) -> Model:
        """Any fitted SOM, SOMClassifier, SOMRegressor, SOMClustering or Model, as a Model."""
        if isinstance(model, Model):
            return model
        if isinstance(model, SOM):
            model.require_fitted()
            return cls(model)
        if not isinstance(som := getattr(model, "som_", None), SOM):
            raise TypeError(f"Expected a fitted somkit model, not this {type(model).__name__}.")
        predictor = model if isinstance(model, Predictor) else None
        return cls(som, predictor, model if isinstance(model, SOMClustering) else None)

    def with_map(self, som: SOM) -> Model:
        """The same model on `som`, which is a copy of its map with other settings, such as `n_jobs`."""
        predictor, clustering = self.predictor_, self.clustering_
        return Model(som, predictor and predictor.with_map(som), clustering and clustering.with_map(som))

    @property
    def estimator(self) -> SOM | Predictor | SOMClustering:
        """The predictor, or else the clustering, or else the map."""
        return self.predictor_ or self.clustering_ or self.som_

    @property
    def classifier(self) -> SOMClassifier | None:
        """The predictor, if it predicts classes."""
        return self.predictor_ if isinstance(self.predictor_, SOMClassifier) else None

    @property
    def regressor(self) -> SOMRegressor | None:
        """The predictor, if it predicts numbers."""
        return self.predictor_ if isinstance(self.predictor_, SOMRegressor) else None

    @property
    def schema(self) -> Schema:
        """The columns that it was trained on, and how it reads them."""
        return self.som_.features_

    @property
    def summary_(self) -> Summary | None:
        """What `somkit.train` measured; None for a model that was fitted otherwise."""
        return self.som_.summary_

    def predict(self, X: Data) -> Any:
        """Each row's class or number; without a predictor its cluster; without either its unit."""
        return self.estimator.predict(X)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name not in ("som_", "fit", "partial_fit", "fit_predict", "iter_fit"):
            for part in (self.predictor_, self.clustering_, self.som_):
                if hasattr(part, name):
                    return getattr(part, name)
        raise AttributeError(f"This Model has no attribute {name!r}.")

    def to_state(self) -> State:
        """What a model file keeps: its three parts."""
        return {"som_": self.som_, "predictor_": self.predictor_, "clustering_": self.clustering_}

    @classmethod
    def from_state(cls, state: State) -> Model:
        return cls(**state)

    def _repr_png_(self) -> bytes:
        return notebook.draw_png(self)


def map_of(model: object) -> SOM:
    """The map of any fitted model."""
    return Model.of(model).som_


def clustering_of(model: object) -> SOMClustering:
    """The clusters of any fitted model that has some."""
    if (clustering := Model.of(model).clustering_) is None:
        raise ValueError("This model has no clusters. Train it with some: --clusters 5, say.")
    return clustering
