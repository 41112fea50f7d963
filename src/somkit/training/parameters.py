"""What a user asks of a training run."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from ..columns.layers import RequestedLayers
from ..columns.requests import Requested
from ..columns.schema import Layer
from ..engine.metrics import Between
from ..engine.space import Space
from ..schedules import Schedule
from ..types import Seed, State

Ends = tuple[float, float] | float | str  # at the start and the end of a run, one for both, or "auto"
Distance = str | Between | Space  # a space is taken as it is, with its scaling


@dataclass(frozen=True)
class Parameters:
    """Those parameters of `SOM` that decide the map or where it is trained, as given and not yet checked."""

    shape: tuple[int, int] | str
    topology: str
    wrap: bool | str
    algorithm: str
    metric: Distance
    neighborhood: str
    radius: Ends
    learning_rate: Ends
    decay: str | Schedule
    n_epochs: int | str
    init: ArrayLike
    scale: str | None
    transforms: Requested
    feature_weights: ArrayLike | Mapping[str, ArrayLike] | None
    layers: RequestedLayers
    balance_layers: bool
    conscience: bool | float
    device: str
    n_jobs: int | None
    random_state: Seed


def storable(parameters: State) -> State:
    """A map's parameters in forms that a file can hold. A generator, unlike a seed, is not kept."""
    plain = {name: value for name, value in parameters.items() if name != "device"}  # a machine may have none
    if not isinstance(plain["random_state"], Integral):
        plain["random_state"] = None
    if not isinstance(plain["init"], str):
        plain["init"] = np.asarray(plain["init"], np.float64)
    if isinstance(plain["layers"], Mapping):
        plain["layers"] = {name: _storable_layer(layer) for name, layer in plain["layers"].items()}
    return plain | {name: dict(value.items()) for name, value in plain.items() if hasattr(value, "items")}


def _storable_layer(layer: object) -> object:
    """A `Layer` as the mapping of its fields, and a range or an index of columns as a list."""
    if isinstance(layer, Layer | Mapping):
        given = vars(layer) if isinstance(layer, Layer) else layer
        return {name: _storable_layer(value) for name, value in given.items()}
    return np.array(layer, object).tolist()
