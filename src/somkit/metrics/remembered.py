"""The hits of the training rows, which a map keeps in its metadata for `drift` and for plots."""

from dataclasses import replace

import numpy as np

from ..data.dataset import Data, Weights
from ..engine.source import Source
from ..engine.tally import tally
from ..estimators.model import AnyModel, map_of
from ..estimators.som import SOM
from ..types import Floats, Indices
from .cells import hits


def remember_hits(som: AnyModel, X: Data, sample_weight: Weights | None = None) -> None:
    """Keep the hits of these rows with the map, and in its file, for `drift` to compare with."""
    fitted = map_of(som)
    source = fitted.rows(X, sample_weight)
    fitted.metadata_["hits"] = hits(fitted, source).ravel().tolist()
    remember_weights(fitted, source)


def remember_weights(som: SOM, source: Source) -> None:
    """Keep, beside the hits, how much the rows of each unit weigh, unless they all count the same."""
    som.metadata_.pop("weighted_hits", None)
    if source.weights is not None:
        som.metadata_["weighted_hits"] = weighted_hits(som, source).tolist()


def remembered_hits(som: AnyModel) -> Indices | None:
    """What `remember_hits` or `somkit train` kept, in the shape of the grid."""
    fitted = map_of(som)
    if (stored := fitted.metadata_.get("hits")) is None:
        return None
    counts = np.asarray(stored)
    if counts.shape != (fitted.grid_.n_units,) or counts.dtype.kind != "i" or counts.min() < 0:
        raise ValueError("The hits stored with this map do not fit its grid.")
    return counts.reshape(fitted.grid_.shape)


def weighted_hits(som: SOM, source: Source) -> Floats:
    """(n_units, 2): the sum of the weights of each unit's rows, and that of their squares."""
    sums = squares = tally(som.search_, source).hits
    if source.weights is not None:
        squares = tally(som.search_, replace(source, weights=source.weights**2)).hits
    return np.column_stack([sums, squares])


def remembered_weights(som: SOM) -> Floats:
    """`weighted_hits` of the training rows."""
    if (counts := remembered_hits(som)) is None:
        raise ValueError("This map does not remember its training rows. Give them as the reference.")
    if (stored := som.metadata_.get("weighted_hits")) is None:
        return np.column_stack([counts.ravel()] * 2)
    sums = np.asarray(stored)
    if sums.shape != (counts.size, 2) or sums.dtype.kind != "f" or not (sums >= 0).all():
        raise ValueError("The weighted hits stored with this map do not fit its grid.")
    return sums
