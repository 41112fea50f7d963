"""What all the estimators have in common: scikit-learn's conventions, and one state for files and pickles."""

import inspect
from typing import ClassVar, Self

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from ..migrations.models import VERSION, State, upgraded


class Estimator(BaseEstimator):
    """Takes missing cells and sparse rows, and says in `__sklearn_is_fitted__` whether it is fitted.

    A subclass annotates each attribute that `_restore` sets. A pickle carries any others as they are.
    """

    KIND: ClassVar[str]  # its name in a model file

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("somkit.estimators") and cls.__name__ == getattr(cls, "KIND", None):
            cls.__module__ = "somkit"  # pickles name it, so it goes by the name that will not move

    def require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():  # scikit-learn's check takes as long as a search
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def to_state(self) -> State:
        """All that a model file keeps: JSON values, tuples, numeric arrays and other estimators."""
        self.require_fitted()
        return self._parameter_state() | self._fitted_state()

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The estimator that `to_state` describes. A ValueError says what does not fit."""
        estimator = cls(**cls._parameters_from(state))
        estimator._restore(state)
        return estimator

    def _parameter_state(self) -> State:
        raise NotImplementedError

    @classmethod
    def _parameters_from(cls, state: State) -> State:
        return state["parameters"]

    def _fitted_state(self) -> State:
        raise NotImplementedError

    def _restore(self, state: State) -> None:
        raise NotImplementedError

    def __getstate__(self) -> State:
        parameters, fitted = self.get_params(deep=False), self.__sklearn_is_fitted__()
        own = (cls for cls in type(self).__mro__ if cls.__module__.partition(".")[0] == "somkit")
        known = {*parameters, *(name for cls in own for name in inspect.get_annotations(cls))}
        return {
            "version": VERSION,
            "parameters": parameters,
            "fitted": self._fitted_state() if fitted else None,
            "attributes": {name: value for name, value in vars(self).items() if name not in known},
        }

    def __setstate__(self, state: State) -> None:
        if not isinstance(version := state.get("version"), int):
            raise ValueError("This estimator was pickled by somkit 0.3. Open it with somkit.load_pickle.")
        if version > VERSION:
            raise ValueError("This estimator was pickled by a newer somkit. Upgrade somkit.")
        fitted = state["fitted"] and {"parameters": state["parameters"], **state["fitted"]}
        fitted = fitted and upgraded(self.KIND, version, fitted)[1]
        type(self).__init__(self, **(fitted or state)["parameters"])
        if fitted:
            self._restore(fitted)
        self.__dict__.update(state["attributes"])

    def __copy__(self) -> Self:
        """Shares what is fitted, which the state would build again."""
        copy = object.__new__(type(self))
        copy.__dict__.update(vars(self))
        return copy

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
