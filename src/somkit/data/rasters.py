"""The adapter for an array of height x width x bands, whose pixels are the rows."""

from dataclasses import replace

from ..columns import Schema
from ..types import Numbers
from . import arrays
from .dataset import Dataset, Labels, Weights
from .samples import Samples


def read(X: Numbers, schema: Schema | None, y: Labels | None, weights: Weights | None) -> Dataset:
    """`y` and `weights` may have the shape of the image."""
    if schema and schema.gridded:
        raise ValueError("This map was trained on a grid with coordinates, so pass a DataArray or a Dataset.")
    samples = Samples(X.shape[:2])
    pixels = X.reshape(X.shape[0] * X.shape[1], X.shape[2])
    return replace(arrays.read(pixels, schema, samples.flat(y), samples.flat(weights)), samples=samples)
