"""The `som` parameter of the estimators that are built on a map."""

from typing import Any, Self

from sklearn.frozen import FrozenEstimator

from . import inputs
from .base import Estimator
from .som import SOM


class OnMap(Estimator):
    """`som` is a map to train, a trained one in a `FrozenEstimator`, or None for the default map."""

    som: Any

    def set_params(self, **parameters: Any) -> Self:
        """As in scikit-learn; `som__shape` and its like work on the default map too."""
        if parameters.get("som", self.som) is None and any(name.startswith("som__") for name in parameters):
            parameters["som"] = self._default_map()
        return super().set_params(**parameters)

    def _default_map(self) -> SOM:
        return SOM()

    def _given_map(self) -> tuple[SOM, bool]:
        """The map, which is the user's and must not change, and whether it is frozen."""
        frozen = isinstance(self.som, FrozenEstimator)
        som = self.som.estimator if frozen else self._default_map() if self.som is None else self.som
        if not isinstance(som, SOM):
            raise TypeError(
                f"som must be a SOM, a FrozenEstimator of a fitted one, or None, not {self.som!r}."
            )
        return som, frozen

    def _read_once(self, X: Any, y: Any = None) -> tuple[Any, Any]:
        """The rows in a form that need not be read again, and their targets."""
        som, frozen = self._given_map()
        return inputs.read_once(X, y, getattr(som, "features_", None) if frozen else None)

    def __sklearn_is_fitted__(self) -> bool:
        return "som_" in vars(self)
