"""Turns a map's parameters, as users give them, into checked values."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .columns import Schema
from .schedules import Schedule
from .types import Floats, Seed


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def one_of(name: str, value: object, choices: Collection[str | None]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def conscience(value: object) -> float:
    if not (value is None or (isinstance(value, Real | np.bool_) and 0 <= float(value) < np.inf)):
        raise ValueError(f"conscience must be True, False or a strength of at least 0, not {value!r}.")
    return float(value or 0)


def job_count(n_jobs: object) -> int | None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    return None if n_jobs is None else int(n_jobs)


def ends(
    name: str, value: object, auto: tuple[float, float], most: float, schedule: Schedule
) -> tuple[float, float]:
    """A (start, end) pair; a single number stands for both."""
    if is_auto(value):
        return auto
    pair = tuple(value) if isinstance(value, Iterable) and np.iterable(value) else (value, value)
    if len(pair) != 2 or not all(isinstance(end, Real) and 0 <= float(end) <= most for end in pair):
        raise ValueError(f"{name} must be 'auto' or (start, end), each from 0 to {most:g}, not {value!r}.")
    start, end = map(float, pair)
    schedule.check_ends(name, (start, end))
    return start, end


def generator(random_state: Seed) -> np.random.Generator:
    """Never NumPy's global generator, which scikit-learn would use for None."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if not isinstance(random_state, np.random.Generator | None):
        whole_number("random_state", random_state, 0)
    return np.random.default_rng(random_state)


def sample_weights(given: ArrayLike | None, n_rows: int) -> Floats | None:
    """Weights relative to the largest, or None where they are all the same."""
    if given is None:
        return None
    weights = np.asarray(given, np.float64)
    if weights.ndim and weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n_rows} rows.")
    if not (valid := (weights >= 0) & (weights < np.inf)).all():
        row = int(np.argmin(valid))
        raise ValueError(f"sample_weight must be finite and not negative; row {row} has {weights.flat[row]}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row.")
    return None if weights.min() == weights.max() else weights / weights.max()


def given_codebook(values: ArrayLike, shape: tuple[int, int], name: str) -> Floats:
    """A copy of weights given as (n_units, n_features) or (rows, columns, n_features)."""
    codebook = np.array(values, np.float64, order="C")
    n_units = shape[0] * shape[1]
    if codebook.shape[:-1] not in ((n_units,), shape) or codebook.size == 0:
        raise ValueError(
            f"{name} has shape {codebook.shape}, but a {shape[0]} x {shape[1]} map needs "
            f"({n_units}, n_features) or ({shape[0]}, {shape[1]}, n_features)."
        )
    if not np.isfinite(codebook).all():
        raise ValueError(f"{name} holds NaN or infinity.")
    return codebook.reshape(n_units, -1)


def input_features(given: Collection[str] | None, features: Schema) -> None:
    """The argument of `get_feature_names_out`, refused in scikit-learn's words."""
    if given is None:
        return
    if features.names is not None and list(given) != features.names:
        raise ValueError("input_features is not equal to feature_names_in_.")
    if len(given) != features.n_columns:
        raise ValueError(f"input_features should have length equal to {features.n_columns}.")


def declare_columns(estimator: Any, features: Schema) -> None:
    """Set scikit-learn's attributes for the input; names from an earlier fit must not outlive it."""
    estimator.n_features_in_ = features.n_columns
    vars(estimator).pop("feature_names_in_", None)
    if features.names is not None:
        estimator.feature_names_in_ = np.array(features.names, object)
