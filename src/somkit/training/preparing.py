"""From a map's parameters and a dataset to the schema and the scaling that the map keeps."""

import shlex
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..columns import Schema
from ..columns.automatic import LONGEST_STEP, Choices, unusual_columns
from ..columns.codes import Suspect
from ..columns.names import listed
from ..columns.requests import for_channels, requests_for, with_requests
from ..columns.schema import Decision
from ..data.dataset import Dataset
from ..engine.source import Source
from ..engine.statistics import Moments, measure
from ..notes import warn
from ..types import Floats
from .parameters import Parameters
from .spaces import keeping_their_shape, of_counts

_ROWS_TO_SCREEN, _CELLS_TO_SCREEN = 1024, 1 << 17
_ROWS_TO_DECIDE, _CELLS_TO_DECIDE = 16_384, 1 << 20
_FEWEST_SAMPLE_ROWS = 256


class DoubtfulValueWarning(UserWarning):
    """A value recurs far from the rest of its column, and may be a code or a measurement."""


def prepared(
    data: Dataset, parameters: Parameters, source_of: Callable[[Dataset], Source]
) -> tuple[Schema, Source, Moments]:
    """The schema with the transforms asked for or chosen, and the rows and their moments under it."""
    schema, requests = data.schema, requests_for(data.schema, parameters.transforms)
    requests += for_channels(schema, requests)
    known: dict[object, tuple[Source, Moments]] = {}

    def measured(schema: Schema) -> tuple[Source, Moments]:
        """Each is a pass over all the rows, so it is made only when it is needed, and once."""
        if (key := (schema.transforms, *schema.codes.items())) not in known:
            known.clear()  # which frees the rows that were kept
            known[key] = (source := source_of(data.under(schema))), measure(source)
        return known[key]

    untouched = {place for request in requests if request.kind == "none" for place in request.columns}
    untouched.update(schema.channels)
    named = {place for request in requests if request.kind != "missing" for place in request.columns}
    changes = [request for request in requests if request.kind != "missing"]
    schema = with_requests(
        schema, [request for request in requests if request.kind == "missing"], np.empty(0)
    )
    if parameters.scale == "auto" and not schema.decisions and not (data.is_sparse or schema.gridded):
        named |= {place for transform in schema.transforms for place in transform.columns}
        untouched |= of_counts(schema, parameters.metric)
        named |= keeping_their_shape(schema, parameters.metric)
        named |= set() if data.errors is None else set(range(schema.n_columns))
        schema = _automatic(schema, examined(schema, *measured(schema), untouched, named), named)
    if changes:
        values = data.under(schema).values(parameters.n_jobs)
        # The columns' own moments are at hand where the rows have been measured as they are.
        moments = None if schema.embedding else known.get(((), *schema.codes.items()), (None, None))[1]
        is_learnt = any(request.number is None and request.kind != "none" for request in changes)
        sample = _with_ends(values, schema, moments) if is_learnt else np.empty(0)
        schema = with_requests(schema, changes, sample)
    return schema, *measured(schema)


def _sample(source: Source, most_rows: int, most_cells: int) -> NDArray[np.floating]:
    size = max(min(most_cells // source.n_features, most_rows), _FEWEST_SAMPLE_ROWS)
    return source.sample_by_weight(size).all_rows()


def _with_ends(values: Source, schema: Schema, moments: Moments | None) -> Floats:
    """A sample of the columns. Where it leaves rows out, two more hold the least and the greatest values."""
    sample = _sample(values, _ROWS_TO_DECIDE, _CELLS_TO_DECIDE)
    moments = moments or measure(values)  # which refuses an infinity before anything is learnt from it
    if len(sample) < values.n_rows:
        sample = np.vstack([sample, moments.low, moments.high])
    return np.array(sample[:, schema.firsts], np.float64)


def examined(
    schema: Schema, source: Source, moments: Moments, untouched: set[int], named: set[int]
) -> Choices:
    """`untouched` columns are left as they are, and `named` ones keep their shape but lose their codes."""
    choices, extent = Choices(), np.array([moments.low, moments.high])
    firsts = np.array(schema.firsts)
    unusual = unusual_columns(
        _sample(source, _ROWS_TO_SCREEN, _CELLS_TO_SCREEN), moments.mean, moments.deviation, extent
    )
    unusual[firsts[[place for transform in schema.transforms for place in transform.columns]]] = False
    skipped = untouched | schema.categories.keys()
    if places := [place for place in np.flatnonzero(unusual[firsts]).tolist() if place not in skipped]:
        sample = _sample(source, _ROWS_TO_DECIDE, _CELLS_TO_DECIDE)
        ends = extent if len(sample) < source.n_rows else np.full(extent.shape, np.nan)
        columns = dict(zip(places, np.vstack([sample, ends]).T[firsts[places]], strict=True))
        choices.find_codes(columns)
        coded = {decision.column for decision in choices.decisions}
        for place in (place for place in places if place not in named):
            deviation = None if place in coded else moments.deviation[firsts[place]]
            choices.judge(
                place, columns[place][:-2], columns[place][-2:], deviation, float(np.finfo(sample.dtype).eps)
            )
    for place in schema.categories.keys() - untouched:
        if 0 < np.linalg.norm(moments.deviation[schema.span(place)]) / 2**0.5 < 1 / LONGEST_STEP:
            choices.decisions.append(Decision("rare", place, 1 / LONGEST_STEP))
    return choices


def _automatic(schema: Schema, choices: Choices, named: set[int]) -> Schema:
    for place in choices.doubts.keys() - named:
        warn(_question(schema, place, choices.doubts[place]), DoubtfulValueWarning)
    if not choices.decisions:
        return schema
    _tell_of_codes(schema := choices.applied_to(schema))
    return schema


def _question(schema: Schema, place: int, doubt: Suspect) -> str:
    name, value = (schema.names or range(schema.n_columns))[place], f"{doubt.value:.10g}"
    return (
        f"In column {name!r}, {value} recurs far from the other values, {doubt.low:.6g} to {doubt.high:.6g}. "
        f"If it marks a missing value, pass --transform {shlex.quote(f'{name}=missing:{value}')}; "
        f"if it is real, --transform {shlex.quote(f'{name}=none')}."
    )


def _tell_of_codes(schema: Schema) -> None:
    by_code: dict[float | None, list[str]] = {}
    for rule, place, value in schema.decisions:
        if rule == "code":
            by_code.setdefault(value, []).append(schema.column_names[place])
    for code, names in by_code.items():
        note = f"{code:.10g} lies far from the other values of {listed(names, 4)}, and was taken for missing."
        warn(note)
