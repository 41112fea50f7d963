"""The adapter for Torch tensors, and the move of any rows to a Torch device."""

import re
from typing import TYPE_CHECKING

from ..columns import Schema
from ..engine.source import Source
from ..extras import needing
from ..types import Numbers
from . import arrays
from .dataset import Dataset, Labels, Weights

if TYPE_CHECKING:
    from torch import Tensor

    from ..engine.torch import Device


def read(X: Tensor, schema: Schema | None, y: Labels | None, weights: Weights | None) -> Dataset:
    return arrays.read(as_array(X), schema, y, weights)


def as_array(tensor: Tensor) -> Numbers:
    """A tensor from any device as a NumPy array, which has no floats of under four bytes but its own."""
    is_short = tensor.is_floating_point() and tensor.element_size() < 4
    return (tensor.float() if is_short else tensor).numpy(force=True)


def check_device(name: object) -> Device | None:
    """The Torch device of this name, or None for "cpu"."""
    if name == "cpu":
        return None
    if not isinstance(name, str) or not re.fullmatch(r"cuda(:(0|[1-9]\d?))?|mps|torch:cpu", name):
        raise ValueError(f"device must be 'cpu', 'cuda', 'cuda:N', 'mps' or 'torch:cpu', not {name!r}.")
    with needing("gpu", f"The device {name!r}"):
        from ..engine.torch import Device
    return Device.named(name)


def on_device(source: Source, name: object) -> Source:
    """The same rows, to be searched and summed on that device."""
    if (device := check_device(name)) is None:
        return source
    from ..engine.torch import TorchSource

    if isinstance(source, TorchSource):
        return source
    if type(source) is not Source:
        raise ValueError(f"Sparse and Dask rows need device='cpu', not {name!r}.")
    return TorchSource(source.matrix, source.weights, source.n_jobs, source.names, device=device)
