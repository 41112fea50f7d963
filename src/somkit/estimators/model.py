"""One view of every kind of model: its map, and what has been built on that map."""

from dataclasses import dataclass
from typing import Any

from sklearn.base import is_classifier, is_clusterer, is_regressor

from .som import SOM


@dataclass(frozen=True)
class Model:
    """A map with a classifier or a regressor, a clustering, both or neither.

    `load` returns one for a file that holds a predictor and a clustering together.
    """

    som_: SOM
    predictor_: Any = None
    clustering_: Any = None


def parts_of(model: Any) -> Model:
    """Take apart a fitted SOM, SOMClassifier, SOMRegressor or SOMClustering."""
    if isinstance(model, Model):
        return model
    if isinstance(model, SOM):
        model.require_fitted()
        return Model(model)
    if not isinstance(getattr(model, "som_", None), SOM):
        raise TypeError(f"Expected a fitted somkit model, not this {type(model).__name__}.")
    if is_clusterer(model):
        return Model(model.som_, clustering_=model)
    return Model(model.som_, model if is_classifier(model) or is_regressor(model) else None)
