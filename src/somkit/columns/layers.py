"""Layers: named sets of columns, each of which counts as a whole (Wehrens and Kruisselbrink, 2018)."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from ..types import Floats, Indices
from .names import listed
from .requests import numeric_places
from .schema import Layer, Schema

# By name, a `Layer`, a mapping of its fields, or only its columns; or "prefix".
RequestedLayers = str | Mapping[str, object] | None

REST = "other"  # the layer of the columns that are in no other
PREFIX = "prefix"  # alone, or as a name with None, it makes a layer of each prefix


def with_layers(schema: Schema, requested: RequestedLayers) -> Schema:
    """The schema with the layers that a user asks for, or with those that it has if there are none."""
    if requested is None:
        return schema
    if isinstance(requested, str) and requested == PREFIX:
        requested = {PREFIX: None}
    if not isinstance(requested, Mapping):
        raise ValueError(
            f"layers must map names to columns, like {{'spectra': 'nm*'}}, or be 'prefix', not {requested!r}."
        )
    if requested.get(PREFIX, "") is None or (schema.gridded and requested.keys() <= schema.layers.keys()):
        requested = {**by_prefix(schema), **{name: one for name, one in requested.items() if name != PREFIX}}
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
    if (other_layer := layers.get(REST, Layer())).columns is None and rest:
        layers[REST] = replace(other_layer, columns=rest)
    elif rest:
        names = listed([schema.column_names[place] for place in rest])
        raise ValueError(f"The layer {REST!r} is taken, so give a layer to each of {names}.")
    elif REST in layers and other_layer.columns is None:
        raise ValueError(f"No column is left for the layer {REST!r}.")
    return replace(schema, layers=layers)


def by_prefix(schema: Schema) -> dict[str, list[int]]:
    """The columns by what stands before the first . or : or _ in their names; a field's by variable."""
    if schema.gridded:
        return {name: list(range(span.start, span.stop)) for name, span in schema.gridded.spans.items()}
    if schema.names is None:
        raise ValueError("A layer by prefix goes by the names of the columns, and these have none.")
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
    columns = layer.columns
    if columns is None and name == REST:
        return replace(layer, weight=float(layer.weight))
    if columns is None and (columns := by_prefix(schema).get(name)) is None:
        raise ValueError(
            f"The layer {name!r} is given no columns, and the name of none begins with {name!r}."
        )
    keys: list[Hashable] = np.array(columns, object).ravel().tolist()
    places: set[int] = set()
    known: dict[Hashable, int] = {place: place for place in range(schema.n_columns)}
    known |= {text: place for place, text in enumerate(schema.names or ())}
    for key in keys:
        places.update([known[key]] if key in known else numeric_places(schema, key, or_categories=True))
    if not places:
        raise ValueError(f"The layer {name!r} has no columns.")
    return replace(layer, columns=tuple(sorted(places)), weight=float(layer.weight))


def features_by_layer(schema: Schema) -> dict[str, Indices]:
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
    if not schema.layers:
        return scale, shares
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


def only_layers(schema: Schema, names: Sequence[str]) -> Schema:
    """The schema of these layers' columns alone."""
    if unknown := [name for name in names if name not in schema.layers]:
        known = f"Its layers are {listed(list(schema.layers))}." if schema.layers else "It has none."
        raise ValueError(f"The map has no layer {unknown[0]!r}. {known}")
    return only_columns(schema, sorted({place for name in names for place in schema.layers[name].places}))


def only_columns(schema: Schema, places: Sequence[int]) -> Schema:
    """The schema of the columns at these rising places, which hold all of a layer or none of it."""
    moved = {place: number for number, place in enumerate(places)}
    transforms = []
    for transform in schema.transforms:
        if kept := [place for place in transform.columns if place in moved]:
            if transform.JOINT and len(kept) < len(transform.columns):
                raise ValueError(f"The {transform.KIND} transform ties these columns to others.")
            transforms.append(replace(transform.only(kept), columns=tuple(moved[place] for place in kept)))
    return replace(
        schema,
        n_columns=len(places),
        names=schema.names and [schema.names[place] for place in places],
        categories={moved[place]: known for place, known in schema.categories.items() if place in moved},
        transforms=tuple(transforms),
        codes={moved[place]: codes for place, codes in schema.codes.items() if place in moved},
        decisions=tuple(
            one._replace(column=moved[one.column]) for one in schema.decisions if one.column in moved
        ),
        errors={moved[place]: name for place, name in schema.errors.items() if place in moved},
        channels={moved[place]: kind for place, kind in schema.channels.items() if place in moved},
        gridded=None,
        layers={
            name: replace(layer, columns=tuple(moved[place] for place in layer.places))
            for name, layer in schema.layers.items()
            if layer.places[0] in moved
        },
    )
