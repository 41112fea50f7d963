"""Watching a process: its times, the columns behind an alarm, and a second normal run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import tables
from ..engine.source import Source
from ..estimators.model import Model
from ..estimators.som import SOM
from ..io.models import save
from ..novelty.detector import LEADING_SHARE, UNUSUAL
from ..types import FilePath, Floats
from .options import names_of, reading_from
from .outputs import check_outputs, check_suffix
from .reading import inputs_of, opened
from .weights import read_weighted

_MOST_COLUMNS_NAMED = 3


def calibrate(
    model: object,
    table: tables.TableLike,
    *,
    output: FilePath | None = None,
    columns: Sequence[str] | None = None,
    jobs: int | None = None,
    **reading: object,
) -> Model:
    """A copy of a model whose alarm line 1% of these rows pass, as `somkit calibrate` writes it.

    Parameters
    ----------
    model : any fitted model, or the path of a saved one
    table : normal rows that the model was not trained on; a path, a folder, a glob or a frame
    output : where to save the copy, if anywhere; it may be the model's own file
    columns : the table's column for each of the model's features, in order, if their names differ
    jobs : the number of threads
    reading : the options of `read_table`
    """
    options, path = reading_from(reading, "calibrate"), None if output is None else Path(output)
    check_suffix(path, ".som")
    check_outputs([path], inputs_of(table))
    whole = opened(model, jobs)
    data, _ = read_weighted(whole, table, options, names_of(columns))
    whole.som_.calibrate_novelty(data, data.weights)
    if path is not None:
        save(whole, path)
    return whole


def time_cells(chunk: tables.Table, given: str | None) -> dict[str, pd.Series]:
    """The column that says when each row was taken: the `given` one, or else the first of dates."""
    dated = (name for name in chunk.names if chunk.kind(name) == "dates")
    if (name := chunk.find(given) if given else next(dated, None)) is None:
        return {}
    return {"time": chunk.values(name).rename(name)}


def unusual_columns(
    som: SOM, source: Source, novelty: Floats, previous: NDArray[np.floating] | None
) -> pd.Series:
    """For each unusual row, the few columns that do most to make it so, such as "flow, pressure"."""
    detector, schema = som.require_detector(), som.features_
    unusual, codes = np.flatnonzero(novelty > UNUSUAL), np.full(source.n_rows, -1)
    texts = list[str]()
    if len(unusual) and not schema.embedding:
        if detector.window == 1:
            shares = detector.column_shares(source.take(unusual), schema.owners)
        else:
            shares = detector.column_shares(source, schema.owners, previous)[unusual]
        leading = np.argsort(-shares, axis=1, kind="stable")[:, :_MOST_COLUMNS_NAMED]
        leading[:, 1:][np.take_along_axis(shares, leading[:, 1:], axis=1) < LEADING_SHARE] = -1
        sets, codes[unusual] = np.unique(leading, axis=0, return_inverse=True)
        texts = [", ".join(schema.column_names[place] for place in some if place >= 0) for some in sets]
    return pd.Series(pd.array(texts, "str").take(codes, allow_fill=True))
