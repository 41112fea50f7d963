"""A phonetic map in the model file: an ordinary map or classifier, with the rest in its metadata."""

import copy

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..estimators.model import Model
from ..estimators.som import SOM
from ..io.model_file import read_model, write_model
from ..io.models import EXTENSIONS
from ..types import FilePath, State
from .frames import NAMES
from .phonetic_map import PhoneticMap, check_rate
from .words import Vocabulary


def check_name(path: FilePath) -> None:
    if str(path).lower().endswith(tuple(set(EXTENSIONS) - {".som"})):
        raise ValueError(f"Cannot write {path}: only a .som file can hold a phonetic map.")


def save(model: PhoneticMap, path: FilePath) -> None:
    """Write a fitted phonetic map. It holds no sound; `somkit.load` reads the map in it."""
    check_is_fitted(model)
    check_name(path)
    state = {
        "rate": model.rate_,
        "centering": model.centering_,
        "names_silence": model.names_silence_,
        "vocabulary": model.vocabulary_ and vars(model.vocabulary_),
        "som_parameters": None if model.som is None else model.som.storable_parameters(),
    }
    som = copy.copy(model.som_)
    som.metadata_ = {**som.metadata_, "speech": state}
    write_model(som if model.predictor_ is None else model.predictor_.with_map(som), path)


def load(path: FilePath) -> PhoneticMap:
    """Read what `save` wrote. Any other model, or a damaged file, raises ValueError."""
    stored = Model.of(read_model(path))
    som, state = stored.som_, stored.som_.metadata_.pop("speech", None)
    if state is None or som.features_.names != NAMES:
        raise ValueError(f"{path} was not trained on sound. Make a model with `somkit speech train`.")
    try:
        given = None if state["som_parameters"] is None else SOM(**state["som_parameters"])
        model = PhoneticMap(given, rate=state["rate"])
        check_rate(model.rate)
        if not 0 <= state["centering"] <= 1 or stored.regressor:
            raise ValueError("Its settings are out of range.")
        vocabulary = state["vocabulary"] and _vocabulary(state["vocabulary"], som.grid_.n_units)
        return model.set_fitted(
            som, stored.classifier, vocabulary, state["centering"], bool(state["names_silence"])
        )
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged. {error}") from None


def _vocabulary(state: State, n_units: int) -> Vocabulary:
    """The kernel that follows the trajectories checks no index, so all are checked here."""
    words = list(state["words"])
    units, bounds = (np.asarray(state[name]).astype(np.intp, casting="safe") for name in ("units", "bounds"))
    if not (
        words
        and all(isinstance(word, str | int | float) for word in words)
        and (units.ndim, bounds.shape) == (1, (len(words) + 1,))
        and (bounds[0], bounds[-1]) == (0, len(units))
        and (bounds[1:] > bounds[:-1]).all()
        and ((units >= 0) & (units < n_units)).all()
    ):
        raise ValueError("Its words do not fit its map.")
    return Vocabulary(words, units, bounds)
