"""Checks on the numbers that the model is given."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ..types import Floats


def number(name: str, value: object, *, above: float | None = None, most: float = np.inf) -> float:
    """A finite number that is at least 0, or greater than `above`."""
    if isinstance(value, Real):
        given = float(value)
        if (given >= 0 if above is None else given > above) and given <= most and given < np.inf:
            return given
    lower = "of at least 0" if above is None else f"above {above:g}"
    upper = f" and at most {most:g}" if most < np.inf else ""
    raise ValueError(f"{name} must be a finite number {lower}{upper}, not {value!r}.")


def finite(name: str, values: ArrayLike) -> Floats:
    array = np.asarray(values, np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity.")
    return array
