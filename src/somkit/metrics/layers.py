"""How closely a map fits each layer of the rows."""

from functools import partial

import numpy as np
import pandas as pd

from ..columns.layers import features_by_layer
from ..data.dataset import Data, Weights
from ..engine.block_space import BlockSpace, Part, name_of
from ..engine.search import Search
from ..engine.source import Block
from ..engine.statistics import measure
from ..estimators.model import AnyModel, map_of
from ..types import Floats


def by_layer(model: AnyModel, X: Data, sample_weight: Weights | None = None) -> pd.DataFrame:
    """A row for each layer: how far the rows lie from their winners in that layer alone.

    Returns
    -------
    columns, weight, metric : what the layer is
    rows : how many rows have a value in it, by their weight
    quantization_error : their mean distance from their winners, by the layer's metric
    explained_variance : one minus their mean squared distance over that from the mean row; 1 is a perfect fit
    """
    som = map_of(model)
    schema, space, source = som.features_, som.space_, som.rows(X, sample_weight, device="cpu")
    if not schema.layers:
        raise ValueError("This map has no layers. Train it with layers=, or --layer.")
    known = {part.features[0]: part for part in space.parts} if isinstance(space, BlockSpace) else {}
    parts: dict[str, Part] = {}
    for name, features in features_by_layer(schema).items():
        if len(counted := features[space.scale[features] > 0]):
            own = (known[feature] for feature in counted if feature in known)
            parts[name] = next(own, Part("euclidean", counted, space.scale[counted]))
    mean = np.nan_to_num(measure(source).mean)
    centre = space.normalize_units(mean[None])
    rows, distance, left, whole = source.total(partial(_sums, som.search_, centre, list(parts.values()))).T
    with np.errstate(all="ignore"):
        return pd.DataFrame(
            {
                "columns": [len(schema.layers[name].places) for name in parts],
                "weight": [schema.layers[name].weight for name in parts],
                "metric": [name_of([part.name]) for part in parts.values()],
                "rows": rows,
                "quantization_error": distance / rows,
                "explained_variance": 1 - left / whole,
            },
            pd.Index(list(parts), name="layer"),
        )


def _sums(search: Search, centre: Floats, parts: list[Part], block: Block) -> Floats:
    """For each part: the weight, and the sums of the distances, their squares, and those from the centre."""
    winners = search.find(block)[0][:, 0]
    weights = block.weights if len(block.weights) else np.ones(len(winners))
    sums = np.zeros((len(parts), 4))
    for unit in np.unique(winners[winners >= 0]):
        rows, points = block.rows[won := winners == unit], np.vstack([search.units[unit], centre])
        for total, part in zip(sums, parts, strict=True):
            found = part.distances(rows, points)
            terms = np.column_stack([np.ones(len(rows)), found[:, 0], part.squared(found)])
            total += (weights[won] * ~np.isnan(found[:, 0])) @ np.nan_to_num(terms)
    return sums
