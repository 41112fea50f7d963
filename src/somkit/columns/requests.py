"""The `transforms` that a user asks for, matched to a table's columns."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np
import pandas as pd

from .names import fold, listed, match_columns
from .schema import FLUORESCENCE, MASS, Schema
from .transforms import KINDS, Arcsinh, Transform, Values

# A kind for all numeric columns, or kinds by column: a name, a place, a pattern, or a tuple of these.
Requested = str | Mapping[Hashable, str | tuple[str, float]] | None


class Request(NamedTuple):
    """One transform that is asked for, with the places of its columns."""

    kind: str  # of `KINDS`, or "none" or "missing"
    columns: tuple[int, ...]
    number: float | None  # the cofactor, or the code of a missing value


def requests_for(schema: Schema, transforms: Requested) -> list[Request]:
    """What is asked of which columns. Where a column is named twice, the later request holds."""
    if not (transforms is None or isinstance(transforms, str | Mapping)):
        raise ValueError(f"transforms must map columns to kinds, like {{'As': 'log'}}, not {transforms!r}.")
    given: Mapping[Hashable, object] = {"*": transforms} if isinstance(transforms, str) else transforms or {}
    requests: list[Request] = []
    taken: set[int] = set()
    for key, text in reversed(list(given.items())):
        kind, number = _kind_and_number(text)
        places = numeric_places(schema, key, or_categories=kind == "none")
        if columns := tuple(place for place in places if kind == "missing" or place not in taken):
            requests.insert(0, Request(kind, columns, number))
        taken.update(() if kind == "missing" else columns)
    return requests


def for_channels(schema: Schema, requests: list[Request]) -> list[Request]:
    """Cytometry's usual transforms, for the channels that have no other."""
    taken = {place for request in requests if request.kind != "missing" for place in request.columns}
    taken.update(place for transform in schema.transforms for place in transform.columns)
    return [
        Request(transform, places, cofactor)
        for kind, transform, cofactor in ((FLUORESCENCE, "arcsinh:noise", None), (MASS, "arcsinh", 5))
        if (places := tuple(p for p, own in schema.channels.items() if own == kind and p not in taken))
    ]


def numeric_places(schema: Schema, key: Hashable, or_categories: bool = False) -> list[int]:
    """The columns that a name, a place, a pattern such as "CD*" or a tuple of these stands for."""
    if isinstance(key, tuple | range | frozenset):
        return list(
            dict.fromkeys(place for part in key for place in numeric_places(schema, part, or_categories))
        )
    names, text = schema.names or list(map(str, range(schema.n_columns))), str(key)
    if text not in names and "," in text:
        return numeric_places(schema, tuple(text.split(",")), or_categories)
    if text not in names and {"*", "?"} & set(text):
        fitting = [place for place, name in enumerate(names) if fnmatchcase(fold(name), fold(text))]
        if not (places := [place for place in fitting if or_categories or place not in schema.categories]):
            raise ValueError(f"No numeric feature fits {text!r}. The features are {listed(names)}.")
        return places
    try:
        (place,) = match_columns([text], names)
    except ValueError:
        raise ValueError(f"There is no feature {text!r}. The features are {listed(names)}.") from None
    if place in schema.categories and not or_categories:
        raise ValueError(f"Column {text!r} holds categories, not numbers.")
    return [place]


def _kind_and_number(given: object) -> tuple[str, float | None]:
    text = ":".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
    if text in KINDS:
        return text, None
    kind, _, digits = re.sub(r"[(=]", ":", text.strip().lower().removesuffix(")")).partition(":")
    if kind not in (*KINDS, "none", "missing") or (digits and kind not in ("arcsinh", "missing")):
        raise ValueError(
            f"{given!r} is not a transform. There are {', '.join(KINDS)}, arcsinh:150, missing:-999 and none."
        )
    number = float(pd.to_numeric(digits, errors="coerce"))
    if kind == "missing" and not np.isfinite(number):
        raise ValueError(f"missing needs the code, as in missing:-999, not {digits!r}.")
    if kind == "arcsinh" and digits and not 0 < number < np.inf:
        raise ValueError(f"arcsinh needs a positive cofactor, as in arcsinh:150, not {digits!r}.")
    return kind, number if digits else None


def with_requests(schema: Schema, requests: list[Request], sample: Values) -> Schema:
    """The schema with these transforms, learnt from a `sample` of its columns, in place of earlier ones."""
    if not requests:
        return schema
    named, codes = (
        {place for one in requests if one.kind != "missing" for place in one.columns},
        dict(schema.codes),
    )
    transforms = [kept for old in schema.transforms if (kept := _without(old, named))]
    for kind, columns, number in requests:
        names = listed([schema.column_names[place] for place in columns], 3)
        if number is not None and kind == "missing":
            codes |= {place: tuple(dict.fromkeys((*codes.get(place, ()), number))) for place in columns}
        elif number is not None:
            transforms.append(Arcsinh.with_cofactor(columns, number))
        elif kind != "none":
            if KINDS[kind].JOINT and len(columns) < 2:
                raise ValueError(f"{kind} works on a set of columns, such as 'a,b,c' or '*', not {names}.")
            try:
                transforms.append(KINDS[kind].learn(columns, sample[:, columns]))
            except ValueError as error:
                raise ValueError(f"Cannot apply {kind} to {names}: {error}.") from None
    return replace(schema, transforms=tuple(transforms), codes=codes)


def _without(transform: Transform, places: set[int]) -> Transform | None:
    """A transform less some of its columns. One over a set of columns goes as a whole."""
    if len(stays := set(transform.columns) - places) == len(transform.columns):
        return transform
    return transform.only(stays) if stays and not transform.JOINT else None
