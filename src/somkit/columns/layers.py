"""Layers: named sets of columns, each of which counts as a whole (Wehrens and Kruisselbrink, 2018)."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from .names import listed
from .requests import numeric_places
from .schema import Layer, Schema

Floats = NDArray[np.float64]

# By name, a `Layer`, a mapping of its fields, or only its columns; or "prefix".
RequestedLayers = str | Mapping[str, object] | None

REST = "other"  # the layer of the columns that are in no other


def with_layers(schema: Schema, requested: RequestedLayers) -> Schema:
    """The schema with the layers that a user asks for, or with those that it has if there are none."""
    if requested is None:
        return schema
    if requested == "prefix":
        requested = by_prefix(schema)
    if not isinstance(requested, Mapping):
        raise ValueError(
            f"layers must map names to columns, like {{'spectra': 'nm*'}}, or be 'prefix', not {requested!r}."
        )
    layers: dict[str, Layer] = {}
    owners: dict[int, str] = {}
    for name, given in requested.items():
        layers[name := str(name)] = layer = _matched(schema, name, given)
        for place in layer.places:
            if (other := owners.setdefault(place, name)) != name:
                raise ValueError(
                    f"Column {schema.column_names[place]!r} is in two layers, {other!r} and {name!r}."
                )
    rest = tuple(place for place in range(schema.n_columns) if place not in owners)
    unfilled = [name for name, layer in layers.items() if layer.columns is None]
    if rest and not unfilled and REST in layers:
        names = listed([schema.column_names[place] for place in rest])
        raise ValueError(f"The layer {REST!r} is taken, so give a layer to each of {names}.")
    for name in unfilled or [REST] * bool(rest):
        if not rest:
            raise ValueError(f"No column is left for the layer {name!r}.")
        layers[name], rest = replace(layers.get(name, Layer()), columns=rest), ()
    return replace(schema, layers=layers)


def by_prefix(schema: Schema) -> dict[str, list[int]]:
    """The columns by what stands before the first point, colon or underscore in their names."""
    if schema.names is None:
        raise ValueError("layers='prefix' goes by the names of the columns, and these have none.")
    groups: dict[str, list[int]] = {}
    for place, name in enumerate(schema.names):
        groups.setdefault(re.split(r"(?<=.)[.:_]", name, maxsplit=1)[0], []).append(place)
    return groups


def _matched(schema: Schema, name: str, given: object) -> Layer:
    """A layer as a user gives it, with the places of its columns."""
    try:
        layer = Layer(**given) if isinstance(given, Mapping) else given
    except TypeError:
        raise ValueError(f"The layer {name!r} may have only {', '.join(vars(Layer()))}.") from None
    layer = layer if isinstance(layer, Layer) else Layer(layer)
    if not (isinstance(layer.weight, Real) and 0 <= layer.weight < np.inf):
        raise ValueError(f"The layer {name!r} needs a weight of 0 or more, not {layer.weight!r}.")
    if layer.columns is None:
        return replace(layer, weight=float(layer.weight))
    keys: list[Hashable] = np.array(layer.columns, object).ravel().tolist()
    places: set[int] = set()
    known: dict[Hashable, int] = {place: place for place in range(schema.n_columns)}
    known |= {text: place for place, text in enumerate(schema.names or ())}
    for key in keys:
        places.update([known[key]] if key in known else numeric_places(schema, key, or_categories=True))
    if not places:
        raise ValueError(f"The layer {name!r} has no columns.")
    return replace(layer, columns=tuple(sorted(places)), weight=float(layer.weight))


def features_by_layer(schema: Schema) -> dict[str, NDArray[np.intp]]:
    """The places of each layer's features."""
    return {
        name: np.flatnonzero(np.isin(schema.owners, layer.places)) for name, layer in schema.layers.items()
    }


def balanced(
    schema: Schema, scale: Floats, shares: Floats, variances: Floats | None
) -> tuple[Floats, Floats]:
    """`scale` and `shares`, so that each layer adds to a squared distance in proportion to its weight.

    `variances` are those of the scaled features. Without them a layer is only multiplied by its weight.
    """
    scale, shares = scale.copy(), shares.copy()
    for layer, features in zip(schema.layers.values(), features_by_layer(schema).values(), strict=True):
        scale[features] *= layer.weight**0.5
        shares[features] *= layer.weight
        if variances is not None and shares[features].any():
            scale[features] /= np.sqrt(variances[features].sum()) or 1
            shares[features] *= layer.weight / shares[features].sum()
    if not shares.any():
        raise ValueError("At least one layer needs a weight above 0.")
    return scale, shares / shares.sum()
