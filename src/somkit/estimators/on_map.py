"""The `som` parameter of the estimators that are built on a map."""

import copy
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags

from .. import checks
from ..columns.embedding import PRECOMPUTED
from ..data import adapters
from ..data.dataset import Data, Dataset, Labels, Weights
from .base import Estimator
from .som import SOM


class OnMap(Estimator):
    """`som` is a map to train, a trained one in a `FrozenEstimator`, or None for the default map."""

    som: SOM | FrozenEstimator | None
    som_: SOM
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def set_params(self, **parameters: object) -> Self:
        """As in scikit-learn; `som__shape` and its like work on the default map too."""
        if parameters.get("som", self.som) is None and any(name.startswith("som__") for name in parameters):
            parameters["som"] = self._default_map()
        return super().set_params(**parameters)

    def own_map(self) -> SOM:
        """The fitted map."""
        self.require_fitted()
        return self.som_

    def with_map(self, som: SOM) -> Self:
        """A shallow copy on `som`, which is a copy of the fitted map with other settings."""
        moved = copy.copy(self)
        moved.som_ = som
        return moved

    def _default_map(self) -> SOM:
        return SOM()

    def _given_map(self) -> tuple[SOM, bool]:
        """The map, which is the user's and must not change, and whether it is frozen."""
        given = self._default_map() if self.som is None else self.som
        som = given.estimator if isinstance(given, FrozenEstimator) else given
        if not isinstance(som, SOM):
            raise TypeError(
                f"som must be a SOM, a FrozenEstimator of a fitted one, or None, not {self.som!r}."
            )
        return som, som is not given

    def _dataset(self, X: Data, y: Labels | None, sample_weight: Weights | None) -> Dataset:
        """The training rows, read once."""
        som, frozen = self._given_map()
        return som.dataset(X, y, sample_weight) if frozen else adapters.read(X, None, y, sample_weight)

    def _set_map(self, som: object) -> SOM:
        if not isinstance(som, SOM):
            raise ValueError("It has no map.")
        self.som_ = som
        checks.declare_columns(self, som.features_)
        return som

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = isinstance(self.som, SOM) and self.som.metric == PRECOMPUTED
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "som_" in vars(self)
