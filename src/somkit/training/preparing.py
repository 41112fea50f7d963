"""From a map's parameters and a dataset to the schema that the map keeps."""

import numpy as np

from ..columns import Schema
from ..columns.requests import requests_for, with_requests
from ..columns.transforms import Values
from ..data.dataset import Dataset
from ..engine.statistics import measure
from .parameters import Parameters

_SAMPLE_CELLS = 1 << 20
_FEWEST_SAMPLE_ROWS = 1024
_MOST_SAMPLE_ROWS = 16_384


def prepared(data: Dataset, parameters: Parameters) -> Dataset:
    """The dataset under a schema that has the transforms asked for, fitted to its rows."""
    if not (requests := requests_for(data.schema, parameters.transforms)):
        return data
    return data.under(with_requests(data.schema, requests, _column_sample(data, parameters.n_jobs)))


def _column_sample(data: Dataset, n_jobs: int | None) -> Values:
    """Rows drawn by weight, with a value for each column. Where some are left out, two more hold the ends."""
    schema: Schema = data.schema
    values = data.values(n_jobs)
    size = int(np.clip(_SAMPLE_CELLS // len(schema.owners), _FEWEST_SAMPLE_ROWS, _MOST_SAMPLE_ROWS))
    sample = values.sample_by_weight(size).all_rows()
    if len(sample) < len(data):
        moments = measure(values)
        sample = np.vstack([sample, moments.low, moments.high])
    return np.array(sample[:, schema.firsts], np.float64)
